package main

import (
	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch/stream"
	"github.com/sash/sash/window"
)

// topologyCell times whole runs, from a source that gives so many events at a time.
func topologyCell(spec window.Spec, distinct, length int) func(*match) error {
	return func(m *match) error {
		var got, want digest
		traffic := trafficFor(spec, distinct)
		events := make([]event, len(traffic.keys))
		for i, key := range traffic.keys {
			events[i] = event{key, traffic.values[i%batchLen]}
		}
		const laps = 8
		m.addByHand(func() int {
			keyed := stream.KeyBy(stream.From(stream.Fixed(length, events...).Cycle().Take(laps*len(events))), func(e event) int64 { return e.key })
			sums := stream.Window(stream.MapValues(keyed, func(e event) int64 { return e.value }), spec, aggregate.Sum[int64]())
			check(sums.Peek(func(r window.Result[int64, int64]) {
				if !r.Partial {
					got.add(r.Value)
				}
			}).Run(background))
			return laps * len(events)
		}, func() int {
			run := new(match)
			defer run.close()
			send, flush := newPost(run, length, keyedByHand(spec, want.add))
			for range laps {
				traffic.step(length, send)()
			}
			flush()
			return laps * len(events)
		})
		m.warmUp(1)
		return got.check(&want)
	}
}
