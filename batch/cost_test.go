package batch_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch"
	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/internal/testkit/bubble"
	"github.com/sash/sash/window"
)

func TestPipelineAllocatesNothing(t *testing.T) {
	for _, spec := range []string{"777", "1000/7", "1h", "batch:50/1h"} {
		for _, kind := range []batch.Time{{}, batch.EventTime(0)} {
			ctx, stamped := t.Context(), kind != batch.Time{}
			p, err := batch.New(mustParse(t, spec), aggregate.Sum[int64](), discard[int, int64], batch.Options{Time: kind, Shards: 3, QueueSize: 512})
			require.NoError(t, err)
			t.Cleanup(func() { require.NoError(t, p.Close(context.Background())) })
			keys, times, values := make([]int, 3000), make([]window.Time, 3000), make([]int64, 3000)
			step := func() {
				for i := range keys {
					keys[i], times[i] = i%40, times[i].Add(7*time.Minute)
				}
				if stamped {
					_, err = p.SendBatchAt(ctx, keys, times, values)
					err = errors.Join(err, p.SendAt(ctx, 1, times[0], 1))
				} else {
					_, err = p.SendBatch(ctx, keys, values)
					err = errors.Join(err, p.Send(ctx, 1, 1))
				}
				if err != nil || p.Flush(ctx) != nil {
					t.Fatal("events refused")
				}
			}
			for range 50 {
				step()
			}
			t.Run(fmt.Sprint(spec, stamped), func(t *testing.T) { testkit.NoAllocs(t, step) })
		}
	}
}

// Parked goroutines use no CPU, and a test can tell that without timing anything.
func TestIdleShardsPark(t *testing.T) {
	r := newRig(t, "1s", batch.Options{Shards: 8})
	require.NoError(t, r.Flush(t.Context()))
	require.Eventually(t, func() bool {
		dump := make([]byte, 1<<20)
		parked := 0
		for trace := range strings.SplitSeq(string(dump[:runtime.Stack(dump, true)]), "\n\n") {
			if strings.Contains(trace, "[chan receive") && strings.Contains(trace, ").park(") {
				parked++
			}
		}
		return parked == 8
	}, time.Minute, time.Millisecond)
}

func TestProgressOnOneCoreWithTheSmallestQueue(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	r := newRig(t, "100", batch.Options{QueueSize: 1})
	var senders sync.WaitGroup
	for i := range 8 {
		senders.Go(func() {
			for range 100 {
				assert.NoError(t, r.Send(t.Context(), fmt.Sprint(i), "x"))
			}
		})
	}
	senders.Wait()
	require.NoError(t, r.Flush(t.Context()))
	require.Len(t, r.lines, 8)
	require.EqualValues(t, 800, r.Stats().Aggregated)
}

func TestWindowsThatEndTogetherArriveInBoundedCalls(t *testing.T) {
	const keys = 200_000
	ctx, total, largest := t.Context(), 0, 0
	p, err := batch.New(mustParse(t, "1s"), aggregate.Count[int](), func(_ context.Context, results []window.Result[int, int64]) error {
		total, largest = total+len(results), max(largest, len(results))
		return nil
	}, batch.Options{Time: batch.Manual(), Shards: 2})
	require.NoError(t, err)
	for key := range keys {
		if err := p.SendAt(ctx, key, 0, 0); err != nil {
			t.Fatal(err)
		}
	}
	require.NoError(t, errors.Join(p.Advance(bubble.At(0)), p.Close(ctx)))
	require.Equal(t, keys, total)
	require.Equal(t, 1024, largest)
}
