package rolling

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/window"
)

func TestTicketsPassThirtyTwoBits(t *testing.T) {
	for _, start := range []int64{math.MaxInt32 - 5, math.MaxUint32 - 5} {
		l, err := newLastCalls(newConfig(window.SlidingCount(7, 1)))
		require.NoError(t, err)
		l.tickets.Store(start)
		for i := range 12 {
			l.add(i%2 == 0)
		}
		require.Equal(t, countSum{count: 7, sum: 3}, l.read())
	}
}
