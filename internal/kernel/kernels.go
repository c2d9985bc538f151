package kernel

import "unsafe"

// maxCall bounds the values in one call of assembly, which cannot be preempted
// and would hold up the garbage collector.
const maxCall = 1 << 15

// Kernels are the routines of one operator over one type, in one instruction set.
// They keep no state, so any goroutine may use them.
type Kernels[T Lane] struct {
	lanes   int // the elements in a vector: a power of two, and 1 in the portable twin
	combine func(a, b T) T
	fold    func(src []T) T
	// folds is Folds for a number of windows that is a multiple of lanes. It reads
	// each window as head values, then whole vectors, and then the rest.
	folds func(dst, src []T, width, stride, head int)

	// Suffix replaces each value with the fold of itself, those after it and carry.
	Suffix func(values []T, carry T)
	// Slide moves a sliding window on by each value of src. For each i in turn, it
	// folds src[i] into both a and b, sets dst[i] to old[i] ⊕ a, and stores src[i]
	// in ring[i]. It returns the final a and b. All the slices must be as long as
	// src, and old must be ring or start one element after it.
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

// Refold returns the greatest width at which it is faster to fold each window afresh
// with Folds than to share work between windows with Suffix and Slide.
func (k *Kernels[T]) Refold() int { return 4 * k.lanes }

// Fold returns the fold of src, or the operator's identity if src is empty.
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
	lanes := k.lanes
	sameAlignment := stride&(lanes-1) == 0 // every window starts equally far from a vector's edge

	// The kernel folds as many windows at once as there are lanes. Fold them singly if
	// they are too few, too wide for one call, or wide and impossible to align together.
	if len(dst) < lanes || width > maxCall/lanes || (width >= 512 && !sameAlignment) {
		for i := range dst {
			dst[i] = k.Fold(src[i*stride:][:width])
		}
		return
	}

	// A load across two cache lines costs double, so the values before the first
	// vector's edge are read apart.
	head := 0
	if sameAlignment && width >= 4*lanes {
		head = -int(uintptr(unsafe.Pointer(&src[0]))/8) & (lanes - 1)
	}

	whole := len(dst) & -lanes // rounded down to a multiple of lanes
	perCall := whole
	if perCall*width > maxCall {
		perCall = (maxCall / width) & -lanes
	}
	for i := 0; i < whole; i += perCall {
		k.folds(dst[i:min(i+perCall, whole)], src[i*stride:], width, stride, head)
	}
	if whole == len(dst) {
		return
	}

	// Fewer windows than lanes are left. If they are narrow, it is cheaper to run
	// the kernel on the last lanes windows, even though that does some twice.
	if width < 16*lanes {
		from := len(dst) - lanes
		k.folds(dst[from:], src[from*stride:], width, stride, head)
	} else {
		k.Folds(dst[whole:], src[whole*stride:], width, stride)
	}
}

// Convert sets dst[i] to T(src[i]). dst must be at least as long as src.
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

// The kernels of Bounds.
var (
	leastInt    = For[Min, int64]()
	greatestInt = For[Max, int64]()
)

// Bounds returns the least and the greatest of values, which must not be empty.
func Bounds[T ~int64](values []T) (least, greatest T) {
	if len(values) < 32 { // too few to repay two calls of assembly
		least, greatest = values[0], values[0]
		for _, v := range values {
			least = min(least, v)
			greatest = max(greatest, v)
		}
		return least, greatest
	}
	ints, _ := View[int64](values)
	return T(leastInt.Fold(ints)), T(greatestInt.Fold(ints))
}
