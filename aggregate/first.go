package aggregate

// First is the value that arrived first. To go by timestamp, use [Earliest].
func First[T any]() Mergeable[T, Held[T], T] { return &holder[T]{named: "first", keepsFirst: true} }

// Last is the value that arrived last. To go by timestamp, use [Latest].
func Last[T any]() Mergeable[T, Held[T], T] { return &holder[T]{named: "last"} }

// Held is the accumulator of [First] and [Last].
type Held[T any] struct {
	Value T
	Set   bool
}

// holder keeps the first value, or else the last.
type holder[T any] struct {
	fixedSize
	named
	keepsFirst bool
}

func (*holder[T]) Init(acc *Held[T])     { *acc = Held[T]{} }
func (*holder[T]) Result(acc *Held[T]) T { return acc.Value }

func (h *holder[T]) Add(acc *Held[T], values []T) {
	switch {
	case len(values) == 0:
	case !h.keepsFirst:
		*acc = Held[T]{values[len(values)-1], true}
	case !acc.Set:
		*acc = Held[T]{values[0], true}
	}
}

func (h *holder[T]) Merge(acc, later *Held[T]) {
	if later.Set && (!h.keepsFirst || !acc.Set) {
		*acc = *later
	}
}
