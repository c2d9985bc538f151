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

var intKernels = [...][2]Kernels[int64]{
	len(Sum{}): {
		{8, Combine[Sum, int64], foldSumIntAVX512, foldsSumIntAVX512, suffixSumIntAVX512, slideSumIntAVX512},
		{4, Combine[Sum, int64], foldSumIntAVX2, foldsSumIntAVX2, suffixSumIntAVX2, slideSumIntAVX2},
	},
	len(Min{}): {
		{8, Combine[Min, int64], foldMinIntAVX512, foldsMinIntAVX512, suffixMinIntAVX512, slideMinIntAVX512},
		{4, Combine[Min, int64], foldMinIntAVX2, foldsMinIntAVX2, suffixMinIntAVX2, slideMinIntAVX2},
	},
	len(Max{}): {
		{8, Combine[Max, int64], foldMaxIntAVX512, foldsMaxIntAVX512, suffixMaxIntAVX512, slideMaxIntAVX512},
		{4, Combine[Max, int64], foldMaxIntAVX2, foldsMaxIntAVX2, suffixMaxIntAVX2, slideMaxIntAVX2},
	},
}

var floatKernels = [...][2]Kernels[float64]{
	len(Sum{}): {
		{8, Combine[Sum, float64], foldSumFloatAVX512, foldsSumFloatAVX512, suffixSumFloatAVX512, slideSumFloatAVX512},
		{4, Combine[Sum, float64], foldSumFloatAVX2, foldsSumFloatAVX2, suffixSumFloatAVX2, slideSumFloatAVX2},
	},
	len(Min{}): {
		{8, Combine[Min, float64], foldMinFloatAVX512, foldsMinFloatAVX512, suffixMinFloatAVX512, slideMinFloatAVX512},
		{4, Combine[Min, float64], foldMinFloatAVX2, foldsMinFloatAVX2, suffixMinFloatAVX2, slideMinFloatAVX2},
	},
	len(Max{}): {
		{8, Combine[Max, float64], foldMaxFloatAVX512, foldsMaxFloatAVX512, suffixMaxFloatAVX512, slideMaxFloatAVX512},
		{4, Combine[Max, float64], foldMaxFloatAVX2, foldsMaxFloatAVX2, suffixMaxFloatAVX2, slideMaxFloatAVX2},
	},
}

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

// convertVectors converts as many leading values as it has a kernel for.
func convertVectors[T, In Number](dst []T, src []In) int {
	n := min(len(src), maxCall) &^ 7
	if n == 0 || !hasAVX2 || unsafe.Sizeof(dst[0]) != 8 || !IsSigned[In]() {
		return 0
	}
	to, from := (*byte)(unsafe.Pointer(&dst[0])), (*byte)(unsafe.Pointer(&src[0]))
	switch size := unsafe.Sizeof(src[0]); {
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

// Prefetch starts to load the cache lines of each target and of the byte last
// past it. A target may be nil.
func Prefetch(targets []unsafe.Pointer, last uintptr) {
	prefetch(unsafe.Slice((*uintptr)(unsafe.Pointer(unsafe.SliceData(targets))), len(targets)), last)
}
