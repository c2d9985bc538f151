package measure

import (
	"math/big"
	"strconv"

	"github.com/sash/sash/cmd/loadgen/internal/cell"
	"github.com/sash/sash/window"
)

// Value is what is aggregated of one row.
type Value struct {
	Number cell.Number // of kind None if the cell is not a number
	Text   string      // if it is not, or if the list has Concat
	Time   window.Time // 0 for all rows if they have none
	Row    int64
}

// Field returns the cell as it is written out.
func (v Value) Field() Field {
	if v.Number.Kind == cell.None {
		return Field{Text: v.Text}
	}
	return Field{Number: v.Number}
}

// Field is the result of one aggregate: a number, or else text. Where it has
// both, Text is the exact digits of a sum that Number only approaches. With a
// fifth word, the compiler would no longer keep it in registers.
type Field struct {
	Number cell.Number
	Text   string
}

func floatField(f float64) Field { return Field{Number: cell.FromFloat(f)} }

// wideField returns high·2⁶⁴ + low + decimals, with no digit of the integer lost.
func wideField(high int64, low uint64, decimals float64) Field {
	integer := new(big.Int).Lsh(big.NewInt(high), 64)
	integer.Add(integer, new(big.Int).SetUint64(low))
	sum, _ := new(big.Rat).SetString(strconv.FormatFloat(decimals, 'e', -1, 64))
	sum.Add(sum, new(big.Rat).SetInt(integer))
	places, _ := sum.FloatPrec()
	near, _ := sum.Float64()
	return Field{Number: cell.FromFloat(near), Text: sum.FloatString(places)}
}
