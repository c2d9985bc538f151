package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/window"
)

func countRows() []row {
	sum, least := aggregate.Sum[int64](), aggregate.Min[int64]()
	return []row{
		{id: "count/tumbling/batch", loops: 0.25, build: func(m *match) error {
			return errors.Join(batchHeats(m, "sum", window.TumblingCount(1000), sum, sumOf), tumblingPeers(m, 1000))
		}},
		{id: "count/1024x64/batch", loops: 0.30, build: func(m *match) error {
			spec := window.SlidingCount(1024, 64)
			return errors.Join(batchHeats(m, "sum", spec, sum, sumOf), batchHeats(m, "min", spec, least, slices.Min))
		}},
		{id: "count/10x3/batch", loops: 3, build: func(m *match) error {
			return batchHeats(m, "sum", window.SlidingCount(10, 3), sum, sumOf)
		}},
		{id: "count/1024x1/batch", loops: 2.2, build: func(m *match) error {
			spec := window.SlidingCount(1024, 1)
			return errors.Join(
				batchHeats(m, "float sum", spec, aggregate.Sum[float64](), sumOf),
				batchHeats(m, "float max", spec, aggregate.Max[float64](), slices.Max))
		}},
		{id: "count/1024x1/add", loops: 12, build: func(m *match) error {
			spec := window.SlidingCount(1024, 1)
			return errors.Join(addHeat(m, "sum", spec, sum, sumOf), addHeat(m, "max", spec, aggregate.Max[int64](), slices.Max), slidingPeers(m, 1024))
		}},
		{id: "count/1Mx1/worst", loops: 570, build: worstAdd},
		{id: "count/uncached", speedup: 1 / 1.5, build: uncached},
	}
}

func sumOf[T aggregate.Number](values []T) (sum T) {
	for _, v := range values {
		sum += v
	}
	return sum
}

// checkWindows holds the results for values against a fold of each window.
func checkWindows[In, Out comparable](name string, spec window.Spec, values []In, got []Out, fold func([]In) Out) error {
	size, slide := spec.Count()
	var want []Out
	for end := slide; end <= len(values); end += slide {
		want = append(want, fold(values[max(0, end-size):end]))
	}
	if !slices.Equal(got, want) {
		return fmt.Errorf("%s over %v gives wrong results", name, spec)
	}
	return nil
}

func (m *match) yardstick() *contestant {
	if len(m.heats) > 0 {
		return m.heats[0].rival
	}
	return yardstick()
}

// batchHeats adds a heat for each alignment of the input within a cache line.
func batchHeats[T aggregate.Number](m *match, name string, spec window.Spec, agg aggregate.Mergeable[T, aggregate.Word, T], fold func([]T) T) error {
	memory, results := randomValues[T](cachedValues+8), make([]T, 0, cachedValues)
	for offset := range 8 {
		w, values := must(window.NewCount(spec, agg)), memory[offset:][:cachedValues]
		if err := checkWindows(name, spec, values, w.AddBatch(results, values), fold); err != nil {
			return err
		}
		m.add(&contestant{name: fmt.Sprintf("%s, %d bytes off", name, 8*offset), step: func() int {
			keep += int64(w.AddBatch(results, values)[0])
			return len(values)
		}}, m.yardstick())
	}
	return nil
}

func addHeat(m *match, name string, spec window.Spec, agg aggregate.Mergeable[int64, aggregate.Word, int64], fold func([]int64) int64) error {
	w, values := must(window.NewCount(spec, agg)), randomValues[int64](cachedValues)
	results := make([]int64, len(values))
	step := func() int { return addEach(w, results, values) }
	m.add(&contestant{name: name, step: step}, m.yardstick())
	step()
	return checkWindows(name, spec, values, results, fold)
}

//go:noinline
func addEach(w *window.Count[int64, int64], results, values []int64) int {
	for i, v := range values {
		results[i], _ = w.Add(v)
	}
	return len(values)
}

// worstAdd times every Add of two laps of a ring of a million. Each counts at
// its best of three replays, which removes interrupts but keeps the window's
// own slow steps.
func worstAdd(m *match) error {
	const size = 1 << 20
	w, values := must(window.NewCount(window.SlidingCount(size, 1), aggregate.Max[int64]())), randomValues[int64](2*size)
	if got := w.AddBatch(nil, values); got[len(got)-1] != slices.Max(values[size:]) {
		return errors.New("max gives a wrong result")
	}
	m.add(slowest("max", values, func(v int64) { w.Add(v) }), yardstick())
	ring, at := make([]int64, size), 0
	m.peers = append(m.peers, slowest("one load and store in a ring as large", values, func(v int64) {
		keep, ring[at], at = keep+ring[at], v, (at+1)%size
	}))
	return nil
}

func slowest(name string, values []int64, add func(int64)) *contestant {
	best, epoch := make([]int32, len(values)), time.Now()
	return &contestant{
		name: name,
		step: func() int {
			for i := range best {
				best[i] = math.MaxInt32
			}
			for range 3 {
				for i, v := range values {
					start := time.Since(epoch)
					add(v)
					best[i] = min(best[i], int32(min(time.Since(epoch)-start, time.Second)))
				}
			}
			return 3 * len(values)
		},
		figure: func() float64 { return float64(slices.Max(best) - clockCost(epoch)) },
	}
}

// clockCost is the least time between two readings.
func clockCost(epoch time.Time) int32 {
	least := time.Second
	for range 1000 {
		start := time.Since(epoch)
		least = min(least, time.Since(epoch)-start)
	}
	return int32(least)
}

// uncached sets the batch rows, on 256 MiB, against copying that much.
func uncached(m *match) error {
	values := randomValues[int64](32 << 20)
	results := make([]int64, len(values))
	rival := &contestant{name: "copy", step: func() int { return copy(results, values) }}
	for _, text := range []string{"1000", "1024/64", "10/3", "1024/1"} {
		spec := must(window.ParseSpec(text))
		w := must(window.NewCount(spec, aggregate.Sum[int64]()))
		if err := checkWindows("sum", spec, values[:cachedValues], w.AddBatch(nil, values[:cachedValues]), sumOf); err != nil {
			return err
		}
		m.add(&contestant{name: text, step: func() int {
			w.AddBatch(results[:0], values)
			return len(values)
		}}, rival)
	}
	return nil
}
