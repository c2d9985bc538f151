package batch_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sash/sash/batch"
	"github.com/sash/sash/internal/testkit/bubble"
)

func (r *rig) sendBy(feed, key string, seconds int, value string) {
	r.t.Helper()
	require.NoError(r.t, r.feed(feed).SendAt(r.t.Context(), key, bubble.At(seconds), value))
}

func TestFeedThatReturnsAfterAllWereIdleTurnsIdleAgain(t *testing.T) {
	for i := range 20 { // so that the keys are on different shards in some
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, "batch:2/10s", batch.Options{Time: recorded(0), Shards: 4, Feeds: []string{"slow", "fast"}, FeedIdleTimeout: 5 * time.Second})
			r.sendBy("slow", "a", 1, "x")
			bubble.SleepUntil(60)
			// These fill their windows, so their shard has nothing to wait for.
			key := fmt.Sprint("b", i)
			r.sendBy("slow", key, 2, "p")
			r.sendBy("slow", key, 2, "q")
			r.sendBy("fast", key, 50, "r")
			r.sendBy("fast", key, 50, "s")
			bubble.SleepUntil(64)
			r.expect(key+"[2,12)pq", key+"[50,60)rs")
			bubble.SleepUntil(65)
			r.expect("a[1,11)x")
		})
	}
}

func TestFeedNamesAreNotKept(t *testing.T) {
	names := []string{"orders"}
	r := newRig(t, "10s", batch.Options{Time: recorded(0), Feeds: names})
	names[0] = "reused"
	_, err := r.Feed("refunds")
	require.ErrorContains(t, err, `["orders"]`)
}

func TestSnapshotHasNoFeedAheadOfItsEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		options := batch.Options{Time: recorded(0), Shards: 1, Feeds: []string{"f"}}
		first, second := newRig(t, "10s", options), newRig(t, "10s", options)
		first.before = func(context.Context, int) error { sleepOnly(1); return nil }
		first.sendBy("f", "a", 1, "x")
		first.sendBy("f", "a", 11, "y")
		go func() {
			snapshot, err := first.AppendSnapshot(t.Context(), nil)
			assert.NoError(t, err)
			assert.NoError(t, second.Restore(snapshot))
		}()
		synctest.Wait()
		for _, r := range []*rig{first, second} { // the second is sent what the snapshot lacks
			r.sendBy("f", "a", 12, "z")
			r.sendBy("f", "a", 50, "-")
			bubble.SleepUntil(1)
		}
		second.expect("a[10,20)yz")
	})
}
