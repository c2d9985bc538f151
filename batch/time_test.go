package batch_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/batch"
	"github.com/sash/sash/internal/testkit/bubble"
	"github.com/sash/sash/window"
)

func TestWindowFiresWithNoFurtherInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "10s", batch.Options{})
		r.send("a", 3, "x")
		time.Sleep(7*time.Second - 1)
		r.expect()
		time.Sleep(time.Nanosecond)
		r.expect("a[0,10)x")
	})
}

func TestQueuedEventKeepsTheWindowThatItWasAcceptedIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "5s", batch.Options{Shards: 1})
		r.before = func(context.Context, int) error { sleepOnly(12); return nil }
		r.send("a", 1, "x")
		r.send("a", 8, "y")
		bubble.SleepUntil(9)
		_, err := r.SendBatch(t.Context(), repeat("a", 10), repeat("z", 10))
		require.NoError(t, err)
		r.send("a", 11, "-")
		bubble.SleepUntil(12)
		r.expect("a[0,5)x", "a[5,10)yzzzzzzzzzz")
	})
}

func sleepOnly(seconds int) { time.Sleep(time.Until(bubble.At(seconds).Time())) }

func repeat[T any](v T, n int) []T {
	s := make([]T, n)
	for i := range s {
		s[i] = v
	}
	return s
}

func TestWallClockSteppingBackChangesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "10s", batch.Options{})
		r.send("a", 3, "x")
		r.wallSkew.Store(int64(-time.Hour))
		r.send("a", 13, "y")
		r.expect("a[0,10)x")
		bubble.SleepUntil(20)
		r.expect("a[10,20)y")
	})
}

func TestTimeJumpsForwardAfterTheMachineSleeps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "10s", batch.Options{})
		r.send("a", 3, "x")
		bubble.SleepUntil(4)
		r.wallSkew.Store(int64(2 * time.Hour))
		r.send("a", 5, "y")
		r.expect("a[0,10)x")
		bubble.SleepUntil(10)
		r.expect("a[7200,7210)y")
	})
}

func TestWindowThatBeganBeforeThePipelineIsPartial(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bubble.SleepUntil(7)
		r := newRig(t, "10s", batch.Options{})
		r.send("a", 8, "x")
		r.send("a", 11, "y")
		bubble.SleepUntil(20)
		r.expect("a[0,10)x partial", "a[10,20)y")
	})
}

func TestSessionsAndIdleKeysEndByTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sessions, counts := newRig(t, "session:5s", batch.Options{}), newRig(t, "3", batch.Options{IdleTimeout: 5 * time.Second})
		for _, seconds := range []int{1, 4} {
			sessions.send("a", seconds, "x")
			counts.send("a", seconds, "x")
		}
		bubble.SleepUntil(8)
		sessions.expect()
		counts.expect()
		bubble.SleepUntil(9)
		sessions.expect("a[1,9)xx")
		counts.expect("a[0,2)xx partial")
		require.Zero(t, counts.Stats().Keys)
	})
}

func TestBatcherFiresByCountAndThenByTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "batch:2/10s", batch.Options{})
		r.send("a", 0, "p")
		r.send("a", 6, "q")
		r.expect("a[0,10)pq")
		r.send("a", 8, "r")
		bubble.SleepUntil(17)
		r.expect()
		bubble.SleepUntil(18)
		r.expect("a[8,18)r")
	})
}

func TestBatcherBehindABusySinkDeliversEachOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "batch:5/10s", batch.Options{})
		r.before = func(context.Context, int) error { sleepOnly(13); return nil }
		r.send("a", 0, "p")
		r.send("a", 11, "q")
		bubble.SleepUntil(60)
		r.expect("a[0,10)p", "a[11,21)q")
	})
}

func TestOneWatermarkServesAllShards(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for i := range 20 { // so that the keys are on different shards in some
			r := newRig(t, "10s", batch.Options{Time: recorded(0), Shards: 4})
			r.sendAt("b", 3, "x")
			r.expect()
			r.sendAt(fmt.Sprint("a", i), 11, "y")
			r.expect("b[0,10)x")
		}
	})
}

func TestLateEventGoesToTheHook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "10s", batch.Options{Time: recorded(0), Shards: 3})
		var late []window.Event[string, string]
		r.OnLate(func(e window.Event[string, string]) { late = append(late, e) })
		r.sendAt("a", 15, "1")
		r.sendAt("a", 4, "9")
		require.NoError(t, r.Flush(t.Context()))
		require.Equal(t, []window.Event[string, string]{{Key: "a", Time: bubble.At(4), Value: "9"}}, late)
		require.Equal(t, batch.Stats{Offered: 2, Accepted: 2, Aggregated: 1, Late: 1, Keys: 1, Watermark: bubble.At(15)}, r.Stats())
	})
}

func TestFarFutureStampIsKeptButMovesNothing(t *testing.T) {
	const year = 365 * 24 * 3600
	for _, copies := range []int{1, 20} { // as single events, and as a batch
		synctest.Test(t, func(t *testing.T) {
			bubble.SleepUntil(20)
			r := newRig(t, "10s", batch.Options{Time: batch.EventTime(0)})
			times := append(append([]window.Time{bubble.At(1)}, repeat(bubble.At(year), copies)...), bubble.At(2), bubble.At(11))
			_, err := r.SendBatchAt(t.Context(), repeat("a", len(times)), times, repeat("x", len(times)))
			require.NoError(t, err)
			r.expect("a[0,10)xx")
			require.EqualValues(t, copies, r.Stats().Future)
			require.EqualValues(t, copies+3, r.Stats().Aggregated)

			r.sendAt("b", 100, "near")
			require.Equal(t, bubble.At(20), r.Stats().Watermark)
		})
	}
}

func TestSilentFeedHoldsWindowsOnlyUntilItIsIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "10s", batch.Options{Time: recorded(0), Shards: 2, Feeds: []string{"busy", "silent"}, FeedIdleTimeout: 5 * time.Second})
		require.NoError(t, r.feed("busy").SendAt(t.Context(), "a", bubble.At(1), "x"))
		require.NoError(t, r.feed("busy").TrySendAt("b", bubble.At(12), "y"))
		time.Sleep(5*time.Second - 1)
		r.expect()
		time.Sleep(time.Nanosecond)
		r.expect("a[0,10)x")
	})
}

func TestFeedThatIsBehindIsNotLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "10s", batch.Options{Time: recorded(5), Feeds: []string{"ahead", "behind"}})
		for second := range 100 {
			_, err := r.feed("ahead").SendBatchAt(t.Context(), repeat("a", 10), repeat(bubble.At(second+30), 10), repeat("", 10))
			require.NoError(t, err)
			require.NoError(t, r.feed("behind").SendAt(t.Context(), "a", bubble.At(second), ""))
		}
		require.NoError(t, r.Flush(t.Context()))
		require.Zero(t, r.Stats().Late)
		require.Equal(t, bubble.At(94), r.Stats().Watermark)
	})
}

func TestFeedThatWaitsForRoomIsNotIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "batch:1/10s", batch.Options{Time: recorded(0), Shards: 1, QueueSize: 1, Feeds: []string{"slow", "fast"}, FeedIdleTimeout: time.Second})
		r.before = func(context.Context, int) error { sleepOnly(10); return nil }
		go func() {
			for range 4 {
				_ = r.feed("slow").SendAt(t.Context(), "a", bubble.At(1), "") // counted below
			}
		}()
		bubble.SleepUntil(5)
		require.NoError(t, sendTen(t, r.feed("fast"), "b", bubble.At(50), ""))
		bubble.SleepUntil(10)
		require.Equal(t, bubble.At(1), r.Stats().Watermark)
		require.EqualValues(t, 14, r.Stats().Accepted)
	})
}

type batchSender interface {
	SendBatchAt(ctx context.Context, keys []string, times []window.Time, values []string) (int, error)
}

// sendTen sends enough copies of an event for them to travel as a batch.
func sendTen(t *testing.T, to batchSender, key string, stamp window.Time, value string) error {
	_, err := to.SendBatchAt(t.Context(), repeat(key, 10), repeat(stamp, 10), repeat(value, 10))
	return err
}

func TestKeyCapHoldsAcrossShards(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, reported := newRig(t, "5", batch.Options{Shards: 4, MaxKeys: 3}), 0
		r.OnOverCap(func(window.Event[string, string]) { reported++ })
		for i := range 20 {
			r.send(fmt.Sprint(i), 0, "x")
		}
		require.NoError(t, r.Flush(t.Context()))
		require.Equal(t, 17, reported)
		require.Equal(t, 3, r.Stats().Keys)
		requireBalanced(t, r.Stats())
	})
}
