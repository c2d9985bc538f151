package aggregate

import (
	"unsafe"

	"github.com/sash/sash/internal/kernel"
)

// Integer is any integer type.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Float is any floating-point type.
type Float interface{ ~float32 | ~float64 }

// Number is any integer or floating-point type.
type Number interface{ Integer | Float }

// Wide is a type that can hold its own sums. Narrower integers would overflow,
// so they take [Sum64] and [Stats64].
type Wide interface {
	~int | ~uint | ~int64 | ~uint64 | Float
}

// Word is the accumulator of [Sum], [Min] and [Max]: the bits of a 64-bit number.
type Word uint64

func as[T kernel.Lane](w *Word) *T { return (*T)(unsafe.Pointer(w)) }

// isUint64 reports whether T has values above those of int64, on some platform.
func isUint64[T Number]() bool {
	return !kernel.IsFloat[T]() && !kernel.IsSigned[T]() && unsafe.Sizeof(T(0)) >= unsafe.Sizeof(uint(0))
}

// folder folds runs of In as T.
type folder[In Number, T kernel.Lane, O kernel.Op] struct{ kernels *kernel.Kernels[T] }

func newFolder[In Number, T kernel.Lane, O kernel.Op]() folder[In, T, O] {
	return folder[In, T, O]{kernel.For[O, T]()}
}

// shortRun is the length below which a plain loop beats calling a kernel.
const shortRun = 16

func (f folder[In, T, O]) fold(acc T, values []In) T {
	if len(values) < shortRun {
		for _, v := range values {
			acc = kernel.Combine[O](acc, T(v))
		}
		return acc
	}
	if lanes, ok := kernel.View[T](values); ok {
		return kernel.Combine[O](acc, f.kernels.Fold(lanes))
	}
	return kernel.Combine[O](acc, kernel.Fold[O, T](values))
}
