package measure

import (
	"math"
	"math/bits"

	"github.com/sash/sash/cmd/loadgen/internal/cell"
)

// Basic aggregates Count, Sum, Min, Max and Mean. Unlike the library's own,
// which take one type, it keeps integers exact in a column that has decimals too.
type Basic struct{}

// Tally is the accumulator of Basic, and its result. It holds no pointer.
type Tally struct {
	Count            int64
	High             int64 // the integers' sum is High·2⁶⁴ + Low
	Low              uint64
	Decimals         float64 // the sum of the rest
	Min, Max         uint64  // the bits of a cell.Number, whose kinds pack better apart
	MinKind, MaxKind cell.Kind
}

func (Basic) String() string { return "loadgen.basic" }

// Init implements aggregate.Aggregator.
func (Basic) Init(t *Tally) { *t = Tally{} }

// Add implements aggregate.Aggregator.
func (Basic) Add(t *Tally, values []Value) {
	t.Count += int64(len(values))
	for i := range values {
		n := values[i].Number
		switch n.Kind {
		case cell.None:
			continue
		case cell.Int:
			t.addInteger(int64(n.Bits)>>63, n.Bits)
		case cell.Uint:
			t.addInteger(0, n.Bits)
		case cell.Float:
			t.Decimals += math.Float64frombits(n.Bits)
		}
		t.widen(n, n)
	}
}

// Merge implements aggregate.Mergeable.
func (Basic) Merge(t, later *Tally) {
	t.Count += later.Count
	if later.MinKind != cell.None {
		t.addInteger(later.High, later.Low)
		t.Decimals += later.Decimals
		t.widen(later.min(), later.max())
	}
}

// Result implements aggregate.Aggregator.
func (Basic) Result(t *Tally) Tally { return *t }

func (t *Tally) min() cell.Number { return cell.Number{Bits: t.Min, Kind: t.MinKind} }
func (t *Tally) max() cell.Number { return cell.Number{Bits: t.Max, Kind: t.MaxKind} }

func (t *Tally) addInteger(high int64, low uint64) {
	var carry uint64
	t.Low, carry = bits.Add64(t.Low, low, 0)
	t.High += high + int64(carry)
}

// widen makes the extremes cover low and high.
func (t *Tally) widen(low, high cell.Number) {
	if t.MinKind == cell.None || !(low.Float() > t.min().Float()) && replaces(low, t.min(), -1) {
		t.Min, t.MinKind = low.Bits, low.Kind
	}
	if t.MaxKind == cell.None || !(high.Float() < t.max().Float()) && replaces(high, t.max(), +1) {
		t.Max, t.MaxKind = high.Bits, high.Kind
	}
}

// replaces reports whether n lies beyond an extreme. As in Go, a NaN wins.
func replaces(n, extreme cell.Number, side int) bool {
	return !math.IsNaN(extreme.Float()) && (math.IsNaN(n.Float()) || n.Compare(extreme) == side)
}

// Field returns one of the basic aggregates.
func (t *Tally) Field(column *Column) Field {
	switch column.Op {
	case Sum:
		return t.sum()
	case Min:
		return Field{Number: t.min()}
	case Max:
		return Field{Number: t.max()}
	case Mean:
		return floatField(t.sum().Number.Float() / float64(t.Count))
	default:
		return Field{Number: cell.FromInt(t.Count)}
	}
}

func (t *Tally) sum() Field {
	const exact = 1 << 53 // a float64 holds every integer up to here
	integer := int64(t.Low)
	narrow := t.High == integer>>63
	switch {
	case narrow && t.Decimals == 0:
		return Field{Number: cell.FromInt(integer)}
	case narrow && -exact/2 < integer && integer < exact/2:
		return floatField(float64(integer) + t.Decimals)
	case math.Abs(t.Decimals) < exact:
		return wideField(t.High, t.Low, t.Decimals)
	default: // the decimals' own sum has lost its units, or is not finite
		return floatField(wideField(t.High, t.Low, 0).Number.Float() + t.Decimals)
	}
}
