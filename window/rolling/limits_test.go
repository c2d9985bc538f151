package rolling_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/window"
	"github.com/sash/sash/window/rolling"
)

func TestMostBucketsCostLittleWhileEmpty(t *testing.T) {
	spec := lastSeconds(rolling.MaxBuckets)
	testkit.Budget(t, 256*rolling.MaxBuckets, func() {
		h := must(rolling.NewHistogram[int](spec))
		for _, s := range []time.Duration{0, 1, rolling.MaxBuckets} {
			require.NoError(t, h.AddAt(second(0).Add(s*time.Second), 5))
		}
		require.EqualValues(t, 2, data(h.PercentilesAt(second(0))).Count)
	})
}

func TestMostCallsCostEightBytesEach(t *testing.T) {
	testkit.Budget(t, 8*rolling.MaxCalls+1<<20, func() {
		r := must(rolling.NewRatio(window.SlidingCount(rolling.MaxCalls, 1)))
		r.Add(true)
		r.Reset()
		r.Add(false)
		require.Equal(t, &rolling.Outcomes{Calls: 1}, data(r.Outcomes()))
	})
}

func TestSumThatWrapsComesBack(t *testing.T) {
	c := must(rolling.NewCounter(lastSeconds(3)))
	for _, n := range []int64{1, math.MaxInt64, 1, math.MinInt64, math.MinInt64, math.MaxInt64, 7} {
		require.NoError(t, c.AddAt(second(0), n))
	}
	require.Equal(t, new(int64(7)), data(c.SumAt(second(0))))
}
