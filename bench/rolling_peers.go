package main

import (
	"slices"
	"time"

	"github.com/paulbellamy/ratecounter"
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/zeromicro/go-zero/core/collection"

	"github.com/sash/sash/window"
	"github.com/sash/sash/window/rolling"
)

func rollingSpec(width time.Duration) window.Spec {
	return window.SlidingDuration(rollingBuckets*width, width)
}

func sashCounter(width time.Duration) recorder {
	c := must(rolling.NewCounter(rollingSpec(width)))
	return counterRecorder(c, func(values []int64) {
		for _, v := range values {
			c.Add(v)
		}
	})
}

// sashCounterAt reads the clock once for each thousand values, as a caller with a batch would.
func sashCounterAt(width time.Duration) recorder {
	c := must(rolling.NewCounter(rollingSpec(width)))
	return counterRecorder(c, func(values []int64) {
		for batch := range slices.Chunk(values, 1000) {
			now := window.At(time.Now())
			for _, v := range batch {
				check(c.AddAt(now, v))
			}
		}
	})
}

func counterRecorder(c *rolling.Counter, record func([]int64)) recorder {
	return recorder{name: "Sash", itself: c, record: record, readsAs: checkSum, read: func() float64 {
		sum, _ := c.Sum()
		return float64(sum)
	}}
}

func goZeroCounter(width time.Duration) recorder {
	type bucket = collection.Bucket[int64]
	w := collection.NewRollingWindow(func() *bucket { return new(bucket) }, rollingBuckets, width)
	return recorder{
		name: "go-zero", itself: w, readsAs: checkSum,
		record: func(values []int64) {
			for _, v := range values {
				w.Add(v)
			}
		},
		read: func() float64 {
			var sum int64
			w.Reduce(func(b *bucket) { sum += b.Sum })
			return float64(sum)
		},
	}
}

func rateCounter(width time.Duration) recorder {
	c := ratecounter.NewRateCounter(rollingBuckets * width).WithResolution(rollingBuckets)
	return recorder{
		name: "ratecounter", itself: c, readsAs: checkSum,
		record: func(values []int64) {
			for _, v := range values {
				c.Incr(v)
			}
		},
		read: func() float64 { return float64(c.Rate()) },
	}
}

func sashHistogram(width time.Duration) recorder {
	h := must(rolling.NewHistogram[float64](rollingSpec(width)))
	return recorder{
		name: "Sash", itself: h, readsAs: checkP99,
		record: func(values []int64) {
			for _, v := range values {
				h.Add(float64(v))
			}
		},
		read: func() float64 {
			p99, _ := h.Quantile(0.99)
			return p99
		},
	}
}

// prometheusSummary keeps the library's default of five buckets, since it adds
// each value to all of them. Its error is one of rank, so its check is looser.
func prometheusSummary(width time.Duration) recorder {
	s := prometheus.NewSummary(prometheus.SummaryOpts{
		Name: "latency", MaxAge: rollingBuckets * width, Objectives: map[float64]float64{0.5: 0.05, 0.9: 0.01, 0.99: 0.001},
	})
	return recorder{
		name: "Prometheus Summary", itself: s,
		readsAs: func(name string, got float64, values []int64) error {
			if rank, _ := slices.BinarySearch(slices.Sorted(slices.Values(values)), int64(got)); rank*1000/len(values) >= 988 && rank*1000/len(values) <= 991 {
				return nil
			}
			return checkP99(name, got, values)
		},
		record: func(values []int64) {
			for _, v := range values {
				s.Observe(float64(v))
			}
		},
		read: func() float64 {
			var metric dto.Metric
			check(s.Write(&metric))
			return metric.GetSummary().GetQuantile()[2].GetValue()
		},
	}
}
