package kernel

import "unsafe"

// maxCall bounds the values in one call of assembly, which cannot be preempted
// and would hold up the garbage collector.
const maxCall = 1 << 15

// Kernels are the routines of one operator over one type.
type Kernels[T Lane] struct {
	lanes   int // a vector's; 1 in the portable twin
	combine func(a, b T) T
	fold    func(src []T) T
	// folds takes a whole number of vectors of windows, and reads each as head
	// values, then whole vectors, then the rest.
	folds func(dst, src []T, width, stride, head int)

	// Suffix replaces each value with the fold of itself, those after it and carry.
	Suffix func(values []T, carry T)
	// Slide folds each of src into both a and b, which it returns, and sets
	// dst[i] to old[i] ⊕ a. Then it stores src[i] in ring[i]. All are as long as
	// src, and old is ring or starts one after it.
	Slide func(dst, old, ring, src []T, a, b T) (T, T)
}

// For returns the fastest kernels that the CPU can run.
func For[O Op, T Lane]() *Kernels[T] { return Each[O, T]()[0] }

// Each returns the kernels of every instruction set that the CPU can run,
// fastest first. The last is the portable twin.
func Each[O Op, T Lane]() []*Kernels[T] {
	return append(vectorKernels[O, T](), &Kernels[T]{
		lanes: 1, combine: Combine[O, T],
		fold: Fold[O, T, T], folds: folds[O, T], Suffix: Suffix[O, T], Slide: Slide[O, T],
	})
}

// Refold returns the width up to which Folds beats the two scans, per result.
func (k *Kernels[T]) Refold() int { return 4 * k.lanes }

// Fold returns the fold of src.
func (k *Kernels[T]) Fold(src []T) T {
	acc := k.fold(src[:min(len(src), maxCall)])
	for len(src) > maxCall {
		src = src[maxCall:]
		acc = k.combine(acc, k.fold(src[:min(len(src), maxCall)]))
	}
	return acc
}

// Folds sets dst[i] to the fold of src[i*stride:][:width].
func (k *Kernels[T]) Folds(dst, src []T, width, stride int) {
	if len(dst) == 0 {
		return
	}
	src = src[:(len(dst)-1)*stride+width]
	lanes, head := k.lanes, 0
	inStep := stride&(lanes-1) == 0 // every window starts as far from a vector's edge
	if len(dst) < lanes || width > maxCall/lanes || width >= 512 && !inStep {
		for i := range dst {
			dst[i] = k.Fold(src[i*stride:][:width])
		}
		return
	}
	if inStep && width >= 4*lanes { // a load across two cache lines costs double
		head = -int(uintptr(unsafe.Pointer(&src[0]))/8) & (lanes - 1)
	}
	whole, step := len(dst)&-lanes, len(dst)&-lanes
	if step*width > maxCall {
		step = maxCall / width & -lanes
	}
	for i := 0; i < whole; i += step {
		k.folds(dst[i:min(i+step, whole)], src[i*stride:], width, stride, head)
	}
	switch rest := len(dst) - lanes; {
	case whole == len(dst):
	case width < 16*lanes: // cheaper to do some windows twice
		k.folds(dst[rest:], src[rest*stride:], width, stride, head)
	default:
		k.Folds(dst[whole:], src[whole*stride:], width, stride)
	}
}

// Convert sets dst[i] to T(src[i]).
func Convert[T, In Number](dst []T, src []In) {
	dst = dst[:len(src)]
	i := convertVectors(dst, src)
	for ; i+4 <= len(src); i += 4 {
		to, from := dst[i:i+4], src[i:i+4]
		to[0], to[1], to[2], to[3] = T(from[0]), T(from[1]), T(from[2]), T(from[3])
	}
	for ; i < len(src); i++ {
		dst[i] = T(src[i])
	}
}

// Divide divides each value by the divisor.
func Divide(values []float64, divisor float64) {
	for i := divideVectors(values, divisor); i < len(values); i++ {
		values[i] /= divisor
	}
}

var leastInt, greatestInt = For[Min, int64](), For[Max, int64]()

// Bounds returns the least and the greatest of at least one value.
func Bounds[T ~int64](values []T) (least, greatest T) {
	if len(values) < 32 {
		least, greatest = values[0], values[0]
		for _, v := range values {
			least, greatest = min(least, v), max(greatest, v)
		}
		return least, greatest
	}
	ints, _ := View[int64](values)
	return T(leastInt.Fold(ints)), T(greatestInt.Fold(ints))
}

// PrefetchPages asks for a line of each of the first pages of values. Their addresses
// are then translated together, where a kernel would wait for each in turn.
func PrefetchPages[T Lane](values []T) {
	const perPage = 4096 / 8
	var pages [maxCall / perPage]unsafe.Pointer
	n := min(len(pages), len(values)/perPage)
	for i := range n {
		pages[i] = unsafe.Pointer(&values[i*perPage])
	}
	Prefetch(pages[:n], 0)
}
