package batch_test

import (
	"context"
	"math/rand/v2"
	"runtime"
	"sync"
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

// While shards are behind, short sends share batches and sums share combiners.

// backlog is a pipeline of sums whose shards are stuck in the sink from second
// 100 until release. It keeps the later results.
type backlog struct {
	*batch.Pipeline[int, int64, int64]
	t       *testing.T
	release func()
	results []window.Result[int, int64]
}

const backlogKeys = 300

func newBacklog(t *testing.T, spec string, options batch.Options) *backlog {
	released := make(chan struct{})
	b := &backlog{t: t, release: sync.OnceFunc(func() { close(released) })}
	var err error
	b.Pipeline, err = batch.New(mustParse(t, spec), aggregate.Sum[int64](), func(_ context.Context, results []window.Result[int, int64]) error {
		<-released
		for _, r := range results {
			if r.Start > bubble.At(50) {
				b.results = append(b.results, r)
			}
		}
		return nil
	}, options)
	require.NoError(t, err)
	t.Cleanup(func() { b.release(); assert.NoError(t, b.Close(context.Background())) })
	for key := range backlogKeys {
		require.NoError(t, b.Send(t.Context(), key, 0))
		synctest.Wait()
	}
	bubble.SleepUntil(100)
	return b
}

// send gives so many events of value 1 to each key, in batches of a given length.
func (b *backlog) send(each, length int) {
	keys := make([]int, each*backlogKeys)
	for i := range keys {
		keys[i] = i % backlogKeys
	}
	for ; len(keys) > 0; keys = keys[length:] {
		_, err := b.SendBatch(within(b.t, time.Millisecond), keys[:length], repeat(int64(1), length))
		require.NoError(b.t, err)
	}
}

// expect checks every key's sums, by the second at which their windows end.
func (b *backlog) expect(want map[int]int64) {
	b.t.Helper()
	got := make([]map[int]int64, backlogKeys)
	for _, r := range b.results {
		if got[r.Key] == nil {
			got[r.Key] = map[int]int64{}
		}
		got[r.Key][int(r.End.Sub(bubble.At(0)).Seconds())] += r.Value
	}
	require.Equal(b.t, repeat(want, backlogKeys), got)
	requireBalanced(b.t, b.Stats())
}

func TestShortBatchesThatWaitTogetherKeepTheirOwnStamps(t *testing.T) {
	for spec, want := range map[string]map[int]int64{
		"10s":        {110: 3, 120: 4},
		"13s/10s":    {110: 3, 120: 6},
		"session:6s": {106: 1, 118: 6},
	} {
		synctest.Test(t, func(t *testing.T) {
			b := newBacklog(t, spec, batch.Options{Shards: 2})
			for i, second := range []int{100, 107, 112} {
				bubble.SleepUntil(second)
				b.send(1<<i, 10) // there are far fewer pooled batches than sends
			}
			b.release()
			require.NoError(t, b.Close(t.Context()))
			b.expect(want)
		})
	}
}

func TestShortBatchIsRefusedWholeIfOneShardIsFull(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBacklog(t, "session:1s", batch.Options{Shards: 3, QueueSize: 400})
		keys, accepted := make([]int, 100), 0
		for sent := 1; sent > 0; accepted += sent { // fills the shard of key 0
			sent, _ = b.SendBatch(within(t, time.Millisecond), keys, repeat(int64(1), 100))
		}
		for i := range keys {
			keys[i] = i
		}
		for range 3 {
			sent, err := b.SendBatch(within(t, time.Millisecond), keys, repeat(int64(1), 100))
			require.ErrorIs(t, err, context.DeadlineExceeded)
			require.Zero(t, sent)
		}
		b.release()
		require.NoError(t, b.Flush(t.Context()))
		b.send(1, 100)
		require.NoError(t, b.Close(t.Context()))
		require.EqualValues(t, 2*backlogKeys+accepted, b.Stats().Aggregated)
	})
}

func TestCombinedEventsCountInTheirOwnWindow(t *testing.T) {
	for name, then := range map[string]func(*backlog){
		"silence": func(b *backlog) { b.release(); bubble.SleepUntil(110) },
		"Close":   func(b *backlog) { b.release(); require.NoError(b.t, b.Close(b.t.Context())) },
		"a later single event": func(b *backlog) {
			bubble.SleepUntil(115)
			require.NoError(b.t, b.Send(b.t.Context(), 0, 0))
			b.release()
			synctest.Wait()
		},
		"a later batch, which waits": func(b *backlog) {
			bubble.SleepUntil(115)
			_, err := b.SendBatch(within(b.t, time.Second), make([]int, 400), repeat(int64(1), 400))
			if err != nil { // or else another combiner took it
				require.ErrorIs(b.t, err, context.DeadlineExceeded)
			}
			b.release()
			synctest.Wait()
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := newBacklog(t, "10s", batch.Options{Shards: 3, QueueSize: 400})
				time.Sleep(10*time.Second - 1)
				b.send(50, 300) // many times what the pooled batches hold
				then(b)
				time.Sleep(time.Second)
				synctest.Wait()
				b.expect(map[int]int64{110: 50})
			})
		})
	}
}

func TestCombinedEventsReachTheShardsSoonOrByFlush(t *testing.T) {
	for _, flush := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			b := newBacklog(t, "10s", batch.Options{Shards: 3, QueueSize: 400})
			b.send(50, 300)
			if b.release(); flush {
				require.NoError(t, b.Flush(t.Context()))
			} else {
				time.Sleep(10 * time.Millisecond)
			}
			require.EqualValues(t, 51*backlogKeys, b.Stats().Aggregated)
		})
	}
}

func TestStuckSinkPushesBackOnSumsToo(t *testing.T) {
	for _, between := range []time.Duration{time.Millisecond, 0} { // the clock may stand still
		synctest.Test(t, func(t *testing.T) {
			b := newBacklog(t, "10s", batch.Options{Shards: 1, QueueSize: 400})
			keys, values := make([]int, 400), make([]int64, 400)
			var err error
			for err == nil && b.Stats().Accepted < 20_000_000 {
				_, err = b.SendBatch(within(t, time.Millisecond), keys, values)
				time.Sleep(between)
			}
			require.ErrorIs(t, err, context.DeadlineExceeded)
		})
	}
}

func TestExpiredCloseCountsCombinedEventsAsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, err := batch.New(mustParse(t, "10s"), aggregate.Sum[int64](), func(ctx context.Context, _ []window.Result[int, int64]) error {
			<-ctx.Done()
			return nil
		}, batch.Options{Shards: 2, QueueSize: 400})
		require.NoError(t, err)
		require.NoError(t, p.Send(t.Context(), 0, 1))
		bubble.SleepUntil(10) // the shard of key 0 is stuck, and the other is not
		for range 10 {
			_, err := p.SendBatch(t.Context(), make([]int, 400), make([]int64, 400))
			require.NoError(t, err)
		}
		var dropped *batch.DropError
		require.ErrorAs(t, p.Close(within(t, time.Second)), &dropped)
		require.EqualValues(t, 4000, dropped.Events)
	})
}

func TestSumsThatRaceWithFlushAndCloseAreAllCounted(t *testing.T) {
	defer switchAtEachStep()()
	for round := range 30 {
		var accepted, received [4]int64
		p, err := batch.New(mustParse(t, "200us"), aggregate.Sum[int64](), func(_ context.Context, results []window.Result[int, int64]) error {
			for _, r := range results {
				received[r.Key%4] += r.Value
			}
			return nil
		}, batch.Options{Shards: 1 + round%3, QueueSize: 64})
		require.NoError(t, err)
		var senders sync.WaitGroup
		for sender := range accepted {
			senders.Go(func() {
				keys, ones := make([]int, 100), repeat(int64(1), 100)
				for i := range keys {
					keys[i] = i%7*4 + sender
				}
				for err := error(nil); err == nil; {
					n := rand.IntN(100)
					n, err = p.SendBatch(t.Context(), keys[:n], ones[:n])
					if accepted[sender] += int64(n); n == 1 && p.Flush(t.Context()) == nil {
						assert.GreaterOrEqual(t, p.Stats().Aggregated, uint64(accepted[sender]))
					}
				}
			})
		}
		for p.Stats().Accepted < 50_000 {
			runtime.Gosched()
		}
		err = p.Close(t.Context())
		senders.Wait()
		require.NoError(t, err)
		require.Equal(t, accepted, received)
		requireBalanced(t, p.Stats())
	}
}
