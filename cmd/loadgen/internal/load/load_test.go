package load

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/window"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func config(t *testing.T, spec string) Config {
	c := Config{Keys: 37, Distribution: Uniform, Producers: 1, Shards: 1, Batch: 100, Burst: 1, simulated: true}
	require.NoError(t, c.Window.Set(spec))
	return c
}

func run(ctx context.Context, t *testing.T, c Config) Outcome {
	require.NoError(t, c.Validate())
	byKey := func(key int) int64 { return int64(key + 1) }
	o, err := Drive(ctx, c, IntKeyspace(), aggregate.Sum[int64](), Workload[int64, int64]{byKey, byKey, func(sum *int64) int64 { return *sum }})
	require.NoError(t, err)
	return o
}

// once returns a fault that acts on the n-th call of the sink.
func once(n int, fault func() int) func() int {
	return func() int {
		if n--; n == 0 {
			return fault()
		}
		return 0
	}
}

// simulate runs an open loop of 2,000 events a second for 10 s of simulated time.
func simulate(t *testing.T, spec string, adjust func(*Config)) (o Outcome) {
	synctest.Test(t, func(t *testing.T) {
		c := config(t, spec)
		c.Rate, c.Duration = 2000, 10*time.Second
		adjust(&c)
		o = run(t.Context(), t, c)
	})
	return o
}

func TestAWithheldResultFailsTheCheck(t *testing.T) {
	for _, spec := range []string{"77", "100/7", "5ms", "9ms/3ms", "10ms/3ms", "session:1ms", "batch:50/2ms"} {
		o := simulate(t, spec, func(c *Config) { c.Duration, c.Fault = time.Second, once(1, func() int { return 1 }) })
		assert.False(t, o.Verified, spec)
		assert.Contains(t, o.Mismatch, "results", spec)
	}
}

func stall(d time.Duration) func() int {
	return once(100, func() int {
		time.Sleep(d)
		return 0
	})
}

func TestOneStallShowsInTheOpenLoopPercentiles(t *testing.T) {
	for _, spec := range []string{"1", "10/3", "10ms", "batch:2/1s"} {
		calm := simulate(t, spec, func(*Config) {})
		assert.Less(t, calm.ResultLatency.Max, 5*time.Millisecond, spec)

		// A twentieth of the results fall due during the stall, evenly.
		o := simulate(t, spec, func(c *Config) { c.Fault = stall(500 * time.Millisecond) })
		assert.True(t, o.Verified, o.Mismatch)
		assert.EqualValues(t, 20_000, o.Events, spec)
		assert.Less(t, o.ResultLatency.P50, 5*time.Millisecond, spec)
		assert.InEpsilon(t, 400*time.Millisecond, o.ResultLatency.P99, 0.1, spec)
		assert.InEpsilon(t, 500*time.Millisecond, o.ResultLatency.Max, 0.05, spec)
	}
}

func TestEventsThatNeverGotTheirTurnCount(t *testing.T) {
	o := simulate(t, "1", func(c *Config) { c.Batch, c.Fault = 1, stall(time.Minute) })
	assert.True(t, o.Verified, o.Mismatch)
	assert.Positive(t, o.Unsent)
	assert.EqualValues(t, 20_000, o.Events+o.Unsent)
	assert.EqualValues(t, 20_000, o.SendLatency.Count)
	assert.Greater(t, o.SendLatency.P99, 50*time.Second)
	assert.Contains(t, o.verdict(), "NOT held")
}

func TestSheddingCountsRefusals(t *testing.T) {
	o := simulate(t, "1", func(c *Config) { c.Batch, c.Shed, c.Fault = 1, true, stall(9*time.Second) })
	assert.True(t, o.Verified, o.Mismatch)
	assert.Positive(t, o.Refused)
	assert.EqualValues(t, 20_000, o.Events+o.Refused)
}

func TestAnInterruptDrainsAndReports(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := config(t, "1h")
		c.Rate, c.Duration, c.Producers, c.Shards = 1000, time.Hour, 2, 2
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		o := run(ctx, t, c)
		assert.True(t, o.Interrupted && o.Verified)
		assert.InDelta(t, 1000, o.Events, 1)
		assert.Zero(t, o.Unsent)
	})
}

func TestCountWindowsMatchesAnEngine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(1, 20).Draw(t, "size")
		slide, events := rapid.IntRange(1, size).Draw(t, "slide"), rapid.IntRange(0, 70).Draw(t, "events")
		w, err := window.NewCount(window.SlidingCount(size, slide), aggregate.Count[int]())
		require.NoError(t, err)
		lengths := w.AddBatch(nil, make([]int, events))
		if partial, ok := w.Close(); ok {
			lengths = append(lengths, partial)
		}
		results, covered := countWindows(int64(events), int64(size), int64(slide))
		for _, length := range lengths {
			results, covered = results-1, covered-length
		}
		require.Zero(t, results)
		require.Zero(t, covered)
	})
}

func TestScheduleAgreesWithItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := schedule{rapid.Int64Range(1, MaxRate).Draw(t, "rate"), rapid.Int64Range(1, 1000).Draw(t, "burst")}
		now := time.Duration(rapid.Int64Range(0, int64(MaxDuration)).Draw(t, "now"))
		n := s.dueBy(now)
		require.LessOrEqual(t, s.due(n-1), now)
		require.Greater(t, s.due(n), now)
	})
}

func TestTapesHaveTheirDistribution(t *testing.T) {
	for distribution, share := range map[Distribution]float64{Uniform: 0.01, Zipf: 0.234, Hot: 0.9} {
		tape := newTape(Config{Keys: 100, Distribution: distribution}, rand.New(rand.NewPCG(1, 1)))
		events := 2*tape.length() + 1000
		seen := make([]int64, 100)
		for i := range events {
			key := int(tape.keys[i%tape.length()])
			if tape.nth(key, seen[key]) != i {
				t.Fatalf("%s: event %d is not number %d of key %d", distribution, i, seen[key], key)
			}
			seen[key]++
		}
		for key, want := range seen {
			assert.Positive(t, want)
			assert.Equal(t, want, tape.count(key, events))
		}
		assert.InEpsilon(t, share, float64(seen[0])/float64(events), 0.03, distribution)
	}
}

func TestStringKeysNameTheirIndex(t *testing.T) {
	keys := StringKeyspace()
	for _, key := range []int{0, 9, 1234} {
		assert.Equal(t, fmt.Sprintf("user-%08d", key), keys.name(key))
		assert.Equal(t, key, keys.index(keys.name(key)))
	}
}
