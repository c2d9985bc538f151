package aggregate

import (
	"unsafe"

	"github.com/sash/sash/internal/kernel"
)

// Summary is the result of [Stats]. Each field is as the aggregator of its name
// would give it.
type Summary[T Number] struct {
	Count         int64
	Sum, Min, Max T
	Mean          float64
}

// Tally is the accumulator of [Stats].
type Tally struct {
	Count         int64
	Sum, Min, Max Word
	FloatSum      float64 // for the mean, since Sum may wrap
}

// Stats is the count, sum, minimum, maximum and mean in one pass.
func Stats[T Wide]() Mergeable[T, Tally, Summary[T]] { return newStats[T, T]() }

// Stats64 is [Stats] for integers of any width, as int64.
func Stats64[T Integer]() Mergeable[T, Tally, Summary[int64]] { return newStats[T, int64]() }

func newStats[In, Out Number]() Mergeable[In, Tally, Summary[Out]] {
	switch {
	case kernel.IsFloat[In]():
		return statsAs[In, Out, float64]("stats of floats")
	case isUint64[In]():
		return statsAs[In, Out, uint64]("stats of unsigned")
	}
	return statsAs[In, Out, int64]("stats")
}

func statsAs[In, Out Number, T kernel.Lane](name named) *stats[In, Out, T] {
	return &stats[In, Out, T]{name, newFolder[In, T, kernel.Sum](), newFolder[In, T, kernel.Min](), newFolder[In, T, kernel.Max]()}
}

type stats[In, Out Number, T kernel.Lane] struct {
	named
	sum folder[In, T, kernel.Sum]
	min folder[In, T, kernel.Min]
	max folder[In, T, kernel.Max]
}

func (*stats[In, Out, T]) Init(acc *Tally) {
	*acc = Tally{}
	*as[T](&acc.Min), *as[T](&acc.Max) = kernel.Identity[kernel.Min, T](), kernel.Identity[kernel.Max, T]()
}

func (s *stats[In, Out, T]) Add(acc *Tally, values []In) {
	if len(values) < shortRun {
		for _, v := range values {
			absorb(acc, 1, T(v), T(v), T(v), float64(v))
		}
		return
	}
	sum, least, most := s.sum.fold(0, values), s.min.fold(T(values[0]), values), s.max.fold(T(values[0]), values)
	floatSum := float64(sum)
	if reach := float64(len(values)) * max(-float64(least), float64(most)); reach >= 1<<62 && !kernel.IsFloat[T]() {
		floatSum = kernel.Fold[kernel.Sum, float64](values)
	}
	absorb(acc, int64(len(values)), sum, least, most, floatSum)
}

func absorb[T kernel.Lane](acc *Tally, count int64, sum, least, most T, floatSum float64) {
	n := (*[3]T)(unsafe.Pointer(&acc.Sum)) // Sum, Min and Max
	n[0], n[1], n[2] = n[0]+sum, min(n[1], least), max(n[2], most)
	acc.Count += count
	acc.FloatSum += floatSum
}

func (*stats[In, Out, T]) Merge(acc, later *Tally) {
	absorb(acc, later.Count, *as[T](&later.Sum), *as[T](&later.Min), *as[T](&later.Max), later.FloatSum)
}

func (s *stats[In, Out, T]) Result(acc *Tally) (out Summary[Out]) {
	s.WriteResult(&out, acc)
	return out
}

func (*stats[In, Out, T]) WriteResult(out *Summary[Out], acc *Tally) {
	t := (*tally[T])(unsafe.Pointer(acc))
	out.Count, out.Sum, out.Min, out.Max, out.Mean = t.count, Out(t.of.sum), Out(t.of.min), Out(t.of.max), t.floatSum/float64(t.count)
}

func (*stats[In, Out, T]) Scatter(accs []*Tally, values []In) {
	values = values[:len(accs)]
	for i, acc := range accs {
		v := values[i]
		absorb(acc, 1, T(v), T(v), T(v), float64(v))
	}
}
