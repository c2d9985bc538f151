package measure

import (
	"math"
	"slices"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/cmd/loadgen/internal/cell"
	"github.com/sash/sash/window"
)

// MaxQuantiles bounds the percentiles of a List, so that Results needs no slice.
const MaxQuantiles = 16

// State is the accumulator of NewFull. The parts that its list does not name stay empty.
type State struct {
	Tally       Tally
	Moments     aggregate.Moments
	Sketch      aggregate.Sketch
	First, Last aggregate.Pick[Value, window.Time]
	Distinct    aggregate.Multiset[identity]
	Text        []byte

	// A slice of one local would escape to the heap.
	float    [1]float64  `cbor:"-"`
	identity [1]identity `cbor:"-"`
}

// identity is what Distinct compares: 12 and 12.0 are one value.
type identity struct {
	Number cell.Number
	Text   string
}

// Results is the result of NewFull.
type Results struct {
	Tally       Tally
	variance    float64
	quantiles   [MaxQuantiles]float64
	first, last Field
	distinct    int64
	text        string
}

// Field returns one aggregate of the list that made r.
func (r *Results) Field(column *Column) Field {
	switch column.Op {
	case Var:
		return floatField(r.variance)
	case Std:
		return floatField(math.Sqrt(r.variance))
	case Quantile:
		return floatField(r.quantiles[column.slot])
	case First:
		return r.first
	case Last:
		return r.last
	case Distinct:
		return Field{Number: cell.FromInt(r.distinct)}
	case Concat:
		return Field{Text: r.text}
	default:
		return r.Tally.Field(column)
	}
}

// full runs the library's aggregators side by side. Each is nil unless named.
type full struct {
	list        List
	basic       Basic
	variance    aggregate.Mergeable[float64, aggregate.Moments, float64]
	sketch      aggregate.Mergeable[float64, aggregate.Sketch, float64]
	first, last aggregate.Mergeable[Value, aggregate.Pick[Value, window.Time], Value]
	distinct    aggregate.Mergeable[identity, aggregate.Multiset[identity], int64]
	concat      bool
}

// mergeable is a full without Concat. With it, a partial result would be as
// large as its events, so a window does better to keep those.
type mergeable struct{ *full }

// NewFull returns an aggregator for any list.
func NewFull(list List) aggregate.Aggregator[Value, State, Results] {
	f := &full{list: list, basic: NewBasic(list), concat: list.Has(Concat)}
	if list.Has(Var, Std) {
		f.variance = aggregate.Variance[float64]()
	}
	if list.Has(Quantile) {
		f.sketch = aggregate.Quantile[float64](0.5) // the Sketch answers for any other too
	}
	timeOf := func(v Value) window.Time { return v.Time }
	if list.Has(First) {
		f.first = aggregate.Earliest(timeOf)
	}
	if list.Has(Last) {
		f.last = aggregate.Latest(timeOf)
	}
	if list.Has(Distinct) {
		f.distinct = aggregate.Distinct[identity]()
	}
	if f.concat {
		return f
	}
	set, hasSet := f.distinct.(aggregate.Retractable[identity, aggregate.Multiset[identity], int64])
	if hasSet && !slices.ContainsFunc(list, func(c Column) bool { return c.Op != Count && c.Op != Distinct }) {
		return retractable{mergeable{f}, set}
	}
	return mergeable{f}
}

func (f *full) String() string { return "loadgen.full(" + f.list.String() + ")" }

// FixedSize implements aggregate.FixedSizer. The other aggregates keep a value at most.
func (f *full) FixedSize() bool { return !f.list.Has(Quantile, Distinct, Concat) }

// retractable is a mergeable whose list has nothing but Count and Distinct.
type retractable struct {
	mergeable
	set aggregate.Retractable[identity, aggregate.Multiset[identity], int64]
}

// Retract implements aggregate.Retractable.
func (r retractable) Retract(s, part *State) {
	s.Tally.Count -= part.Tally.Count
	r.set.Retract(&s.Distinct, &part.Distinct)
}

// identify lends the identity of v until the next call.
func (s *State) identify(v *Value) []identity {
	if s.identity[0] = (identity{Number: v.Number}); v.Number.Kind == cell.None {
		s.identity[0].Text = v.Text
	}
	return s.identity[:]
}

func (f *full) Init(s *State) {
	s.Tally, s.Text, s.identity = Tally{}, s.Text[:0], [1]identity{}
	initPart(f.variance, &s.Moments)
	initPart(f.sketch, &s.Sketch)
	initPart(f.first, &s.First)
	initPart(f.last, &s.Last)
	initPart(f.distinct, &s.Distinct)
}

// Add goes value by value, so that rounding does not depend on where batches were cut.
func (f *full) Add(s *State, values []Value) {
	f.basic.Add(&s.Tally, values)
	addPart(f.first, &s.First, values)
	addPart(f.last, &s.Last, values)
	for i := 0; (f.variance != nil || f.sketch != nil) && i < len(values); i++ {
		s.float[0] = values[i].Number.Float()
		addPart(f.variance, &s.Moments, s.float[:])
		addPart(f.sketch, &s.Sketch, s.float[:])
	}
	for i := 0; f.distinct != nil && i < len(values); i++ {
		f.distinct.Add(&s.Distinct, s.identify(&values[i]))
	}
	for i := 0; f.concat && i < len(values); i++ {
		s.Text = append(s.Text, values[i].Text...)
	}
}

func (m mergeable) Merge(s, later *State) {
	m.basic.Merge(&s.Tally, &later.Tally)
	mergePart(m.variance, &s.Moments, &later.Moments)
	mergePart(m.sketch, &s.Sketch, &later.Sketch)
	mergePart(m.first, &s.First, &later.First)
	mergePart(m.last, &s.Last, &later.Last)
	mergePart(m.distinct, &s.Distinct, &later.Distinct)
}

func (f *full) Result(s *State) (r Results) {
	r.Tally, r.text = s.Tally, string(s.Text)
	r.variance, r.distinct = resultPart(f.variance, &s.Moments), resultPart(f.distinct, &s.Distinct)
	if f.first != nil {
		r.first = f.first.Result(&s.First).Field()
	}
	if f.last != nil {
		r.last = f.last.Result(&s.Last).Field()
	}
	for _, column := range f.list {
		if column.Op == Quantile {
			// A bucket's middle may lie beyond the extremes, which are known exactly.
			r.quantiles[column.slot] = min(max(s.Sketch.Quantile(column.rank), s.Tally.min().Float()), s.Tally.max().Float())
		}
	}
	return r
}

func initPart[In, Acc, Out any](part aggregate.Mergeable[In, Acc, Out], acc *Acc) {
	if part != nil {
		part.Init(acc)
	}
}

func addPart[In, Acc, Out any](part aggregate.Mergeable[In, Acc, Out], acc *Acc, values []In) {
	if part != nil {
		part.Add(acc, values)
	}
}

func mergePart[In, Acc, Out any](part aggregate.Mergeable[In, Acc, Out], acc, later *Acc) {
	if part != nil {
		part.Merge(acc, later)
	}
}

func resultPart[In, Acc, Out any](part aggregate.Mergeable[In, Acc, Out], acc *Acc) (out Out) {
	if part != nil {
		out = part.Result(acc)
	}
	return out
}
