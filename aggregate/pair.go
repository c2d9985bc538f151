package aggregate

import (
	"fmt"

	"github.com/sash/sash/internal/fold"
)

// Both is the result of [Pair], and its accumulator.
type Both[A, B any] struct {
	First  A
	Second B
}

// Pair computes two aggregates of the same values. Pairs nest, for more. It has
// Merge if both do, and a sliding window then slides over each as it would alone.
func Pair[In, AccA, OutA, AccB, OutB any](
	first Aggregator[In, AccA, OutA], second Aggregator[In, AccB, OutB],
) Aggregator[In, Both[AccA, AccB], Both[OutA, OutB]] {
	a, errA := fold.Of[In, AccA, OutA](first)
	b, errB := fold.Of[In, AccB, OutB](second)
	types := fold.TypesOf[In, Both[AccA, AccB], Both[OutA, OutB]]()
	return newMaybeMergeable[In, Both[AccA, AccB], Both[OutA, OutB]](pair(types, a, b, errA, errB))
}

// pair is the part of Pair that has no type parameter.
func pair(types fold.Types, first, second fold.Aggregator, firstErr, secondErr error) (fold.Aggregator, error) {
	if firstErr != nil {
		return fold.Aggregator{}, fmt.Errorf("aggregate.Pair: first: %w", firstErr)
	}
	if secondErr != nil {
		return fold.Aggregator{}, fmt.Errorf("aggregate.Pair: second: %w", secondErr)
	}
	newOps := func() *fold.Ops { return fold.Pair(types, first.NewOps(), second.NewOps()) }
	return fold.Aggregator{Name: "pair(" + first.Name + "," + second.Name + ")", NewOps: newOps}, nil
}
