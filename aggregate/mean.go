package aggregate

import (
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/pane"
)

// Count is the number of values.
func Count[T any]() Mergeable[T, int64, int64] { return &count[T]{"count"} }

type count[T any] struct{ named }

func (*count[T]) Init(acc *int64)            { *acc = 0 }
func (*count[T]) Add(acc *int64, values []T) { *acc += int64(len(values)) }
func (*count[T]) Merge(acc, later *int64)    { *acc += *later }
func (*count[T]) Result(acc *int64) int64    { return *acc }

func (*count[T]) Traits() fold.Traits            { return fold.Traits{Retracts: true} }
func (*count[T]) Retract(acc *int64, values []T) { *acc -= int64(len(values)) }

func (*count[T]) Scatter(accs []*int64, _ []T) {
	for _, acc := range accs {
		*acc++
	}
}

func (*count[T]) Lane(shape pane.Shape) pane.Lane[T, int64] { return pane.NewPositions[T](shape) }

// Mean is the arithmetic mean. It adds values as float64, so integers cannot overflow.
func Mean[T Number]() Mergeable[T, Total, float64] {
	return &mean[T]{newFolder[T, float64, kernel.Sum](), "mean"}
}

// Total is the accumulator of [Mean].
type Total struct {
	Count int64
	Sum   float64
}

type mean[T Number] struct {
	folder[T, float64, kernel.Sum]
	named
}

func (*mean[T]) Init(acc *Total) { *acc = Total{} }

func (m *mean[T]) Add(acc *Total, values []T) {
	*acc = Total{acc.Count + int64(len(values)), m.fold(acc.Sum, values)}
}

func (*mean[T]) Merge(acc, later *Total) { *acc = Total{acc.Count + later.Count, acc.Sum + later.Sum} }

func (*mean[T]) Result(acc *Total) float64 { return acc.Sum / float64(acc.Count) }

func (*mean[T]) Scatter(accs []*Total, values []T) {
	values = values[:len(accs)]
	for i, acc := range accs {
		*acc = Total{acc.Count + 1, acc.Sum + float64(values[i])}
	}
}

func (*mean[T]) Lane(shape pane.Shape) pane.Lane[T, float64] {
	return pane.NewLane[T, float64, float64, kernel.Sum](shape, true)
}
