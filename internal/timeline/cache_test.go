package timeline_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/window"
)

// Current caches folds of panes that are still open to events.
func TestCachesFollowEventsBetweenReads(t *testing.T) {
	type tally struct {
		N       int64
		Pointer *int // which keeps the panes in a tree
	}
	count := aggregate.MergeFunc(
		func(acc *tally, _ int) { acc.N++ },
		func(acc, later *tally) { acc.N += later.N },
		func(acc *tally) int64 { return acc.N },
	)
	const size, slide = 1005, 10
	random, times := rand.New(rand.NewPCG(1, 2)), []window.Time{}
	check := func(r window.Result[struct{}, int64]) {
		var want int64
		for _, at := range times[max(0, len(times)-2*size):] {
			if r.Start <= at && at < r.End {
				want++
			}
		}
		require.Equal(t, want, r.Value)
	}
	w, err := window.NewDuration(window.SlidingDuration(size, slide), count, check)
	require.NoError(t, err)
	for now := range window.Time(5000) {
		times = append(times, now+window.Time(random.IntN(3*slide)))
		require.NoError(t, w.Add(times[now], 0))
		if r, ok := w.Current(); ok {
			check(r)
		}
		w.Advance(now)
	}
	require.Greater(t, w.Stats().Results, uint64(400))
}
