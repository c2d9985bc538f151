package aggregate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sash/sash/internal/quantile"
)

// Quantile is the q-quantile, for q from 0 to 1: of n sorted values, the one at
// place ⌈q·n⌉, to within 1/128 (0.8%) of its size. Zero, the infinities and
// whole numbers up to 128 are exact, and a NaN makes the result NaN. The bound
// does not hold for subnormal floats, those below 2.3e-308.
func Quantile[T Number](q float64) Mergeable[T, Sketch, float64] {
	if !quantile.Valid(q) {
		return refuse[T, Sketch, float64]("aggregate.Quantile: q is %v, want 0 to 1", q)
	}
	read := func(s *Sketch) float64 { return s.Quantile(q) }
	return &sketcher[T, float64]{named(fmt.Sprintf("quantile(%v)", q)), read}
}

// Quantiles is [Quantile] for each of qs, in a new slice.
func Quantiles[T Number](qs ...float64) Mergeable[T, Sketch, []float64] {
	if len(qs) == 0 {
		return refuse[T, Sketch, []float64]("aggregate.Quantiles: qs is empty")
	}
	texts := make([]string, len(qs))
	for i, q := range qs {
		if !quantile.Valid(q) {
			return refuse[T, Sketch, []float64]("aggregate.Quantiles: qs[%d] is %v, want 0 to 1", i, q)
		}
		texts[i] = fmt.Sprint(q)
	}
	qs = slices.Clone(qs)
	read := func(s *Sketch) []float64 {
		values := make([]float64, len(qs))
		for i, q := range qs {
			values[i] = s.Quantile(q)
		}
		return values
	}
	return &sketcher[T, []float64]{named("quantiles(" + strings.Join(texts, ",") + ")"), read}
}

// Distribution is the result of [Percentiles].
type Distribution struct {
	Count                    int64
	P50, P90, P95, P99, P999 float64
}

// Percentiles is [Quantile] for the usual five, in a result that is not allocated.
func Percentiles[T Number]() Mergeable[T, Sketch, Distribution] {
	return &sketcher[T, Distribution]{"percentiles", readDistribution}
}

// sketcher is an aggregator over a Sketch, from which read takes the result.
type sketcher[T Number, Out any] struct {
	named
	read func(*Sketch) Out
}

func (*sketcher[T, Out]) Init(acc *Sketch)          { acc.reset() }
func (*sketcher[T, Out]) Merge(acc, later *Sketch)  { acc.merge(later) }
func (*sketcher[T, Out]) Retract(acc, part *Sketch) { acc.retract(part) }
func (s *sketcher[T, Out]) Result(acc *Sketch) Out  { return s.read(acc) }

func (*sketcher[T, Out]) Add(acc *Sketch, values []T) {
	const shortRun = 16 // fewer values do not pay for the table's loop over runs
	if len(values) < shortRun || acc.listHasRoom(len(values)) {
		for _, v := range values {
			acc.addOne(quantile.Of(v))
		}
		return
	}
	quantile.Add(acc.dense(), values)
	acc.count += uint64(len(values))
}

func readDistribution(s *Sketch) Distribution {
	return Distribution{
		Count: int64(s.count),
		P50:   s.Quantile(.5), P90: s.Quantile(.9), P95: s.Quantile(.95), P99: s.Quantile(.99), P999: s.Quantile(.999),
	}
}
