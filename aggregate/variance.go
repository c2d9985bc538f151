package aggregate

import (
	"math"
	"unsafe"

	"github.com/sash/sash/internal/kernel"
)

// Variance is the sample variance, which divides by n−1 and so is NaN for one
// value. It is never negative, and keeps its precision however large the mean
// is beside the spread. A NaN or an infinity makes it NaN.
func Variance[T Number]() Mergeable[T, Moments, float64] { return newSpread[T]("variance", 1, false) }

// StdDev is the square root of [Variance].
func StdDev[T Number]() Mergeable[T, Moments, float64] { return newSpread[T]("stddev", 1, true) }

// PopulationVariance is [Variance] divided by n instead.
func PopulationVariance[T Number]() Mergeable[T, Moments, float64] {
	return newSpread[T]("population variance", 0, false)
}

// PopulationStdDev is the square root of [PopulationVariance].
func PopulationStdDev[T Number]() Mergeable[T, Moments, float64] {
	return newSpread[T]("population stddev", 0, true)
}

// Moments is the accumulator of [Variance] and its kin. It measures from one of
// the values, so that their common part cancels before anything is rounded.
type Moments struct {
	Count   int64
	Origin  Word    // the first value
	Mean    float64 // less Origin
	Squares float64 // the sum of squared distances from the mean
}

func newSpread[T Number](name string, lost int64, root bool) Mergeable[T, Moments, float64] {
	switch {
	case kernel.IsFloat[T]():
		return &spread[T, float64]{named(name + " of floats"), lost, root}
	case isUint64[T]():
		return &spread[T, uint64]{named(name + " of unsigned"), lost, root}
	}
	return &spread[T, int64]{named(name), lost, root}
}

type spread[In Number, T kernel.Lane] struct {
	named
	lost int64 // degrees of freedom
	root bool
}

// distance returns v−origin. Integers are subtracted before they are rounded.
func distance[T kernel.Lane](v, origin T) float64 {
	if kernel.IsFloat[T]() {
		return float64(v - origin)
	}
	if d := int64(v - origin); (d < 0) == (v < origin) {
		return float64(d)
	}
	return float64(v) - float64(origin)
}

func (*spread[In, T]) Init(acc *Moments) { *acc = Moments{} }

func (s *spread[In, T]) Add(acc *Moments, values []In) {
	if len(values) < 4 {
		for _, v := range values {
			include(acc, T(v))
		}
		return
	}
	const cached = 2048 // the second pass over a run finds it in the nearest cache
	for len(values) > 0 {
		n := min(len(values), cached)
		run := momentsOf[T](values[:n])
		s.Merge(acc, &run)
		values = values[n:]
	}
}

// include is Welford's step.
func include[T kernel.Lane](acc *Moments, v T) {
	origin := (*T)(unsafe.Pointer(&acc.Origin))
	if acc.Count == 0 {
		*origin = v
	}
	acc.Count++
	d := distance(v, *origin) - acc.Mean
	step := d * (1 / float64(acc.Count))
	acc.Mean += step
	acc.Squares += d * (d - step)
}

// momentsOf takes two passes, with two sums in each so that the additions overlap.
func momentsOf[T kernel.Lane, In Number](values []In) Moments {
	m, origin := Moments{Count: int64(len(values))}, T(values[0])
	*as[T](&m.Origin) = origin
	pairs := values[len(values)%2:] // leaves out only the origin, whose distance is 0
	var a, b float64
	for i := 1; i < len(pairs); i += 2 {
		a, b = a+distance(T(pairs[i-1]), origin), b+distance(T(pairs[i]), origin)
	}
	mean := (a + b) / float64(len(values))
	a, b = float64(len(values)%2)*mean*mean, 0
	for i := 1; i < len(pairs); i += 2 {
		x, y := distance(T(pairs[i-1]), origin)-mean, distance(T(pairs[i]), origin)-mean
		a, b = a+x*x, b+y*y
	}
	m.Mean, m.Squares = mean, a+b
	return m
}

func (*spread[In, T]) Merge(acc, later *Moments) { *acc = pooled[T](*acc, *later) }

// pooled returns the moments of two runs together.
func pooled[T kernel.Lane](a, b Moments) Moments {
	switch {
	case b.Count == 0:
		return a
	case a.Count == 0:
		return b
	}
	from, to := a.Origin, b.Origin // copies, since a struct whose address is taken leaves the registers
	share := float64(b.Count) / float64(a.Count+b.Count)
	d := distance(*(*T)(unsafe.Pointer(&to)), *(*T)(unsafe.Pointer(&from))) + (b.Mean - a.Mean)
	return Moments{a.Count + b.Count, a.Origin, a.Mean + d*share, a.Squares + (b.Squares + d*d*share*float64(a.Count))}
}

func (s *spread[In, T]) Result(acc *Moments) float64 {
	variance := acc.Squares / float64(acc.Count-s.lost)
	if math.IsInf(acc.Mean, 0) { // whichever way an infinity came in
		return math.NaN()
	}
	if s.root {
		return math.Sqrt(variance)
	}
	return variance
}

func (*spread[In, T]) Scatter(accs []*Moments, values []In) {
	values = values[:len(accs)]
	for i, acc := range accs {
		include(acc, T(values[i]))
	}
}
