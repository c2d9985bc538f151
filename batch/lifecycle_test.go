package batch_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch"
	"github.com/sash/sash/internal/testkit/bubble"
	"github.com/sash/sash/window"
)

func TestCloseEmitsWhatWasJustSent(t *testing.T) {
	for range 100 {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, "10s", batch.Options{})
			require.NoError(t, errors.Join(r.TrySend("a", "x"), r.TrySend("a", "y"), r.Close(t.Context()), r.Close(t.Context())))
			r.expect("a[0,10)xy partial")
		})
	}
}

func TestCloseDrainsBehindASlowSink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "1", batch.Options{})
		r.before = func(context.Context, int) error { time.Sleep(time.Second); return nil }
		for range 50 {
			r.send("a", 0, "x")
		}
		require.NoError(t, r.Close(t.Context()))
		require.Len(t, r.lines, 50)
		require.ErrorIs(t, r.Send(t.Context(), "a", "x"), batch.ErrClosed)
		n, err := r.SendBatch(t.Context(), repeat("a", 20), repeat("x", 20))
		require.ErrorIs(t, err, batch.ErrClosed)
		require.Zero(t, n)
		require.ErrorIs(t, r.Flush(t.Context()), batch.ErrClosed)
		require.EqualValues(t, 21, r.Stats().Refused)
	})
}

// stuck returns a rig whose one shard is in the sink until release is called.
func stuck(t *testing.T, queueSize int) (r *rig, release func()) {
	r, gate := newRig(t, "1", batch.Options{Shards: 1, QueueSize: queueSize}), make(chan struct{})
	r.before = func(context.Context, int) error { <-gate; return nil }
	r.send("a", 0, "x")
	synctest.Wait()
	return r, func() { close(gate) }
}

func within(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

func TestSlowSinkPushesBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, release := stuck(t, 10)
		for range 10 {
			require.NoError(t, r.TrySend("a", "x"))
		}
		require.ErrorIs(t, r.TrySend("a", "x"), batch.ErrFull)
		require.ErrorIs(t, r.Send(within(t, time.Second), "a", "x"), context.DeadlineExceeded)
		n, err := r.SendBatch(within(t, time.Second), repeat("a", 100), repeat("y", 100))
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.Equal(t, 20, n)
		require.ErrorIs(t, r.Flush(within(t, time.Second)), context.DeadlineExceeded)

		time.AfterFunc(time.Second, release)
		require.NoError(t, r.Send(t.Context(), "a", "z"))
		require.NoError(t, r.Flush(t.Context()))
		require.Equal(t, "a[31,32)z", r.lines[31])
		require.EqualValues(t, 82, r.Stats().Refused)
	})
}

func TestCloseHonoursItsContextWhenTheSinkIsStuck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, release := stuck(t, 10)
		r.send("a", 0, "y")
		r.send("a", 0, "z")
		err := r.Close(within(t, time.Second))
		require.Equal(t, &batch.DropError{Cause: context.DeadlineExceeded, Events: 2, Results: 1, Keys: 1}, err)
		release()
		synctest.Wait()
		require.EqualValues(t, 2, r.Stats().Dropped)
		requireBalanced(t, r.Stats())
	})
}

func TestFailedSinkLosesNoResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, failure := newRig(t, "2", batch.Options{}), errors.New("database is down")
		r.before = func(_ context.Context, call int) error {
			if time.Sleep(time.Second); call > 1 {
				return failure
			}
			return nil
		}
		for _, v := range "1234567" {
			r.send("a", 0, string(v))
		}
		require.ErrorIs(t, r.Flush(t.Context()), failure)
		require.ErrorIs(t, r.TrySend("a", "8"), failure)
		failed, ok := errors.AsType[*batch.SinkError[string, string]](r.Close(t.Context()))
		require.True(t, ok)
		require.ErrorIs(t, failed, failure)
		r.expect("a[0,2)12")
		require.Equal(t, []string{"a[2,4)34", "a[4,6)56", "a[6,7)7 partial"}, r.format(failed.Undelivered))
		require.Equal(t, 2, r.calls)
		require.EqualValues(t, 3, r.Stats().Undelivered)
	})
}

func TestPanicComesBackFromEveryLaterCall(t *testing.T) {
	for want, die := range map[string]func(){"panic: boom": func() { panic("boom") }, "Goexit": runtime.Goexit} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, "1", batch.Options{Time: batch.Manual(), Shards: 3})
			r.before = func(context.Context, int) error { die(); return nil }
			r.sendAt("a", 0, "x")
			synctest.Wait()
			_, batchErr := r.SendBatchAt(t.Context(), repeat("a", 20), repeat(bubble.At(0), 20), repeat("", 20))
			_, snapshotErr := r.AppendSnapshot(t.Context(), nil)
			for _, err := range []error{r.TrySendAt("b", 0, ""), batchErr, snapshotErr, r.Advance(0), r.Flush(t.Context()), r.Close(t.Context())} {
				died, ok := errors.AsType[*batch.PanicError](err)
				require.True(t, ok, err)
				require.ErrorContains(t, err, want)
				require.Contains(t, string(died.Stack), "TestPanicComesBack")
			}
			requireBalanced(t, r.Stats())
		})
	}
}

func TestSinkThatCallsItsPipelineDoesNotHang(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, background := newRig(t, "1", batch.Options{Shards: 1, QueueSize: 1}), context.Background()
		r.before = func(_ context.Context, call int) error {
			if call == 1 {
				assert.NoError(t, r.Send(background, "a", "y"))
				_, batchErr := r.SendBatch(background, repeat("b", 20), repeat("", 20))
				_, suspendErr := r.Suspend(background, nil)
				for _, err := range []error{r.Send(background, "a", "z"), batchErr, suspendErr, r.Flush(background), r.Close(background)} {
					assert.ErrorIs(t, err, batch.ErrReentrant)
				}
			}
			return nil
		}
		r.send("a", 0, "x")
		r.expect("a[0,1)x", "a[1,2)y", "b[0,1)", "b[1,2)")
	})
}

func discard[K comparable, Out any](context.Context, []window.Result[K, Out]) error { return nil }

func TestBadOptionsAreRefused(t *testing.T) {
	for want, options := range map[string]batch.Options{
		"Shards 257":                    {Shards: 257},
		"QueueSize -1":                  {QueueSize: -1},
		"number of Feeds 1025":          {Time: batch.EventTime(0), Feeds: make([]string, batch.MaxFeeds+1)},
		"with Shards 256 needs":         {Shards: batch.MaxShards, QueueSize: batch.MaxQueueSize},
		"lag -1s":                       {Time: batch.EventTime(-time.Second)},
		"tolerance -1s":                 {Time: batch.EventTime(0).WithTolerance(-time.Second)},
		"need EventTime, not manual":    {Time: batch.Manual().Recorded()},
		`Feeds ["a"] need EventTime`:    {Feeds: []string{"a"}},
		`Feeds has "a" twice`:           {Time: batch.EventTime(0), Feeds: []string{"a", "a"}},
		"FeedIdleTimeout 1s needs":      {FeedIdleTimeout: time.Second},
		"IdleTimeout 1s needs a count ": {IdleTimeout: time.Second},
	} {
		_, err := batch.New(mustParse(t, "1s"), aggregate.Count[int](), discard[int, int64], options)
		require.ErrorContains(t, err, want)
	}
}

func TestBadSendsAreRefusedAndCounted(t *testing.T) {
	ctx := t.Context()
	live, feeds := newRig(t, "1s", batch.Options{}), newRig(t, "1s", batch.Options{Time: recorded(0), Feeds: []string{"f"}})
	_, noFeed := feeds.Feed("g")
	_, lengths := live.SendBatch(ctx, repeat("a", 2), nil)
	for want, err := range map[string]error{
		"use Send, TrySend or SendBatch": live.SendAt(ctx, "a", 0, ""),
		"only the clock advances":        live.Advance(0),
		"got 0 values for 2 keys":        lengths,
		"use SendAt":                     feeds.Send(ctx, "a", ""),
		"go through Pipeline.Feed":       feeds.SendAt(ctx, "a", 0, ""),
		"out of range":                   feeds.feed("f").SendAt(ctx, "a", math.MaxInt64, ""),
		`feed "g" is not among`:          noFeed,
	} {
		require.ErrorContains(t, err, want)
	}
	require.EqualValues(t, 3, live.Stats().Refused)

	p, err := batch.New(mustParse(t, "1s"), aggregate.Count[int](), discard[float64, int64], batch.Options{Time: batch.Manual()})
	require.NoError(t, err)
	keys, times := make([]float64, 50), make([]window.Time, 50)
	keys[40], times[45] = math.NaN(), math.MinInt64
	for _, want := range []string{"event 40: key NaN", "event 45: window: time"} {
		n, err := p.SendBatchAt(ctx, keys, times, make([]int, 50))
		require.ErrorContains(t, err, want)
		require.Equal(t, 40+5*strings.Count(want, "45"), n)
		keys[40] = 0
	}
	require.NoError(t, p.Close(ctx))
	require.EqualValues(t, 85, p.Stats().Aggregated)
	requireBalanced(t, p.Stats())
}
