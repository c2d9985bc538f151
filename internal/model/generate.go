package model

import (
	"math/rand/v2"
	"time"

	"pgregory.net/rapid"

	"github.com/sash/sash/window"
)

// DrawConfig draws a small window of any of the six kinds.
func DrawConfig(t *rapid.T) Config {
	size := rapid.OneOf(rapid.IntRange(1, 12), rapid.IntRange(1, 150)).Draw(t, "size")
	slide := rapid.OneOf(rapid.Just(1), rapid.IntRange(1, min(size, 4)), rapid.IntRange(1, size)).Draw(t, "slide")
	span := time.Duration(size)
	offset := time.Duration(rapid.IntRange(-5, 5).Draw(t, "offset"))
	c := Config{
		Spec: rapid.SampledFrom([]window.Spec{
			window.SlidingDuration(span, time.Duration(slide)).WithOffset(offset),
			window.SlidingCount(size, slide),
			window.Session(span),
			window.CountOrDuration(slide, span),
			window.TumblingDuration(span).WithOffset(offset),
			window.TumblingCount(size),
		}).Draw(t, "spec"),
		Follow: rapid.Bool().Draw(t, "follow"),
	}
	if c.Follow {
		c.Lag = time.Duration(rapid.IntRange(0, 40).Draw(t, "lag"))
	}
	if c.Spec.Kind() == window.KindCount && rapid.Bool().Draw(t, "idle") {
		c.IdleTimeout = time.Duration(rapid.IntRange(1, 60).Draw(t, "timeout"))
	}
	return c
}

// DrawEvents draws a stream that crosses the epoch, with disorder, silences,
// runs of one key, and keys that come and go. An event's value is its index.
func DrawEvents(t *rapid.T) []window.Event[int, int64] {
	var (
		events   = make([]window.Event[int, int64], rapid.SampledFrom([]int{5, 40, 300, 700}).Draw(t, "events"))
		keys     = rapid.SampledFrom([]int{1, 2, 5, 40}).Draw(t, "keys")
		run      = rapid.SampledFrom([]int{1, 1, 4, 100}).Draw(t, "run")
		disorder = rapid.SampledFrom([]int{0, 3, 30, 200}).Draw(t, "disorder")
		perTick  = rapid.SampledFrom([]int{1, 3, 50}).Draw(t, "perTick")
		random   = rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	)
	now := window.Time(-100)
	key := 0
	for i := range events {
		if random.IntN(perTick) == 0 {
			now += window.Time(random.IntN(3))
		}
		if random.IntN(150) == 0 { // a silence
			now += window.Time(random.IntN(300))
		}
		if random.IntN(run) == 0 {
			key = i/200 + random.IntN(keys) // the range drifts, so that keys come and go
		}
		behind := random.IntN(disorder+1) * random.IntN(2) // at least half the events are on time
		events[i] = window.Event[int, int64]{Key: key, Time: now - window.Time(behind), Value: int64(i)}
	}
	return events
}

// Columns splits events into the three parallel slices that make up a batch.
func Columns[K comparable, V any](events []window.Event[K, V]) (keys []K, times []window.Time, values []V) {
	for _, e := range events {
		keys = append(keys, e.Key)
		times = append(times, e.Time)
		values = append(values, e.Value)
	}
	return keys, times, values
}
