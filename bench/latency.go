package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/sash/sash/batch"
	"github.com/sash/sash/window"
)

// latencyMatch sends an event a microsecond in an open loop. Each carries the
// time at which it was due, so a stall in sending counts against it.
func latencyMatch(m *match) error {
	const events = 100_000
	epoch, keys := time.Now(), randomKeys(events, 1000, intKey)
	latencies := make([]int64, 0, events)
	arrive := func(due int64) { latencies = append(latencies, int64(time.Since(epoch))-due) }
	side := func(name string, send func(key, due int64), flush func()) *contestant {
		return &contestant{
			name: name,
			step: func() int {
				latencies = latencies[:0]
				due := time.Since(epoch)
				for _, key := range keys {
					for due += time.Microsecond; time.Since(epoch) < due; { // Sleep is too coarse
						keep++
					}
					send(key, int64(due))
				}
				flush()
				return events
			},
			figure: func() float64 {
				slices.Sort(latencies)
				return float64(latencies[events*99/100])
			},
		}
	}
	p, baseline := newSums[int64](m, window.TumblingCount(1), batch.Options{}, arrive), newChannelMap(m, 1, arrive)
	m.add(
		side("p99", func(key, due int64) { check(p.Send(background, key, due)) }, func() { check(p.Flush(background)) }),
		side("channel and map", func(key, due int64) { baseline.events <- event{key, due} }, baseline.flush))
	for _, c := range m.contestants() {
		if c.step(); len(latencies) != events {
			return fmt.Errorf("%s: %d results for %d events", c.name, len(latencies), events)
		}
	}
	return nil
}
