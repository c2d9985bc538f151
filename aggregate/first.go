package aggregate

// First is the value that arrived first. To go by timestamp, use [Earliest].
func First[T any]() Mergeable[T, Held[T], T] { return &first[T]{holder[T]{"first"}} }

// Last is the value that arrived last. To go by timestamp, use [Latest].
func Last[T any]() Mergeable[T, Held[T], T] { return &last[T]{holder[T]{"last"}} }

// Held is the accumulator of [First] and [Last].
type Held[T any] struct {
	Value T
	Set   bool
}

type holder[T any] struct{ named }

func (*holder[T]) Init(acc *Held[T])     { *acc = Held[T]{} }
func (*holder[T]) Result(acc *Held[T]) T { return acc.Value }

type first[T any] struct{ holder[T] }

func (*first[T]) Add(acc *Held[T], values []T) {
	if !acc.Set && len(values) > 0 {
		*acc = Held[T]{values[0], true}
	}
}

func (*first[T]) Merge(acc, later *Held[T]) {
	if !acc.Set {
		*acc = *later
	}
}

func (*first[T]) Scatter(accs []*Held[T], values []T) {
	for i, acc := range accs {
		if !acc.Set {
			*acc = Held[T]{values[i], true}
		}
	}
}

type last[T any] struct{ holder[T] }

func (*last[T]) Add(acc *Held[T], values []T) {
	if len(values) > 0 {
		*acc = Held[T]{values[len(values)-1], true}
	}
}

func (*last[T]) Merge(acc, later *Held[T]) {
	if later.Set {
		*acc = *later
	}
}

func (*last[T]) Scatter(accs []*Held[T], values []T) {
	for i, acc := range accs {
		*acc = Held[T]{values[i], true}
	}
}
