package aggregate

// These loops help an aggregator be a fold.Bulk, if its zero accumulator is empty and
// fits in four registers. Each is small enough to be inlined, and its merge with it.

func slideBy[A any](dst, old, ring, panes []A, rest A, merge func(A, A) A) A {
	for i, pane := range panes {
		rest = merge(rest, pane)
		dst[i], ring[i] = merge(old[i], rest), pane
	}
	return rest
}

func suffixBy[A any](accs []A, merge func(A, A) A) {
	var rest A
	for i := len(accs) - 1; i >= 0; i-- {
		rest = merge(accs[i], rest)
		accs[i] = rest
	}
}

// stepBy is a fold.Stepper's step up to its result, whose accumulator it returns.
func stepBy[A any](old, slot *A, folds []A, pane A, merge func(A, A) A) (window A) {
	for i := range folds {
		folds[i] = merge(folds[i], pane)
	}
	window, *slot = merge(*old, folds[0]), pane
	return window
}
