package kernel

// Fold is the portable twin of [Kernels.Fold]. It also converts each value to T. It
// keeps four accumulators, since each step would otherwise wait for the one before.
func Fold[O Op, T Lane, In Number](src []In) T {
	a := Identity[O, T]()
	if len(src) >= 8 {
		b, c, d := a, a, a
		for ; len(src) >= 4; src = src[4:] {
			a = Combine[O](a, T(src[0]))
			b = Combine[O](b, T(src[1]))
			c = Combine[O](c, T(src[2]))
			d = Combine[O](d, T(src[3]))
		}
		a = Combine[O](Combine[O](a, b), Combine[O](c, d))
	}
	for _, v := range src {
		a = Combine[O](a, T(v))
	}
	return a
}

// folds is the portable twin of Kernels.folds.
func folds[O Op, T Lane](dst, src []T, width, stride, _ int) {
	if width >= 16 { // wide enough to repay a call for each window
		for i := range dst {
			dst[i] = Fold[O, T](src[i*stride:][:width])
		}
		return
	}
	identity := Identity[O, T]()
	for i := range dst {
		acc := identity
		for _, v := range src[i*stride:][:width] {
			acc = Combine[O](acc, v)
		}
		dst[i] = acc
	}
}

// Suffix is the portable twin of Kernels.Suffix.
func Suffix[O Op, T Lane](values []T, carry T) {
	for i := len(values) - 1; i >= 0; i-- {
		carry = Combine[O](values[i], carry)
		values[i] = carry
	}
}

// Slide is the portable twin of Kernels.Slide.
func Slide[O Op, T Lane](dst, old, ring, src []T, a, b T) (T, T) {
	dst, old, ring = dst[:len(src)], old[:len(src)], ring[:len(src)] // spares the loop its bounds checks
	for i, v := range src {
		a = Combine[O](a, v)
		b = Combine[O](b, v)
		dst[i] = Combine[O](old[i], a)
		ring[i] = v
	}
	return a, b
}
