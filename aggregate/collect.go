package aggregate

import (
	"slices"

	"github.com/sash/sash/internal/fold"
)

// Collect is the values themselves, in order, in a new slice.
//
// It has no Merge, and nor has [Concat]: an accumulator is as large as its
// events, so a sliding window does better to keep each event once.
func Collect[T any]() Aggregator[T, []T, []T] { return holdingValues(&collect[T]{"collect"}) }

type collect[T any] struct{ named }

func (*collect[T]) Init(acc *[]T) {
	clear(*acc)
	*acc = (*acc)[:0]
}

func (*collect[T]) Add(acc *[]T, values []T) { *acc = append(*acc, values...) }
func (*collect[T]) Result(acc *[]T) []T      { return slices.Clone(*acc) }

// Concat joins strings, in order.
func Concat() Aggregator[string, []byte, string] { return holdingValues(&concat{"concat"}) }

type concat struct{ named }

func (*concat) Init(acc *[]byte) { *acc = (*acc)[:0] }

func (*concat) Add(acc *[]byte, values []string) {
	for _, v := range values {
		*acc = append(*acc, v...)
	}
}

func (*concat) Result(acc *[]byte) string { return string(*acc) }

// holdingValues tells the windows that agg's accumulator is as large as its values. Time
// windows then store the values themselves, whose type may be the one that can be stored.
func holdingValues[In, Acc, Out any](agg Aggregator[In, Acc, Out]) Aggregator[In, Acc, Out] {
	untyped, err := fold.Of[In, Acc, Out](agg)
	untyped.NewOps().HoldsValues = true // every call returns these same operations
	return newMaybeMergeable[In, Acc, Out](untyped, err)
}
