package aggregate

// First is the value that arrived first. To go by timestamp, use [Earliest].
func First[T any]() Mergeable[T, Held[T], T] { return &holder[least, T]{"first"} }

// Last is the value that arrived last. To go by timestamp, use [Latest].
func Last[T any]() Mergeable[T, Held[T], T] { return &holder[greatest, T]{"last"} }

// Held is the accumulator of [First] and [Last].
type Held[T any] struct {
	Value T
	Set   bool
}

// holder keeps the value whose place in the stream P prefers.
type holder[P preference, T any] struct{ named }

func keepsFirst[P preference]() bool { return len(*new(P)) == len(least{}) }

func either[P preference, T any](earlier, later Held[T]) Held[T] {
	if keepsFirst[P]() && earlier.Set || !later.Set {
		return earlier
	}
	return later
}

func heldOf[P preference, T any](values []T) Held[T] {
	if keepsFirst[P]() {
		return Held[T]{values[0], true}
	}
	return Held[T]{values[len(values)-1], true}
}

func (*holder[P, T]) Init(acc *Held[T])         { *acc = Held[T]{} }
func (*holder[P, T]) Merge(acc, later *Held[T]) { *acc = either[P](*acc, *later) }
func (*holder[P, T]) Result(acc *Held[T]) T     { return acc.Value }

func (*holder[P, T]) Add(acc *Held[T], values []T) {
	if len(values) > 0 {
		*acc = either[P](*acc, heldOf[P](values))
	}
}

func (*holder[P, T]) Scatter(accs []*Held[T], values []T) {
	for i, acc := range accs {
		*acc = either[P](*acc, Held[T]{values[i], true})
	}
}

// The rest makes holder a fold.Bulk and a fold.Stepper.

func (*holder[P, T]) Panes(dst []Held[T], step int, values []T, width, stride int) {
	for i, at := 0, 0; i < len(dst); i, at = i+step, at+stride {
		dst[i] = heldOf[P](values[at : at+width])
	}
}

func (*holder[P, T]) Slide(dst, old, ring, panes []Held[T], running *Held[T]) {
	*running = slideBy(dst, old, ring, panes, *running, either[P, T])
}

func (*holder[P, T]) Fold(acc *Held[T], panes []Held[T]) {
	*acc = either[P](*acc, either[P](panes[0], panes[len(panes)-1]))
}

func (*holder[P, T]) Suffix(accs []Held[T]) { suffixBy(accs, either[P, T]) }

func (*holder[P, T]) Results(dst []T, accs []Held[T], step int) {
	for i := range dst {
		dst[i] = accs[i*step].Value
	}
}

func (*holder[P, T]) Step(out *T, old, slot *Held[T], folds []Held[T], value T) {
	*out = stepBy(old, slot, folds, Held[T]{value, true}, either[P, T]).Value
}
