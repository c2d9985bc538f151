package batch_test

import (
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch"
	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/internal/testkit/bubble"
	"github.com/sash/sash/window"
)

func TestSuspendedWindowFiresByTheClockAfterARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		before := newRig(t, "10s", batch.Options{Shards: 2})
		before.send("a", 3, "x")
		bubble.SleepUntil(4)
		snapshot, err := before.Suspend(t.Context(), nil)
		require.NoError(t, err)
		require.ErrorIs(t, before.TrySend("a", "y"), batch.ErrClosed)
		bubble.SleepUntil(6)
		after := newRig(t, "10s", batch.Options{Shards: 3})
		require.NoError(t, after.Restore(snapshot))
		bubble.SleepUntil(10)
		before.expect()
		after.expect("a[0,10)x")
	})
}

func TestStoredSnapshotOpens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		options := batch.Options{Time: recorded(0), Shards: 2, Feeds: []string{"f"}}
		snapshot := testkit.Sample(t, "pipeline-1.snapshot", func() []byte {
			r := newRig(t, "10s", options)
			_, err := r.feed("f").SendBatchAt(t.Context(), []string{"a", "a"}, []window.Time{bubble.At(2), bubble.At(12)}, []string{"x", "y"})
			require.NoError(t, err)
			data, err := r.AppendSnapshot(t.Context(), nil)
			require.NoError(t, err)
			return data
		})
		require.ErrorIs(t, newRig(t, "10s", batch.Options{}).Restore(snapshot), window.ErrSnapshotMismatch)

		options.Shards = 3
		r := newRig(t, "10s", options)
		require.NoError(t, r.Restore(snapshot))
		_, err := r.feed("f").SendBatchAt(t.Context(), []string{"a", "a"}, []window.Time{bubble.At(5), bubble.At(20)}, []string{"late", "z"})
		require.NoError(t, err)
		r.expect("a[10,20)y")
		require.EqualValues(t, 1, r.Stats().Late)
		require.ErrorContains(t, r.Restore(snapshot), "has been sent events")
	})
}

func TestSuspendThatCannotStoreLosesNothing(t *testing.T) {
	ctx := t.Context()
	p, err := batch.New(mustParse(t, "5"), aggregate.Count[int](), discard[*int, int64], batch.Options{})
	require.NoError(t, err)
	_, err = p.Suspend(ctx, nil)
	require.ErrorContains(t, err, "key *int cannot be stored")
	require.NoError(t, p.Send(ctx, new(int), 1))
	require.NoError(t, p.Close(ctx))
	require.EqualValues(t, 1, p.Stats().Delivered)
}

func TestSnapshotLeavesNoBufferBehind(t *testing.T) {
	const keys, valueSize = 64, 64 << 10
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "10", batch.Options{Shards: 2})
		for key := range keys {
			require.NoError(t, r.Send(t.Context(), strconv.Itoa(key), strings.Repeat("x", valueSize)))
		}
		require.NoError(t, r.Flush(t.Context()))
		before := testkit.LiveHeap()

		snapshot, err := r.AppendSnapshot(t.Context(), nil)
		require.NoError(t, err)
		require.Greater(t, len(snapshot), keys*valueSize)
		synctest.Wait()
		require.Less(t, testkit.LiveHeap()-before, int64(keys*valueSize/8))
	})
}
