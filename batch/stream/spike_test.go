package stream_test

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch/stream"
	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/internal/testkit/bubble"
)

func TestTopologyGivesBackTheMemoryOfASpike(t *testing.T) {
	if testkit.Race {
		t.Skip("slow under the race detector")
	}
	for _, text := range []string{"10s", "30s/10s", "session:10s"} {
		synctest.Test(t, func(t *testing.T) {
			keys, done := make(chan int, 1000), make(chan error)
			byKey := stream.KeyBy(stream.FromChan(keys), func(key int) int { return key })
			counts := stream.Window(byKey, spec(text), aggregate.Count[int]())
			go func() { done <- counts.Run(t.Context()) }()
			bubble.SleepUntil(1)
			before := testkit.LiveHeap()
			for key := range 150_000 {
				keys <- key
			}
			synctest.Wait()
			peak := testkit.LiveHeap() - before
			for second := 2; second < 300; second += 2 {
				bubble.SleepUntil(second)
				keys <- 0
			}
			synctest.Wait()
			after := testkit.LiveHeap() - before
			close(keys)
			require.NoError(t, <-done)
			require.Less(t, after, peak/4, text)
		})
	}
}
