// Package kernel folds and scans runs of numbers: with AVX-512 or AVX2 where the
// CPU has them, and with a portable twin elsewhere and under the purego tag.
package kernel

import (
	"math"
	"unsafe"
)

//go:generate go run -C gen . -out ../vector_amd64.s -stubs ../stubs_amd64.go -pkg kernel

// Number is any integer or float.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr | ~float32 | ~float64
}

// Lane is a type that kernels compute in.
type Lane interface{ int64 | uint64 | float64 }

// Op is an operator, given as a type. Go compiles generic code once for each
// underlying type, so the length of an Op is a constant there, and a switch on
// it leaves only the operator itself.
type Op interface{ Sum | Min | Max }

type (
	// Sum is Go's +.
	Sum [0]byte
	// Min is Go's min.
	Min [1]byte
	// Max is Go's max.
	Max [2]byte
)

// Combine applies O.
func Combine[O Op, T Number](a, b T) T {
	var op O
	switch len(op) {
	case len(Sum{}):
		return a + b
	case len(Min{}):
		return min(a, b)
	}
	return max(a, b)
}

// Identity returns the value that O leaves others unchanged by.
func Identity[O Op, T Lane]() T {
	var op O
	var least, most uint64 = 0, math.MaxUint64
	switch {
	case len(op) == len(Sum{}):
		return 0
	case IsFloat[T]():
		least, most = 0xfff<<52, 0x7ff<<52 // the infinities
	case IsSigned[T]():
		least, most = 1<<63, math.MaxInt64
	}
	if len(op) == len(Min{}) {
		least = most
	}
	return *(*T)(unsafe.Pointer(&least))
}

// IsFloat reports whether T is a float. It is a constant where it is inlined.
func IsFloat[T Number]() bool { return T(1)/2 != 0 }

// IsSigned reports whether T has negative values.
func IsSigned[T Number]() bool { return T(0)-1 < 0 }

// View returns values as a []T if the two types hold a number in the same bits.
func View[T, In Number](values []In) ([]T, bool) {
	if unsafe.Sizeof(T(0)) != unsafe.Sizeof(In(0)) || IsFloat[T]() != IsFloat[In]() {
		return nil, false
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(values))), len(values)), true
}
