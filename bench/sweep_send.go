package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/sash/sash/batch"
	"github.com/sash/sash/window"
)

func sendCells() (cells []row) {
	shapes := []string{"count-100", "count-100x10", "tumbling-dense", "tumbling-sparse", "sliding-dense", "session-long", "batch-full"}
	for _, distinct := range []int{1, 1000, 50_000} {
		for _, length := range []int{1, 8, 16, 64, 1024} {
			add := func(id string, build func(*match) error) {
				cells = append(cells, cell(fmt.Sprint(id, "/", distinct), length, true, build))
			}
			for _, s := range keyedShapes() {
				spec, time := s.spec(time.Duration(distinct)*apart), "event"
				if spec.Kind() == window.KindCount {
					time = "processing"
				}
				if slices.Contains(shapes, s.name) && (distinct <= 1000 || s.name == "session-long") {
					add("send/"+time+"/"+s.name, sendCell(spec, distinct, length))
				}
			}
			if distinct > 1000 { // long windows would take too long to fill
				add("send/processing/count-4", sendCell(window.TumblingCount(4), distinct, length))
			} else {
				add("topology/count-100", topologyCell(window.TumblingCount(100), distinct, length))
			}
			add("send/processing/strings", stringCell(distinct, length))
			add("send/processing/shards", shardsCell(distinct, length))
			add("send/processing/clock", clockCell(distinct, length))
		}
	}
	return cells
}

// flushed returns a step of several, since the flush at its end is not what is measured.
func flushed(step func() int, flush func()) func() int {
	return func() (events int) {
		for events < 1<<16 {
			events += step()
		}
		flush()
		return events
	}
}

// sendTo returns the functions that send so many events to p, and flush it.
func sendTo[K comparable](p *batch.Pipeline[K, int64, int64], length int, stamped bool) (send func([]K, []window.Time, []int64), flush func()) {
	return func(keys []K, times []window.Time, values []int64) {
		switch {
		case length == 1 && stamped:
			check(p.SendAt(background, keys[0], times[0], values[0]))
		case length == 1:
			check(p.Send(background, keys[0], values[0]))
		case stamped:
			must(p.SendBatchAt(background, keys, times, values))
		default:
			must(p.SendBatch(background, keys, values))
		}
	}, func() { check(p.Flush(background)) }
}

// sendCell is in event time, unless the window goes by count.
func sendCell(spec window.Spec, distinct, length int) func(*match) error {
	return func(m *match) error {
		var got, want digest
		var options batch.Options
		stamped := spec.Kind() != window.KindCount
		if stamped {
			options.Time = batch.EventTime(0).Recorded()
		}
		send, flush := sendTo(newSums[int64](m, spec, options, got.add), length, stamped)
		sendRival, flushRival := newPost(m, length, keyedByHand(spec, want.add))
		sash, rival := trafficFor(spec, distinct), trafficFor(spec, distinct)
		m.addByHand(flushed(sash.step(length, send), flush), flushed(rival.step(length, sendRival), flushRival))
		m.warmUpOn(spec, distinct, sash, rival)
		return got.check(&want)
	}
}

// addUnstamped adds a heat in processing time, and warms it up.
func addUnstamped[K comparable](m *match, p *batch.Pipeline[K, int64, int64], byHand func([]K, []int64), keys []K, length int) {
	times, values := make([]window.Time, 1), randomValues[int64](batchLen)
	step := func(send func([]K, []window.Time, []int64), flush func()) func() int {
		return flushed(func() int {
			for at := 0; at < len(keys); at += length {
				send(keys[at:at+length], times, values[at%batchLen:][:length])
			}
			return len(keys)
		}, flush)
	}
	m.addByHand(step(sendTo(p, length, false)), step(newPost(m, length, func(keys []K, _ []window.Time, values []int64) { byHand(keys, values) })))
	m.warmUp(2)
}

func lapOf[K comparable](distinct int, keyOf func(int) K) []K {
	return randomKeys(max(cachedValues, distinct/batchLen*4*batchLen), distinct, keyOf)
}

func stringCell(distinct, length int) func(*match) error {
	return func(m *match) error {
		var got, want digest
		size := min(100, 200_000/distinct)
		byHand := &countMap[string]{int64(size), map[string]*keyState{}, func(_ string, sum int64) { want.add(sum) }}
		addUnstamped(m, newSums[string](m, window.TumblingCount(size), batch.Options{}, got.add), byHand.addBatch, lapOf(distinct, stringKey), length)
		return got.check(&want)
	}
}

// clockCell has a window on the clock that is too long to end, so that its rival
// is the bare map of one that a ticker would empty.
func clockCell(distinct, length int) func(*match) error {
	return func(m *match) error {
		build := func(m *match, emit func(int64)) map[int64]*keyState {
			byHand := &countMap[int64]{states: map[int64]*keyState{}}
			addUnstamped(m, newSums[int64](m, window.TumblingDuration(window.MaxDuration), batch.Options{}, emit), byHand.addBatch, lapOf(distinct, intKey), length)
			return byHand.states
		}
		build(m, func(int64) {})

		var got, want digest
		trial := new(match)
		for _, state := range build(trial, got.add) {
			want.add(state.sum)
		}
		trial.close()
		return got.check(&want)
	}
}

func shardsCell(distinct, length int) func(*match) error {
	return func(m *match) error {
		var got, want digest
		size := min(100, 200_000/distinct)
		byHand := &countMap[int64]{int64(size), map[int64]*keyState{}, func(_, sum int64) { want.add(sum) }}
		addUnstamped(m, newSums[int64](m, window.TumblingCount(size), batch.Options{Shards: 4}, got.add), byHand.addBatch, lapOf(distinct, intKey), length)
		return got.check(&want)
	}
}
