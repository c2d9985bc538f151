package aggregate

import (
	"slices"

	"github.com/sash/sash/internal/fold"
)

// Collect is the values themselves, in order, in a new slice.
//
// It has no Merge, and nor has [Concat]: a partial result is as large as its
// events, so a sliding window does better to keep each event once.
func Collect[T any]() Aggregator[T, []T, []T] { return &collect[T]{"collect"} }

type collect[T any] struct{ named }

func (*collect[T]) Traits() fold.Traits { return fold.Traits{Verbatim: true} }

func (*collect[T]) Init(acc *[]T) {
	clear(*acc)
	*acc = (*acc)[:0]
}

func (*collect[T]) Add(acc *[]T, values []T) { *acc = append(*acc, values...) }
func (*collect[T]) Result(acc *[]T) []T      { return slices.Clone(*acc) }

// Concat joins strings, in order.
func Concat() Aggregator[string, []byte, string] { return &concat{"concat"} }

type concat struct{ named }

func (*concat) Traits() fold.Traits { return fold.Traits{Verbatim: true} }
func (*concat) Init(acc *[]byte)    { *acc = (*acc)[:0] }

func (*concat) Add(acc *[]byte, values []string) {
	for _, v := range values {
		*acc = append(*acc, v...)
	}
}

func (*concat) Result(acc *[]byte) string { return string(*acc) }
