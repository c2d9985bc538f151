package batch_test

import (
	"context"
	"flag"
	"math/rand/v2"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch"
	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/window"
	"github.com/sash/sash/window/rolling"
)

var soakFor = flag.Duration("soak", 0, "run TestSoak for this long on the real clock")

// TestSoak runs for a simulated minute, or on the real clock with
//
//	go test ./batch -run TestSoak -v -timeout 15m -soak 10m
func TestSoak(t *testing.T) {
	if *soakFor > 0 {
		soak(t, *soakFor)
		return
	}
	synctest.Test(t, func(t *testing.T) { soak(t, time.Minute) })
}

// churner is a pipeline for each kind of window and time, and a rolling map.
type churner struct {
	live, stamped []*batch.Pipeline[string, int64, int64]
	rates         *rolling.Map[string, rolling.Counter]
	keys          []string
	times         []window.Time
	values        []int64
	born          int // keys so far
}

func newChurner(t *testing.T) *churner {
	const perStep = 300
	c := &churner{keys: make([]string, perStep), times: make([]window.Time, perStep), values: repeat(int64(1), perStep)}
	start := func(spec string, options batch.Options) *batch.Pipeline[string, int64, int64] {
		options.Shards, options.QueueSize = 2, 512
		p, err := batch.New(mustParse(t, spec), aggregate.Sum[int64](), discard[string, int64], options)
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, p.Close(context.Background())) })
		return p
	}
	c.live = append(c.live,
		start("1s", batch.Options{MaxKeys: 1000}),
		start("batch:5/300ms", batch.Options{}),
		start("40/3", batch.Options{IdleTimeout: time.Second}))
	c.stamped = append(c.stamped,
		start("2s/100ms", batch.Options{Time: batch.EventTime(300 * time.Millisecond)}),
		start("session:200ms", batch.Options{Time: batch.EventTime(300 * time.Millisecond)}))
	var err error
	c.rates, err = rolling.NewMap[string, rolling.Counter](mustParse(t, "1s/500ms"))
	require.NoError(t, err)
	return c
}

// step sends events, some of them late. A few keys last, and the rest are soon
// replaced.
func (c *churner) step(t *testing.T) {
	ctx, now := t.Context(), window.At(time.Now())
	c.born += len(c.keys) / 2
	for i := range c.keys {
		key := c.born - rand.IntN(len(c.keys))
		if i%10 == 0 {
			key = i
		}
		c.keys[i], c.times[i] = "user-"+strconv.Itoa(key), now.Add(-rand.N(time.Second))
		c.rates.Get(c.keys[i]).Add(1)
	}
	for _, p := range c.live {
		_, err := p.SendBatch(ctx, c.keys, c.values)
		require.NoError(t, err)
		require.NoError(t, p.Send(ctx, c.keys[1], 1))
	}
	for _, p := range c.stamped {
		_, err := p.SendBatchAt(ctx, c.keys, c.times, c.values)
		require.NoError(t, err)
		require.NoError(t, p.SendAt(ctx, c.keys[1], now, 1))
	}
}

// settle flushes, and returns the events accepted and the keys held.
func (c *churner) settle(t *testing.T) (events uint64, keys int) {
	for _, p := range append(c.live, c.stamped...) {
		require.NoError(t, p.Flush(t.Context()))
		stats := p.Stats()
		requireBalanced(t, stats)
		events, keys = events+stats.Accepted, keys+stats.Keys
	}
	return events, keys + c.rates.Len()
}

func soak(t *testing.T, length time.Duration) {
	// The first part is warm-up. The slack is for the blocks of key strings, which come and go whole.
	const parts, slack = 5, 1 << 20
	c, start := newChurner(t), time.Now()
	var warm int64
	for part := range time.Duration(parts) {
		for time.Since(start) < (part+1)*length/parts {
			c.step(t)
			time.Sleep(100 * time.Millisecond)
		}
		events, keys := c.settle(t)
		heap := testkit.LiveHeap()
		t.Logf("%v: %d events, %d keys so far, %d held, heap %d KiB", time.Since(start).Round(time.Second), events, c.born, keys, heap>>10)
		if part == 0 {
			warm = heap
		}
		require.Less(t, heap, warm+slack)
	}

	time.Sleep(1500 * time.Millisecond)
	for _, p := range c.stamped {
		require.NoError(t, p.Advance(window.MaxTime))
	}
	_, keys := c.settle(t)
	require.Zero(t, keys, "after silence")
}
