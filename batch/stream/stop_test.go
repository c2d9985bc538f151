package stream_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/batch/store"
	"github.com/sash/sash/batch/stream"
	"github.com/sash/sash/internal/testkit/bubble"
)

var errCause = errors.New("the cause")

type sourceFunc[T any] func(ctx context.Context, dst []T) ([]T, error)

func (f sourceFunc[T]) Next(ctx context.Context, dst []T) ([]T, error) { return f(ctx, dst) }

// failing gives its values together with err.
func failing(err error, values ...int) stream.Stream[int] {
	return stream.From(sourceFunc[int](func(_ context.Context, dst []int) ([]int, error) { return append(dst, values...), err }))
}

func endless() stream.Stream[int] { return stream.From(stream.Fixed(10, 1).Cycle()) }

func after(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

// gather is a sink that appends to all.
func gather[T any](all *[]T) func(context.Context, []T) error {
	return func(_ context.Context, values []T) error {
		*all = append(*all, values...)
		return nil
	}
}

type panickingStore struct{ store.Store }

func (panickingStore) Load(context.Context) ([]byte, store.Version, error) { panic(errCause) }

func TestRunEndsWithTheCause(t *testing.T) {
	ctx, boom := t.Context(), func(int) { panic(errCause) }
	cancelled, cancel := context.WithCancelCause(ctx)
	stopping, stop := context.WithCancel(ctx)
	for name, err := range map[string]error{
		"source":               stream.Merge(map[string]stream.Stream[int]{"a": endless(), "b": failing(errCause)}, 0).Run(ctx),
		"sink":                 endless().To(ctx, func(context.Context, []int) error { return errCause }),
		"context":              endless().Peek(func(int) { cancel(errCause) }).Run(cancelled),
		"panic in a reader":    endless().Peek(boom).Run(ctx),
		"panic in an iterator": stream.FromSeq(func(func(int) bool) { boom(0) }).Run(ctx),
		"panic in a driver":    stamped(endless(), stream.EventTime{}).Peek(boom).Run(ctx),
		"panic while stopping": endless().Peek(func(int) { stop(); boom(0) }).Run(stopping),
	} {
		require.ErrorIs(t, err, errCause, name)
	}
	require.ErrorAs(t, endless().Peek(func(int) { runtime.Goexit() }).Run(ctx), new(*stream.PanicError))
	require.NotPanics(t, func() { require.ErrorIs(t, endless().Run(ctx, stream.Options{Store: panickingStore{}}), errCause) })
}

func TestLoopOverAllMayBreakPanicOrExit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // which fails if a goroutine is left
		for _, err := range endless().All(t.Context()) {
			require.NoError(t, err)
			break
		}
		go func() {
			for _, err := range endless().All(t.Context()) {
				require.NoError(t, err)
				runtime.Goexit()
			}
		}()
		require.PanicsWithValue(t, "mine", func() {
			for _, err := range endless().All(t.Context()) {
				require.NoError(t, err)
				panic("mine")
			}
		})
	})
}

func TestValuesThatComeWithAnErrorCount(t *testing.T) {
	var got []string
	require.ErrorIs(t, lists("5")(failing(errCause, 1, 2)).To(t.Context(), gather(&got)), errCause)
	require.Equal(t, []string{"[1 2] partial"}, got)
}

func TestErrorThatWrapsEOFIsNotTheEnd(t *testing.T) {
	require.ErrorContains(t, failing(fmt.Errorf("connection lost: %w", io.EOF)).Run(t.Context()), "connection lost")
}

func TestProducerThatStopsWithTheContextLeavesWindowsOpen(t *testing.T) {
	for range 50 {
		for _, source := range []func(stop func()) stream.Stream[int]{
			func(stop func()) stream.Stream[int] {
				return stream.FromSeq(func(yield func(int) bool) { yield(1); stop() })
			},
			func(stop func()) stream.Stream[int] {
				in := make(chan int)
				go func() { in <- 1; stop(); close(in) }()
				return stream.FromChan(in)
			},
		} {
			ctx, cancel := context.WithCancel(t.Context())
			var got []string
			options := stream.Options{Store: new(store.Memory)}
			require.ErrorIs(t, lists("2")(source(cancel)).To(ctx, gather(&got), options), context.Canceled)
			require.Empty(t, got)
			require.Equal(t, []string{"[1 2]"}, collect(t, lists("2")(failing(io.EOF, 2)), options))
		}
	}
}

// Each value costs the sink 10 ms, so a source that ran far ahead would outlast the grace.
func TestAllThatWasReadReachesASlowSinkWithinTheGrace(t *testing.T) {
	for name, source := range map[string]func(ctx context.Context, read *atomic.Int64) stream.Stream[int]{
		"source": func(_ context.Context, read *atomic.Int64) stream.Stream[int] {
			return stream.From(stream.Fixed(10, 1).Cycle()).Peek(func(int) { read.Add(1) })
		},
		"iterator": func(_ context.Context, read *atomic.Int64) stream.Stream[int] {
			return stream.FromSeq(func(yield func(int) bool) {
				for more := true; more; more = yield(1) {
					read.Add(1)
				}
			})
		},
		"channel": func(_ context.Context, read *atomic.Int64) stream.Stream[int] {
			in := make(chan int, 5000)
			for range cap(in) {
				in <- 1
			}
			return stream.FromChan(in).Peek(func(int) { read.Add(1) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var read atomic.Int64
				ctx, delivered := after(t, 10*time.Second), 0
				err := source(ctx, &read).To(ctx, func(ctx context.Context, values []int) error {
					time.Sleep(time.Duration(len(values)) * 10 * time.Millisecond)
					delivered += len(values)
					return ctx.Err()
				})
				require.Equal(t, context.DeadlineExceeded, err)
				require.EqualValues(t, read.Load(), delivered)
			})
		})
	}
}

func TestStuckSinkIsNotACleanStop(t *testing.T) {
	for _, text := range []string{"1", "2"} { // stuck on a result, or on the partial one at the end
		synctest.Test(t, func(t *testing.T) {
			in := make(chan int, 1)
			in <- 1
			err := counted(stream.FromChan(in), text).ToChan(after(t, time.Second), make(chan string))
			require.ErrorIs(t, err, stream.ErrGraceExpired)
			require.NotErrorIs(t, err, context.DeadlineExceeded)
			require.Equal(t, 6*time.Second, time.Since(bubble.At(0).Time()))
		})
	}
}

func TestFailedLastCheckpointIsNotACleanStop(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := endless().Peek(func(int) { cancel() }).Run(ctx, stream.Options{Store: &crashingStore{fuse: &fuse{1}}, CheckpointEvery: time.Hour})
	require.ErrorIs(t, err, errCrash)
	require.NotErrorIs(t, err, context.Canceled)
}

func TestBlockedIteratorIsLeftBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got []string
		blocked := stream.FromSeq(func(yield func(int) bool) {
			yield(1)
			time.Sleep(time.Hour)
			require.False(t, yield(2))
		}).Peek(func(n int) { require.Equal(t, 1, n) })
		require.ErrorIs(t, lists("5")(blocked).To(after(t, time.Second), gather(&got)), stream.ErrGraceExpired)
		require.Equal(t, []string{"[1] partial"}, got)
		require.ErrorIs(t, blocked.To(t.Context(), func(context.Context, []int) error { return errCause }), errCause)
		require.Less(t, time.Since(bubble.At(0).Time()), 10*time.Second)
		time.Sleep(2 * time.Hour)
	})
}
