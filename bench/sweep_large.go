package main

import (
	"errors"
	"time"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/window"
)

// largeRows set ten million keys against one million: an event may take twice as long.
func largeRows() []row {
	return []row{
		{id: "large/scale/count", optional: true, speedup: 0.5, build: tenfold(func(int) window.Spec { return window.TumblingCount(1000) })},
		{id: "large/scale/time", optional: true, speedup: 0.5, build: tenfold(func(events int) window.Spec { return window.TumblingDuration(time.Duration(events) * apart) })},
	}
}

// tenfold steps two events a key at a time, which is a whole window by time.
func tenfold(spec func(events int) window.Spec) func(*match) error {
	return func(m *match) (err error) {
		side := func(name string, distinct int) *contestant {
			events, emitted := newTraffic(2*distinct, distinct, intKey), false
			w := must(window.NewKeyed(spec(len(events.keys)), aggregate.Sum[int64](), func(window.Result[int64, int64]) { emitted = true }, window.Options{Watermark: window.Lag(0)}))
			m.figures["bytes per key at "+name] = heapGrowth(func() {
				for n := range distinct {
					check(w.Add(intKey(n), 0, 1))
				}
			}) / float64(distinct)
			if w.Stats().Keys != distinct || emitted {
				err = errors.New("not every key is held")
			}
			return &contestant{name: name, step: events.step(batchLen, func(keys []int64, times []window.Time, values []int64) {
				check(w.AddBatch(keys, times, values))
			})}
		}
		m.add(side("10M", 10_000_000), side("1M", 1_000_000))
		return err
	}
}
