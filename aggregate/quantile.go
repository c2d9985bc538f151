package aggregate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sash/sash/internal/fold"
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
	return &oneQuantile[T]{sketcher[T]{named(fmt.Sprintf("quantile(%v)", q))}, q}
}

// Quantiles is [Quantile] for each of qs, in a new slice.
func Quantiles[T Number](qs ...float64) Mergeable[T, Sketch, []float64] {
	if len(qs) == 0 {
		return refuse[T, Sketch, []float64]("aggregate.Quantiles: qs is empty")
	}
	texts := make([]string, len(qs))
	for i, q := range qs {
		if texts[i] = fmt.Sprint(q); !quantile.Valid(q) {
			return refuse[T, Sketch, []float64]("aggregate.Quantiles: qs[%d] is %v, want 0 to 1", i, q)
		}
	}
	return &quantiles[T]{sketcher[T]{named("quantiles(" + strings.Join(texts, ",") + ")")}, slices.Clone(qs)}
}

// Distribution is the result of [Percentiles].
type Distribution struct {
	Count                    int64
	P50, P90, P95, P99, P999 float64
}

// Percentiles is [Quantile] for the usual five, in a result that is not allocated.
func Percentiles[T Number]() Mergeable[T, Sketch, Distribution] {
	return &percentiles[T]{sketcher[T]{"percentiles"}}
}

// sketcher is all but the result of an aggregator over a Sketch.
type sketcher[T Number] struct{ named }

func (*sketcher[T]) Traits() fold.Traits      { return fold.Traits{Retracts: true} }
func (*sketcher[T]) Init(acc *Sketch)         { acc.reset() }
func (*sketcher[T]) Merge(acc, later *Sketch) { acc.merge(later) }

func (*sketcher[T]) Add(acc *Sketch, values []T) {
	switch {
	case len(values) < shortRun:
		for _, v := range values {
			acc.addOne(quantile.Of(v))
		}
		return
	case acc.listHasRoom(len(values)):
		for _, v := range values {
			acc.few = append(acc.few, quantile.Of(v))
		}
	default:
		quantile.Add(acc.dense(), values)
	}
	acc.count += uint64(len(values))
}

func (*sketcher[T]) Scatter(accs []*Sketch, values []T) {
	for i, acc := range accs {
		acc.addOne(quantile.Of(values[i]))
	}
}

func (*sketcher[T]) Retract(acc *Sketch, values []T) {
	for _, v := range values {
		acc.remove(quantile.Of(v))
	}
}

type oneQuantile[T Number] struct {
	sketcher[T]
	q float64
}

func (o *oneQuantile[T]) Result(acc *Sketch) float64 { return acc.Quantile(o.q) }

type quantiles[T Number] struct {
	sketcher[T]
	qs []float64
}

func (a *quantiles[T]) Result(acc *Sketch) []float64 {
	out := make([]float64, len(a.qs))
	for i, q := range a.qs {
		out[i] = acc.Quantile(q)
	}
	return out
}

type percentiles[T Number] struct{ sketcher[T] }

func (*percentiles[T]) Result(acc *Sketch) Distribution {
	return Distribution{int64(acc.count), acc.Quantile(.5), acc.Quantile(.9), acc.Quantile(.95), acc.Quantile(.99), acc.Quantile(.999)}
}
