package measure

import (
	"math"
	"math/bits"

	"github.com/sash/sash/cmd/loadgen/internal/cell"
)

// Basic aggregates Count, Sum, Min, Max and Mean. Unlike the library's own,
// which take one type, it keeps integers exact in a column that has decimals too.
type Basic struct{ sums, extremes bool }

// NewBasic returns a Basic that keeps only what the list needs. A percentile
// needs the extremes, between which it must lie.
func NewBasic(list List) Basic { return Basic{list.Has(Sum, Mean), list.Has(Min, Max, Quantile)} }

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
func (b Basic) Add(t *Tally, values []Value) {
	t.Count += int64(len(values))
	for i := 0; b.sums && i < len(values); i++ {
		switch n := values[i].Number; n.Kind {
		case cell.Int:
			t.addInteger(int64(n.Bits)>>63, n.Bits)
		case cell.Uint:
			t.addInteger(0, n.Bits)
		default:
			t.Decimals += math.Float64frombits(n.Bits)
		}
	}
	for i := 0; b.extremes && i < len(values); i++ {
		t.widen(values[i].Number, values[i].Number)
	}
}

// Merge implements aggregate.Mergeable.
func (b Basic) Merge(t, later *Tally) {
	t.Count += later.Count
	t.addInteger(later.High, later.Low)
	t.Decimals += later.Decimals
	if b.extremes && later.Count > 0 {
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
