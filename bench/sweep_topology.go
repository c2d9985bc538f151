package main

import (
	"fmt"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch/stream"
	"github.com/sash/sash/window"
)

// A run of a topology cell goes through its events so many times.
const laps = 8

// sourceCells time what most programs bring: a channel, or an iterator.
func sourceCells() (cells []row) {
	spec := window.TumblingCount(100)
	for _, distinct := range []int{1, 1000} {
		cells = append(cells,
			cell(fmt.Sprint("topology/channel/count-100/", distinct), 1, true, runCell(spec, distinct, 1, channelOf)),
			cell(fmt.Sprint("topology/iterator/count-100/", distinct), 1, true, runCell(spec, distinct, 1, iteratorOf)))
	}
	return cells
}

// topologyCell has a source that gives so many events at a time.
func topologyCell(spec window.Spec, distinct, length int) func(*match) error {
	return runCell(spec, distinct, length, func(events []event) stream.Stream[event] {
		return stream.From(stream.Fixed(length, events...).Cycle().Take(laps * len(events)))
	})
}

// channelOf has the room of the rival's channel.
func channelOf(events []event) stream.Stream[event] {
	values := make(chan event, 8192)
	go func() {
		defer close(values)
		for range laps {
			for _, e := range events {
				values <- e
			}
		}
	}()
	return stream.FromChan(values)
}

func iteratorOf(events []event) stream.Stream[event] {
	return stream.FromSeq(func(yield func(event) bool) {
		for range laps {
			for _, e := range events {
				if !yield(e) {
					return
				}
			}
		}
	})
}

// runCell times whole runs, beside a channel that carries so many events at a time.
func runCell(spec window.Spec, distinct, length int, source func([]event) stream.Stream[event]) func(*match) error {
	return func(m *match) error {
		var got, want digest
		traffic := trafficFor(spec, distinct)
		events := make([]event, len(traffic.keys))
		for i, key := range traffic.keys {
			events[i] = event{key, traffic.values[i%batchLen]}
		}
		m.addByHand(func() int {
			sums := stream.Window(stream.MapValues(stream.KeyBy(source(events), eventKey), eventValue), spec, aggregate.Sum[int64]())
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
