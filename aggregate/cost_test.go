package aggregate_test

import (
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/window"
)

// A route is one way for a batch of values to reach an aggregator.
type route struct {
	name string
	feed func()
}

const batchLen = 4000

// routes returns each way into a window of spec. Every key gets the same number
// of values in a batch, and time moves a nanosecond with each.
func (s *subject[In, Acc, Out]) routes(spec window.Spec) []route {
	const keyCount = 4
	values, keys, times := s.values(5, batchLen, 1000), make([]int, batchLen), make([]window.Time, batchLen)
	for i := range keys {
		keys[i], times[i] = i%keyCount, window.Time(i/keyCount)
	}
	keyed := must(window.NewKeyed(spec, s.agg, func(window.Result[int, Out]) {}, window.Options{}))
	pass := func() {
		if spec.Kind() != window.KindCount {
			for i := range times {
				times[i] += batchLen / keyCount
			}
			keyed.Advance(times[0])
		}
	}
	routes := []route{
		{"Keyed.Add", func() {
			for i, v := range values {
				_ = keyed.Add(keys[i], times[i], v) // the times are in range
			}
			pass()
		}},
		{"Keyed.AddBatch", func() {
			_ = keyed.AddBatch(keys, times, values) // likewise
			pass()
		}},
	}
	if spec.Kind() != window.KindCount {
		return routes
	}
	count, results := must(window.NewCount(spec, s.agg)), []Out(nil)
	return append(routes,
		route{"Count.Add", func() {
			for _, v := range values {
				count.Add(v)
			}
		}},
		route{"Count.AddBatch", func() { results = count.AddBatch(results[:0], values) }},
	)
}

func TestBuiltinsAllocateNothing(t *testing.T) {
	for _, b := range builtins {
		t.Run(b.name, b.allocatesNothing)
	}
}

func (s *subject[In, Acc, Out]) allocatesNothing(t *testing.T) {
	if testkit.Race {
		t.Skip("the race detector allocates")
	}
	if s.resultAllocates() {
		var acc, total Acc
		values := s.values(5, batchLen, 1000)
		testkit.NoAllocs(t, func() {
			s.agg.Init(&acc)
			s.agg.Add(&acc, values[:1])
			s.agg.Add(&acc, values)
			if m, ok := s.agg.(aggregate.Mergeable[In, Acc, Out]); ok {
				m.Init(&total)
				m.Merge(&total, &acc)
				m.Merge(&total, &acc)
			}
		})
		return
	}
	for _, spec := range []window.Spec{window.SlidingCount(1000, 250), window.SlidingCount(2000, 50), slidingNanoseconds(1000, 250)} {
		for _, r := range s.routes(spec) {
			t.Run(spec.String()+"/"+r.name, func(t *testing.T) { testkit.NoAllocs(t, r.feed) })
		}
	}
}

// resultAllocates reports whether a result is a new slice or string.
func (s *subject[In, Acc, Out]) resultAllocates() bool {
	_, joinsText := any(new(Acc)).(*[]byte)
	return joinsText || reflect.TypeFor[Out]().Kind() == reflect.Slice
}

// Benchmark reports the time of an event, for each aggregator and route.
func Benchmark(b *testing.B) {
	for _, builtin := range builtins {
		b.Run(builtin.name, builtin.benchmark)
	}
}

func (s *subject[In, Acc, Out]) benchmark(b *testing.B) {
	for _, spec := range []struct {
		name string
		window.Spec
	}{{"1000", window.TumblingCount(1000)}, {"1024x64", window.SlidingCount(1024, 64)}, {"1024x1", window.SlidingCount(1024, 1)}} {
		for _, r := range s.routes(spec.Spec) {
			b.Run(spec.name+"/"+r.name, func(b *testing.B) {
				r.feed()
				for b.Loop() {
					r.feed()
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*batchLen), "ns/op")
			})
		}
	}
}

func TestSetsAndSketchesTakeMemoryInProportionToTheWindow(t *testing.T) {
	const size = 100_000
	assert.Less(t, bytesHeld(aggregate.Distinct[int64](), size, 1), int64(100*size))
	assert.Less(t, bytesHeld(aggregate.Quantile[int64](0.99), size, 1), int64(10*size))
	assert.Less(t, bytesHeld(aggregate.Pair(aggregate.Distinct[int64](), aggregate.Max[int64]()), size, 2000), int64(100*size))
	assert.Less(t, bytesHeld(aggregate.ApproxDistinct[int64](), size/50, 1), int64(6000*size/50))
}

// bytesHeld returns the heap of a window that has slid over values that all differ.
func bytesHeld[Acc, Out any](agg aggregate.Aggregator[int64, Acc, Out], size, slide int) int64 {
	before := testkit.LiveHeap()
	w := must(window.NewCount(window.SlidingCount(size, slide), agg))
	for v := range int64(2 * size) {
		w.Add(v)
	}
	defer runtime.KeepAlive(w)
	return testkit.LiveHeap() - before
}

func TestAccumulatorsOfFewValuesAreSmall(t *testing.T) {
	assert.Less(t, bytesEach(aggregate.Quantile[int64](0.5)), int64(64))
	assert.Less(t, bytesEach(aggregate.Distinct[int64]()), int64(128))
	assert.Less(t, bytesEach(aggregate.ApproxDistinct[int64]()), int64(128))
}

func bytesEach[Acc, Out any](agg aggregate.Aggregator[int64, Acc, Out]) int64 {
	before, accs := testkit.LiveHeap(), slices.Repeat(make([]Acc, 1), 10_000)
	for i := range accs {
		agg.Init(&accs[i])
		agg.Add(&accs[i], []int64{1, -1e6, 1e12})
	}
	defer runtime.KeepAlive(accs)
	return (testkit.LiveHeap() - before) / int64(len(accs))
}
