package batch_test

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch"
	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/internal/testkit/bubble"
	"github.com/sash/sash/window"
)

func TestShardWithoutTrafficGivesBackTheMemoryOfASpike(t *testing.T) {
	if testkit.Race {
		t.Skip("slow under the race detector")
	}
	for name, kind := range map[string]batch.Time{"processing time": {}, "event time": batch.EventTime(0)} {
		for _, spec := range []string{"10s", "30s/10s", "session:10s"} {
			t.Run(name+" "+spec, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { spikePasses(t, spec, kind) })
			})
		}
	}
}

func spikePasses(t *testing.T, spec string, kind batch.Time) {
	options := batch.Options{Time: kind, Shards: 2}
	p, err := batch.New(mustParse(t, spec), aggregate.Sum[int64](), discard[int, int64], options)
	require.NoError(t, err)
	keys, values, times := make([]int, 1000), make([]int64, 1000), make([]window.Time, 1000)
	send := func(second, first, n int) {
		bubble.SleepUntil(second)
		for i := range n {
			keys[i], times[i] = first+i, bubble.At(second)
		}
		if kind == (batch.Time{}) {
			_, err = p.SendBatch(t.Context(), keys[:n], values[:n])
		} else {
			_, err = p.SendBatchAt(t.Context(), keys[:n], times[:n], values[:n])
		}
		require.NoError(t, err)
		synctest.Wait()
	}
	send(0, 0, len(keys))
	before := testkit.LiveHeap()
	for first := 0; first < 150_000; first += len(keys) {
		send(1, first, len(keys))
	}
	peak := testkit.LiveHeap() - before
	for second := 2; second < 300; second += 2 {
		send(second, 0, 1)
	}
	after := testkit.LiveHeap() - before
	require.NoError(t, p.Close(t.Context()))
	require.Less(t, after, peak/4)
}
