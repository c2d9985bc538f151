package aggregate

import (
	"unsafe"

	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/pane"
)

// Sum adds values. Integers wrap past 64 bits, as with Go's +. Floats are added
// as float64, in an order that depends on the CPU and on how they were batched.
func Sum[T Wide]() Mergeable[T, Word, T] { return newReduce[T, T, kernel.Sum]("sum") }

// Sum64 adds integers of any width as int64.
func Sum64[T Integer]() Mergeable[T, Word, int64] { return newReduce[T, int64, kernel.Sum]("sum") }

// Min is the least value, as by Go's min: a NaN wins, and −0 is below +0.
func Min[T Number]() Mergeable[T, Word, T] { return newReduce[T, T, kernel.Min]("min") }

// Max is the greatest value, as by Go's max: a NaN wins, and +0 is above −0.
func Max[T Number]() Mergeable[T, Word, T] { return newReduce[T, T, kernel.Max]("max") }

func newReduce[In, Out Number, O kernel.Op](name string) Mergeable[In, Word, Out] {
	switch {
	case kernel.IsFloat[In]():
		return &reduce[In, Out, float64, O]{newFolder[In, float64, O](), named(name + " of floats")}
	case isUint64[In]():
		return &reduce[In, Out, uint64, O]{newFolder[In, uint64, O](), named(name + " of unsigned")}
	}
	return &reduce[In, Out, int64, O]{newFolder[In, int64, O](), named(name)}
}

// named gives an aggregator the name that snapshots know it by, which must not change.
type named string

func (n named) String() string { return string(n) }

// reduce is the operator O, computed as T.
type reduce[In, Out Number, T kernel.Lane, O kernel.Op] struct {
	folder[In, T, O]
	named
}

func (*reduce[In, Out, T, O]) Init(acc *Word) { *as[T](acc) = kernel.Identity[O, T]() }

func (r *reduce[In, Out, T, O]) Add(acc *Word, values []In) {
	if len(values) == 1 {
		*as[T](acc) = kernel.Combine[O](*as[T](acc), T(values[0]))
		return
	}
	*as[T](acc) = r.fold(*as[T](acc), values)
}

func (*reduce[In, Out, T, O]) Merge(acc, later *Word) {
	*as[T](acc) = kernel.Combine[O](*as[T](acc), *as[T](later))
}

func (*reduce[In, Out, T, O]) Result(acc *Word) Out { return Out(*as[T](acc)) }

// Reduces lets a pipeline add the result of some values in their place.
func (*reduce[In, Out, T, O]) Reduces() {}

func (*reduce[In, Out, T, O]) Scatter(accs []*Word, values []In) {
	values = values[:len(accs)]
	// Some CPUs hold a load until they know where earlier stores go, so four
	// addresses are loaded ahead of their stores.
	for ; len(accs) >= 4; accs, values = accs[4:], values[4:] {
		to, v := (*[4]*T)(unsafe.Pointer(&accs[0])), (*[4]In)(values)
		a, b, c, d := to[0], to[1], to[2], to[3]
		*a = kernel.Combine[O](*a, T(v[0]))
		*b = kernel.Combine[O](*b, T(v[1]))
		*c = kernel.Combine[O](*c, T(v[2]))
		*d = kernel.Combine[O](*d, T(v[3]))
	}
	for i, acc := range accs {
		*as[T](acc) = kernel.Combine[O](*as[T](acc), T(values[i]))
	}
}

func (*reduce[In, Out, T, O]) Gather(acc *Word, later []*Word) {
	total := *as[T](acc)
	for _, l := range later {
		total = kernel.Combine[O](total, *as[T](l))
	}
	*as[T](acc) = total
}

func (*reduce[In, Out, T, O]) Lane(shape pane.Shape) pane.Lane[In, Out] {
	return pane.NewLane[In, Out, T, O](shape, false)
}
