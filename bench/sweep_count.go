package main

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/window"
)

type trade struct {
	symbol      string
	price, size int64
	at          window.Time
}

// ownStats is a user's aggregator, with no fast path.
type ownStats struct{}

func (ownStats) Init(acc *tally[int64])         { *acc = noTally[int64]() }
func (ownStats) Merge(acc, later *tally[int64]) { *acc = acc.merge(*later) }

func (ownStats) Add(acc *tally[int64], values []int64) { *acc = acc.add(values) }

func (ownStats) Result(acc *tally[int64]) aggregate.Summary[int64] { return acc.summary() }

func countCells() []row {
	ints, floats := randomValues[int64](cachedValues), randomValues[float64](cachedValues)
	trades := make([]trade, len(ints))
	for i, v := range ints {
		trades[i] = trade{"ABC", v, 100, window.Time(i)}
	}
	latencies := make([]int64, len(ints))
	for i, v := range ints {
		latencies[i] = 1000 + v*v
	}
	price := func(t trade) int64 { return t.price }
	return slices.Concat(
		countFamily("sum", true, aggregate.Sum[int64](), ints, newRunningSum[int64]),
		countFamily("sum-int32", true, aggregate.Sum64[int32](), randomValues[int32](cachedValues), newRunningSum[int32]),
		countFamily("sum-float32", true, aggregate.Sum[float32](), randomValues[float32](cachedValues), newStacks[float32, adding]),
		countFamily("max-named", true, aggregate.Max[time.Duration](), randomValues[time.Duration](cachedValues), newStacks[time.Duration, greatest]),
		countFamily("max-int16", true, aggregate.Max[int16](), randomValues[int16](cachedValues), newStacks[int16, greatest]),
		countFamily("max-float", true, aggregate.Max[float64](), floats, newStacks[float64, greatest]),
		countFamily("mean", true, aggregate.Mean[float64](), floats, newStacks[float64, averaging]),
		countFamily("count", true, aggregate.Count[int64](), ints, newCounting),
		countFamily("stats", true, aggregate.Stats[int64](), ints, newTallyStacks[int64]),
		countFamily("stats-float", true, aggregate.Stats[float64](), floats, newTallyStacks[float64]),
		countFamily("variance", true, aggregate.Variance[float64](), floats, newMomentStacks),
		countFamily("first", true, aggregate.First[int64](), ints, newFirsts),
		countFamily("p99", true, aggregate.Quantile[int64](0.99), latencies, newBucketCounts),
		countFamily("distinct", true, aggregate.Distinct[int64](), ints, newValueCounts),
		countFamily("own", false, ownStats{}, ints, newTallyStacks[int64]),
		countFamily("struct", false, aggregate.Field(price, aggregate.Max[int64]()), trades, newTopPrice))
}

// counter is a count window by hand. It takes one value at a time in a single
// loop, which is the best that an inlined Add could do, so it is Add's rival too.
type counter[In, Out any] interface {
	AddBatch(dst []Out, values []In) []Out
}

func countFamily[In, Acc any, Out comparable](name string, builtIn bool, agg aggregate.Aggregator[In, Acc, Out], values []In, byHand func(size, slide int) counter[In, Out]) (cells []row) {
	for _, text := range []string{"3", "1000", "4/1", "10/3", "40/1", "1024/64", "1024/1", "100000/1"} {
		for _, batch := range []int{1, 8, 64, 4096} {
			cells = append(cells, cell("count/"+name+"/"+text, batch, builtIn, func(m *match) error {
				spec := must(window.ParseSpec(text))
				w, rival := must(window.NewCount(spec, agg)), byHand(spec.Count())
				got, want := make([]Out, 0, len(values)), make([]Out, 0, len(values))
				if batch == 1 {
					m.addByHand(
						func() int { got = addEachTo(w, got[:0], values); return len(values) },
						inRuns(rival.AddBatch, &want, values, len(values)))
				} else {
					m.addByHand(inRuns(w.AddBatch, &got, values, batch), inRuns(rival.AddBatch, &want, values, batch))
				}
				if m.warmUp(8); len(got) == 0 || !slices.EqualFunc(got, want, alike) {
					return errors.New("results differ from the hand-written code's")
				}
				return nil
			}))
		}
	}
	return cells
}

// alike lets floats differ by rounding.
func alike[Out comparable](a, b Out) bool {
	if x, ok := any(a).(float64); ok {
		y, _ := any(b).(float64)
		return math.Abs(x-y) <= 1e-9*math.Abs(y) || math.IsNaN(x) && math.IsNaN(y)
	}
	return a == b
}

func addEachTo[In, Out any](w *window.Count[In, Out], dst []Out, values []In) []Out {
	for _, v := range values {
		if out, fired := w.Add(v); fired {
			dst = append(dst, out)
		}
	}
	return dst
}

func inRuns[In, Out any](add func([]Out, []In) []Out, results *[]Out, values []In, batch int) func() int {
	return func() int {
		dst := (*results)[:0]
		for at := 0; at < len(values); at += batch {
			dst = add(dst, values[at:at+batch])
		}
		*results = dst
		return len(values)
	}
}
