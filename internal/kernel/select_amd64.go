//go:build !purego

package kernel

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var (
	hasAVX2   = cpu.X86.HasAVX2
	hasAVX512 = hasAVX2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL && cpu.X86.HasBMI2
)

// intKernels is indexed by the length of an Op, and holds its AVX-512 and then its AVX2 kernels.
var intKernels = [...][2]Kernels[int64]{
	len(Sum{}): {
		{
			lanes: 8, combine: Combine[Sum, int64],
			fold: foldSumIntAVX512, folds: foldsSumIntAVX512,
			Suffix: suffixSumIntAVX512, Slide: slideSumIntAVX512,
		},
		{
			lanes: 4, combine: Combine[Sum, int64],
			fold: foldSumIntAVX2, folds: foldsSumIntAVX2,
			Suffix: suffixSumIntAVX2, Slide: slideSumIntAVX2,
		},
	},
	len(Min{}): {
		{
			lanes: 8, combine: Combine[Min, int64],
			fold: foldMinIntAVX512, folds: foldsMinIntAVX512,
			Suffix: suffixMinIntAVX512, Slide: slideMinIntAVX512,
		},
		{
			lanes: 4, combine: Combine[Min, int64],
			fold: foldMinIntAVX2, folds: foldsMinIntAVX2,
			Suffix: suffixMinIntAVX2, Slide: slideMinIntAVX2,
		},
	},
	len(Max{}): {
		{
			lanes: 8, combine: Combine[Max, int64],
			fold: foldMaxIntAVX512, folds: foldsMaxIntAVX512,
			Suffix: suffixMaxIntAVX512, Slide: slideMaxIntAVX512,
		},
		{
			lanes: 4, combine: Combine[Max, int64],
			fold: foldMaxIntAVX2, folds: foldsMaxIntAVX2,
			Suffix: suffixMaxIntAVX2, Slide: slideMaxIntAVX2,
		},
	},
}

// floatKernels is laid out as intKernels is.
var floatKernels = [...][2]Kernels[float64]{
	len(Sum{}): {
		{
			lanes: 8, combine: Combine[Sum, float64],
			fold: foldSumFloatAVX512, folds: foldsSumFloatAVX512,
			Suffix: suffixSumFloatAVX512, Slide: slideSumFloatAVX512,
		},
		{
			lanes: 4, combine: Combine[Sum, float64],
			fold: foldSumFloatAVX2, folds: foldsSumFloatAVX2,
			Suffix: suffixSumFloatAVX2, Slide: slideSumFloatAVX2,
		},
	},
	len(Min{}): {
		{
			lanes: 8, combine: Combine[Min, float64],
			fold: foldMinFloatAVX512, folds: foldsMinFloatAVX512,
			Suffix: suffixMinFloatAVX512, Slide: slideMinFloatAVX512,
		},
		{
			lanes: 4, combine: Combine[Min, float64],
			fold: foldMinFloatAVX2, folds: foldsMinFloatAVX2,
			Suffix: suffixMinFloatAVX2, Slide: slideMinFloatAVX2,
		},
	},
	len(Max{}): {
		{
			lanes: 8, combine: Combine[Max, float64],
			fold: foldMaxFloatAVX512, folds: foldsMaxFloatAVX512,
			Suffix: suffixMaxFloatAVX512, Slide: slideMaxFloatAVX512,
		},
		{
			lanes: 4, combine: Combine[Max, float64],
			fold: foldMaxFloatAVX2, folds: foldsMaxFloatAVX2,
			Suffix: suffixMaxFloatAVX2, Slide: slideMaxFloatAVX2,
		},
	},
}

// vectorKernels returns the vector kernels for O and T that the CPU can run, fastest
// first. There are none for the minimum or maximum of unsigned integers.
func vectorKernels[O Op, T Lane]() (usable []*Kernels[T]) {
	var op O
	var both *[2]Kernels[T]
	switch {
	case IsFloat[T]():
		both = (*[2]Kernels[T])(unsafe.Pointer(&floatKernels[len(op)]))
	case IsSigned[T]() || len(op) == len(Sum{}): // a sum has the same bits with or without a sign
		both = (*[2]Kernels[T])(unsafe.Pointer(&intKernels[len(op)]))
	default:
		return nil
	}
	for i, ok := range [...]bool{hasAVX512, hasAVX2} {
		if ok {
			usable = append(usable, &both[i])
		}
	}
	return usable
}

// convertVectors converts as many leading values as it has a kernel for, and returns how many.
func convertVectors[T, In Number](dst []T, src []In) int {
	n := min(len(src), maxCall) &^ 7
	if n == 0 || !hasAVX2 || unsafe.Sizeof(dst[0]) != 8 || !IsSigned[In]() {
		return 0
	}
	to, from := (*byte)(unsafe.Pointer(&dst[0])), (*byte)(unsafe.Pointer(&src[0]))
	size := unsafe.Sizeof(src[0])
	switch {
	case size == 4 && IsFloat[In]() && IsFloat[T]():
		float32ToFloat64(to, from, n)
	case IsFloat[In]():
		return 0
	case size == 4 && IsFloat[T]():
		int32ToFloat64(to, from, n)
	case size == 4:
		int32ToInt64(to, from, n)
	case size == 8 && IsFloat[T]() && hasAVX512:
		int64ToFloat64(to, from, n)
	default:
		return 0
	}
	return n
}

// divideVectors divides as many leading values as it has a kernel for, and returns how many.
func divideVectors(values []float64, divisor float64) int {
	n := min(len(values), maxCall) &^ 7
	switch {
	case n > 0 && hasAVX512:
		divideAVX512(values[:n], divisor)
	case n > 0 && hasAVX2:
		divideAVX2(values[:n], divisor)
	default:
		return 0
	}
	return n
}

// Prefetch starts to load two cache lines for each target: the one that it points
// into, and the one that holds the byte at offset last from it. A target may be nil.
func Prefetch(targets []unsafe.Pointer, last uintptr) {
	prefetch(unsafe.Slice((*uintptr)(unsafe.Pointer(unsafe.SliceData(targets))), len(targets)), last)
}
