package rolling_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sash/sash/window"
	"github.com/sash/sash/window/rolling"
)

// Benchmark runs each call from as many goroutines as -cpu says.
func Benchmark(b *testing.B) {
	spec := lastSeconds(10)
	c, s, h := must(rolling.NewCounter(spec)), must(rolling.NewStats[int](spec)), must(rolling.NewHistogram[int](spec))
	r, last := must(rolling.NewRatio(spec)), must(rolling.NewRatio(window.SlidingCount(100, 1)))
	routes, churn := must(rolling.NewMap[string, rolling.Counter](spec)), must(rolling.NewMap[int, rolling.Histogram[int]](window.TumblingDuration(time.Millisecond)))
	var keys [1024]string
	for i := range keys {
		keys[i] = fmt.Sprint("/route/", i)
	}
	for _, call := range []struct {
		name string
		do   func(i int)
	}{
		{"Counter.Add", func(int) { c.Add(1) }},
		{"Counter.Rate", func(int) { c.Rate() }},
		{"Stats.Add", s.Add},
		{"Stats.Summary", func(int) { s.Summary() }},
		{"Histogram.Add", h.Add},
		{"Histogram.Percentiles", func(int) { h.Percentiles() }},
		{"Ratio.Add", func(i int) { r.Add(i%7 == 0) }},
		{"Ratio.Add+Outcomes", func(i int) { r.Add(i%7 == 0); r.Outcomes() }},
		{"Ratio.Add+Outcomes/calls", func(i int) { last.Add(i%7 == 0); last.Outcomes() }},
		{"Map.Get+Add", func(i int) { routes.Get(keys[i%len(keys)]).Add(1) }},
		{"Map.Get+Add/new", func(i int) { churn.Get(i).Add(i) }},
	} {
		b.Run(call.name, func(b *testing.B) {
			b.ReportAllocs()
			b.RunParallel(func(pb *testing.PB) {
				for i := 0; pb.Next(); i++ {
					call.do(i)
				}
			})
		})
	}
}
