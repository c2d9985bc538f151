package window_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/window"
)

const unusable = "window: unusable since its aggregator panicked"

// positiveSum panics on a value below zero.
func positiveSum() aggregate.Mergeable[int, int, int] {
	add := func(acc *int, v int) {
		if v < 0 {
			panic("negative")
		}
		*acc += v
	}
	return aggregate.MergeFunc(add, func(acc, later *int) { *acc += *later }, func(acc *int) int { return *acc })
}

func TestKeyedRefusesCallsAfterItsAggregatorPanicked(t *testing.T) {
	for _, spec := range []string{"3", "4/1", "5/2", "10s", "10s/1s", "session:1s", "batch:3/10s"} {
		for before := range 7 {
			results := 0
			w, err := window.NewKeyed(mustParse(t, spec), positiveSum(), func(window.Result[int, int]) { results++ })
			require.NoError(t, err)
			for range before {
				require.NoError(t, w.Add(0, 0, 1))
			}
			require.PanicsWithValue(t, "negative", func() {
				if before%2 == 0 {
					_ = w.Add(0, 0, -1)
				} else {
					_ = w.AddBatch([]int{0, 1}, []window.Time{0}, []int{-1, 1})
				}
			})

			results = 0
			require.EqualError(t, w.Add(0, 0, 1), unusable)
			require.EqualError(t, w.AddBatch([]int{0}, []window.Time{0}, []int{1}), unusable)
			_, err = w.AppendSnapshot(nil)
			require.EqualError(t, err, unusable)
			_, ok := w.Current(0)
			require.False(t, ok)
			require.False(t, w.Delete(0))
			w.Advance(at(100))
			w.Close()
			require.Zero(t, results, spec)
		}
	}
}

func TestCountRefusesCallsAfterItsAggregatorPanicked(t *testing.T) {
	w, err := window.NewCount(window.SlidingCount(4, 1), positiveSum())
	require.NoError(t, err)
	w.AddBatch(nil, []int{1, 2, 3, 4})
	require.PanicsWithValue(t, "negative", func() { w.Add(-1) })

	require.PanicsWithError(t, unusable, func() { w.Add(1) })
	require.PanicsWithError(t, unusable, func() { w.AddBatch(nil, []int{1}) })
	_, err = w.AppendSnapshot(nil)
	require.EqualError(t, err, unusable)
	_, ok := w.Close()
	require.False(t, ok)
}

func TestPanicInEmitLeavesKeyedUsable(t *testing.T) {
	var sums []int
	w, err := window.NewKeyed(mustParse(t, "1s"), positiveSum(), func(r window.Result[int, int]) {
		sums = append(sums, r.Value)
		if len(sums) == 1 {
			panic("emit")
		}
	})
	require.NoError(t, err)
	const keys = 600 // more than are delivered at once
	for key := range keys {
		require.NoError(t, w.Add(key, 0, 1))
	}
	require.PanicsWithValue(t, "emit", func() { w.Advance(at(1)) })
	require.NoError(t, w.Add(0, at(1), 2))
	w.Close()
	require.Len(t, sums, keys+1)
}
