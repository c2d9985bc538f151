package main

import (
	"fmt"
	"time"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/window"
)

// shape is a window whose times are in turns: a turn is the time of as many events
// as there are keys.
type shape struct {
	name string
	spec func(turn time.Duration) window.Spec
}

// apart is the time between a traffic's events.
const apart = time.Microsecond

func keyedShapes() []shape {
	count := func(size, slide int) func(time.Duration) window.Spec {
		return func(time.Duration) window.Spec { return window.SlidingCount(size, slide) }
	}
	duration := func(size, slide time.Duration) func(time.Duration) window.Spec {
		return func(turn time.Duration) window.Spec { return window.SlidingDuration(size*turn, slide*turn) }
	}
	return []shape{
		{"count-100", count(100, 100)},
		{"count-10x1", count(10, 1)},
		{"count-100x10", count(100, 10)},
		{"tumbling-dense", duration(100, 100)},
		{"tumbling-sparse", duration(2, 2)},
		{"sliding-dense", duration(1000, 100)},
		{"sliding-sparse", duration(20, 2)},
		{"sliding-long", duration(1000, 10)},
		{"session-long", func(turn time.Duration) window.Spec { return window.Session(5 * turn) }},
		{"session-short", func(turn time.Duration) window.Spec { return window.Session(turn) }},
		{"batch-full", func(turn time.Duration) window.Spec { return window.CountOrDuration(50, 200*turn) }},
		{"batch-timed", func(turn time.Duration) window.Spec { return window.CountOrDuration(50, 4*turn) }},
	}
}

func keyedCells() (cells []row) {
	for _, s := range keyedShapes() {
		for _, distinct := range []int{1, 1000, 50_000} {
			spec := s.spec(time.Duration(distinct) * apart)
			if size, _ := spec.Duration(); size > 2_000_000*apart { // a window would take too long to fill
				continue
			}
			for _, batch := range []int{1, 8, 64, 1024} {
				cells = append(cells, cell(fmt.Sprintf("keyed/%s/%d", s.name, distinct), batch, true, keyedCell(spec, distinct, batch)))
			}
		}
	}
	return cells
}

// traffic cycles through random keys, with times that go on.
type traffic[K comparable] struct {
	keys   []K
	values []int64
	times  []window.Time
	now    window.Time
}

// trafficFor has at least a slide of events, so that firing is in each step.
func trafficFor(spec window.Spec, distinct int) *traffic[int64] {
	_, slide := spec.Duration()
	return newTraffic(max(cachedValues, 4*distinct, int(slide/apart)), distinct, intKey)
}

func newTraffic[K comparable](events, distinct int, keyOf func(int) K) *traffic[K] {
	n := (events + batchLen - 1) / batchLen * batchLen
	return &traffic[K]{keys: randomKeys(n, distinct, keyOf), values: randomValues[int64](batchLen), times: make([]window.Time, batchLen)}
}

// step returns a step that gives all the keys to add, so many at a time.
func (t *traffic[K]) step(batch int, add func(keys []K, times []window.Time, values []int64)) func() int {
	return func() int {
		for at := 0; at < len(t.keys); at += batchLen {
			keys, times := t.keys[at:], stamp(t.times, &t.now)
			for i := 0; i < batchLen; i += batch {
				add(keys[i:i+batch], times[i:i+batch], t.values[i:i+batch])
			}
		}
		return len(t.keys)
	}
}

// warmUpOn opens windows, lets a silence end them, and then fills new ones.
func (m *match) warmUpOn(spec window.Spec, distinct int, sash, rival *traffic[int64]) {
	size, _ := spec.Duration()
	count, _ := spec.Count()
	m.warmUp(1)
	sash.now, rival.now = sash.now.Add(2*size), rival.now.Add(2*size)
	m.warmUp(1 + max(int(size/apart), count*distinct)/len(sash.keys))
}

func keyedCell(spec window.Spec, distinct, batch int) func(*match) error {
	return func(m *match) error {
		var got, want digest
		w := must(window.NewKeyed(spec, aggregate.Sum[int64](), func(r window.Result[int64, int64]) { got.add(r.Value) }, window.Options{Watermark: window.Lag(0)}))
		add, each := addTo(w, batch)
		sash, rival := trafficFor(spec, distinct), trafficFor(spec, distinct)
		m.addByHand(sash.step(each, add), rival.step(each, keyedByHand(spec, want.add)))
		m.warmUpOn(spec, distinct, sash, rival)
		return got.check(&want)
	}
}

// addTo returns a function that adds events in batches of the given length, and how
// many to give it at a time.
func addTo[K comparable, Out any](w *window.Keyed[K, int64, Out], batch int) (add func([]K, []window.Time, []int64), each int) {
	if batch > 1 {
		return func(keys []K, times []window.Time, values []int64) { check(w.AddBatch(keys, times, values)) }, batch
	}
	return func(keys []K, times []window.Time, values []int64) {
		for i, key := range keys {
			check(w.Add(key, times[i], values[i]))
		}
	}, batchLen
}
