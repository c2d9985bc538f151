package load

import (
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// histogram holds latencies to within 1%. It belongs to one goroutine.
type histogram struct{ *hdrhistogram.Histogram }

const longestLatency = 2 * MaxDuration

func newHistogram() histogram { return histogram{hdrhistogram.New(1, int64(longestLatency), 2)} }

func (h histogram) record(latency time.Duration, count int64) {
	_ = h.RecordValues(int64(min(max(latency, 0), longestLatency)), count) // in range, so it cannot fail
}

// recordRun records events that were all accepted, or given up on, at one time.
// It takes them in groups, each as late as its first, to cost little per event.
func (h histogram) recordRun(s schedule, from, to int64, now time.Duration, groups int64) {
	size := (to - from + groups - 1) / groups
	for i := from; i < to; i += size {
		h.record(now-s.due(i), min(size, to-i))
	}
}

// Latency is a distribution of delays.
type Latency struct {
	Count int64         `json:"count"`
	P50   time.Duration `json:"p50_ns"`
	P99   time.Duration `json:"p99_ns"`
	P999  time.Duration `json:"p999_ns"`
	Max   time.Duration `json:"max_ns"`

	curve []float64 // at curvePercentiles
}

// curvePercentiles are about evenly spaced on the scale of "one in n".
var curvePercentiles = []float64{50, 90, 99, 99.9, 99.99, 99.999, 100}

// summary returns nil if nothing was recorded.
func (h histogram) summary() *Latency {
	if h.TotalCount() == 0 {
		return nil
	}
	at := func(percentile float64) time.Duration { return time.Duration(h.ValueAtPercentile(percentile)) }
	l := &Latency{Count: h.TotalCount(), P50: at(50), P99: at(99), P999: at(99.9), Max: time.Duration(h.Max())}
	for _, percentile := range curvePercentiles {
		l.curve = append(l.curve, float64(at(percentile)))
	}
	return l
}
