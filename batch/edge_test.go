package batch_test

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch"
	"github.com/sash/sash/internal/testkit/bubble"
	"github.com/sash/sash/window"
)

func TestDeliveredValuesCanBeCollected(t *testing.T) {
	for _, n := range []int{3, 30} { // as single events, and as a batch
		ctx := t.Context()
		p, err := batch.New(mustParse(t, "3"), aggregate.Collect[*[64]byte](), discard[int, []*[64]byte], batch.Options{Shards: 1})
		require.NoError(t, err)
		values, sent := make([]*[64]byte, n), make([]weak.Pointer[[64]byte], n)
		for i := range values {
			values[i] = new([64]byte)
			sent[i] = weak.Make(values[i])
		}
		_, err = p.SendBatch(ctx, make([]int, n), values)
		require.NoError(t, errors.Join(err, p.Flush(ctx)))
		clear(values)
		runtime.GC()
		for _, v := range sent {
			assert.Nil(t, v.Value())
		}
		require.NoError(t, p.Close(ctx))
	}
}

func TestRoomForSeveralWakesEveryWaitingSender(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, proceed := newRig(t, "1", batch.Options{Shards: 1, QueueSize: 3}), make(chan struct{})
		defer close(proceed)
		r.before = func(context.Context, int) error { <-proceed; return nil }
		for range 1 + 3 + 3 { // in the sink, in the queue, and waiting
			go func() { assert.NoError(t, r.Send(t.Context(), "a", "")) }()
			synctest.Wait()
		}
		proceed <- struct{}{}
		synctest.Wait()
		require.EqualValues(t, 7, r.Stats().Accepted)
	})
}

func TestBatchThatReachesAWindowsEndClosesItThere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "10s", batch.Options{Time: recorded(0)})
		r.sendAt("a", 1, "x")
		_, err := r.SendBatchAt(t.Context(), repeat("a", 10), append([]window.Time{bubble.At(10)}, repeat(bubble.At(9), 9)...), repeat("-", 10))
		require.NoError(t, err)
		r.expect("a[0,10)x")
	})
}

func TestStampAtTheToleranceStillMovesTheWatermark(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "10s", batch.Options{Time: batch.EventTime(0).WithTolerance(time.Minute)})
		require.NoError(t, r.TrySendAt("a", bubble.At(60)+1, ""))
		require.Less(t, r.Stats().Watermark, bubble.At(0))
		r.sendAt("a", 60, "")
		require.Equal(t, bubble.At(0), r.Stats().Watermark)
	})
}

func TestWallClockOneSecondAheadIsNotFollowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "10s", batch.Options{})
		r.wallSkew.Store(int64(time.Second))
		r.send("a", 9, "x")
		bubble.SleepUntil(10)
		r.expect("a[0,10)x")
	})
}
