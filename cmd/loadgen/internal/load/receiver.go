package load

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/sash/sash/window"
)

// receiver is the sink. It weighs results for the check, and times each from
// when it was due: by the clock, or with the event that completed it.
type receiver[K comparable, In, Out any] struct {
	Config
	Workload[In, Out]
	tape  *tape
	index func(K) int
	start time.Time

	closing    atomic.Bool // results from here on were not due
	results    atomic.Int64
	weight     int64
	lateWeight int64
	latency    histogram
	filled     []int64 // by key: the events in its count-or-duration windows so far
}

// timesEvents reports whether a key's n-th event has a known due time. In a
// closed loop none has one, and shedding shifts them.
func (c Config) timesEvents() bool { return c.openLoop() && !c.Shed }

func (r *receiver[K, In, Out]) sink(_ context.Context, results []window.Result[K, Out]) error {
	if r.Fault != nil {
		results = results[r.Fault():]
	}
	var weight int64
	for i := range results {
		weight += r.Weigh(&results[i].Value)
	}
	r.weight += weight
	r.results.Add(int64(len(results)))
	if !r.closing.Load() && (r.Window.Kind() != window.KindCount || r.timesEvents()) {
		now := time.Since(r.start)
		for i := range results {
			if due, known := r.due(&results[i]); known {
				r.latency.record(now-due, 1)
			}
		}
	}
	return nil
}

// due returns the time from the start at which a result was due.
func (r *receiver[K, In, Out]) due(result *window.Result[K, Out]) (time.Duration, bool) {
	switch r.Window.Kind() {
	case window.KindCount:
		_, end := result.Positions()
		return r.eventDue(r.index(result.Key), end-1), true
	case window.KindCountOrDuration:
		key := r.index(result.Key)
		count := r.Weigh(&result.Value) / r.WeightOf(key)
		r.filled[key] += count
		if full, _ := r.Window.Count(); count == int64(full) {
			if !r.timesEvents() {
				return 0, false
			}
			return r.eventDue(key, r.filled[key]-1), true
		}
	}
	return result.End.Sub(window.At(r.start)) + r.Lag, true
}

func (r *receiver[K, In, Out]) eventDue(key int, n int64) time.Duration {
	return schedule{r.Rate, r.Burst}.due(r.tape.nth(key, n))
}

func (r *receiver[K, In, Out]) onLate(e window.Event[K, In]) {
	r.lateWeight += r.WeightOf(r.index(e.Key))
}
