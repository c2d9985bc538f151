package main

import (
	"fmt"
	"time"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/window"
)

const batchLen = 1024

func intKey(n int) int64 { return int64(n) * 0x2545F4914F6CDD1D }

// stringKey has 13 bytes, and memory of its own, as a decoded key would.
func stringKey(n int) string { return fmt.Sprintf("user-%08d", n) }

func keyedRows() []row {
	return []row{
		{id: "keyed/1k", speedup: 2, build: keyedCount(1000, intKey)},
		{id: "keyed/1M", speedup: 4, build: keyedCount(1_000_000, intKey)},
		{id: "keyed/1k/string", speedup: 1.5, build: keyedCount(1000, stringKey)},
		{id: "keyed/1M/string", speedup: 3, build: keyedCount(1_000_000, stringKey)},
		{id: "keyed/1k/time", build: keyedTime(1000, 250)},
		{id: "keyed/1M/time", build: keyedTime(1_000_000, 4)},
		{id: "large/10M", optional: true, build: keyedCount(10_000_000, intKey)},
	}
}

// digest stands for a set of results, in any order.
type digest struct{ results, sum int64 }

func (d *digest) add(value int64) { d.results, d.sum = d.results+1, d.sum+value*value }

func (d *digest) check(want *digest) error {
	if *d != *want || d.results == 0 {
		return fmt.Errorf("results differ from the baseline's: got %+v, want %+v", *d, *want)
	}
	return nil
}

type keyState struct{ sum, count int64 }

// countMap is a tumbling count sum as one writes it by hand.
type countMap[K comparable] struct {
	size   int64
	states map[K]*keyState
	emit   func(key K, sum int64)
}

func (m *countMap[K]) add(key K, v int64) {
	s := m.states[key]
	if s == nil {
		s = new(keyState)
		m.states[key] = s
	}
	s.sum += v
	if s.count++; s.count == m.size {
		m.emit(key, s.sum)
		*s = keyState{}
	}
}

func (m *countMap[K]) addBatch(keys []K, values []int64) {
	for i, key := range keys {
		m.add(key, values[i])
	}
}

// inBatches returns a step that feeds the next events of a cycle to add.
func inBatches[K comparable](keys []K, add func(keys []K, values []int64)) func() int {
	values, at := randomValues[int64](batchLen), 0
	return func() int {
		for range 64 {
			add(keys[at:][:batchLen], values)
			at = (at + batchLen) % len(keys)
		}
		return 64 * batchLen
	}
}

func keyedCount[K comparable](distinct int, keyOf func(int) K) func(*match) error {
	return func(m *match) error {
		const size = 1000
		var got, want digest
		w := must(window.NewKeyed(window.TumblingCount(size), aggregate.Sum[int64](), func(r window.Result[K, int64]) { got.add(r.Value) }))
		baseline := &countMap[K]{size, map[K]*keyState{}, func(_ K, sum int64) { want.add(sum) }}
		fill := func(add func(K)) float64 {
			return heapGrowth(func() {
				for n := range distinct {
					add(keyOf(n))
				}
			}) / float64(distinct)
		}
		m.figures["bytes per key"] = fill(func(key K) { check(w.Add(key, 0, 1)) })
		m.figures["the map's"] = fill(func(key K) { baseline.add(key, 1) })

		keys := randomKeys(max(1<<16, 2*distinct)/batchLen*batchLen, distinct, keyOf)
		sash := inBatches(keys, func(keys []K, values []int64) { check(w.AddBatch(keys, nil, values)) })
		rival := inBatches(keys, baseline.addBatch)
		m.add(&contestant{name: "count 1000", step: sash}, &contestant{name: "map", step: rival})
		for range 20 {
			sash()
			rival()
		}
		for _, key := range keys[:batchLen] {
			r, _ := w.Current(key)
			got.add(r.Value)
			want.add(baseline.states[key].sum)
		}
		return got.check(&want)
	}
}

// timeMap is a tumbling duration sum by hand, for events in order. It frees a
// key that has been silent for a window.
type timeMap struct {
	size, end window.Time
	states    map[int64]*keyState
	emit      func(sum int64)
}

func (m *timeMap) addBatch(keys []int64, times []window.Time, values []int64) {
	for i, key := range keys {
		if times[i] >= m.end {
			m.advance(times[i])
		}
		s := m.states[key]
		if s == nil {
			s = new(keyState)
			m.states[key] = s
		}
		s.sum += values[i]
		s.count++
	}
}

func (m *timeMap) advance(t window.Time) {
	for key, s := range m.states {
		if s.count == 0 {
			delete(m.states, key)
			continue
		}
		m.emit(s.sum)
		*s = keyState{}
	}
	m.end = t - t%m.size + m.size
}

// keyedTime steps a whole window at a time, so that firing is in each sample.
func keyedTime(distinct, eventsPerKey int) func(*match) error {
	return func(m *match) error {
		var got, want digest
		keys := randomKeys(distinct*eventsPerKey/batchLen*batchLen, distinct, intKey)
		w := must(window.NewKeyed(window.TumblingDuration(time.Duration(len(keys))*apart), aggregate.Sum[int64](),
			func(r window.Result[int64, int64]) { got.add(r.Value) }, window.Options{Watermark: window.Lag(0)}))
		baseline := &timeMap{size: window.Time(time.Duration(len(keys)) * apart), states: map[int64]*keyState{}, emit: want.add}
		stamped := func(add func([]int64, []window.Time, []int64)) func() int {
			values, times, now := randomValues[int64](batchLen), make([]window.Time, batchLen), window.Time(0)
			return func() int {
				for at := 0; at < len(keys); at += batchLen {
					add(keys[at:][:batchLen], stamp(times, &now), values)
				}
				return len(keys)
			}
		}
		sash := stamped(func(k []int64, t []window.Time, v []int64) { check(w.AddBatch(k, t, v)) })
		rival := stamped(baseline.addBatch)
		m.add(&contestant{name: fmt.Sprintf("%d events a key and window", eventsPerKey), step: sash}, &contestant{name: "map", step: rival})
		for range 2 {
			sash()
			rival()
		}
		return got.check(&want)
	}
}

// stamp fills times with the next instants.
func stamp(times []window.Time, now *window.Time) []window.Time {
	start := *now
	for i := range times {
		times[i] = start.Add(time.Duration(i) * apart)
	}
	*now = start.Add(time.Duration(len(times)) * apart)
	return times
}
