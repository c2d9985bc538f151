package main

import (
	"fmt"
	"time"

	"github.com/sash/sash/batch"
	"github.com/sash/sash/window"
)

func sendCells() (cells []row) {
	for _, distinct := range []int{1, 1000} {
		for _, batch := range []int{1, 8, 16, 64, 1024} {
			count := window.TumblingCount(100)
			cells = append(cells, cell(fmt.Sprint("send/processing/count-100/", distinct), batch, true, sendCell(count, distinct, batch, false)))
			for _, s := range keyedShapes() {
				if s.name == "sliding-dense" || s.name == "session-long" {
					cells = append(cells, cell(fmt.Sprintf("send/event/%s/%d", s.name, distinct), batch, true, sendCell(s.spec(time.Duration(distinct)), distinct, batch, true)))
				}
			}
			cells = append(cells, cell(fmt.Sprint("topology/count-100/", distinct), batch, true, topologyCell(count, distinct, batch)))
		}
	}
	return cells
}

// post is a channel in front of a goroutine with hand-written windows. It
// carries single events, or else batches that come back through a second channel.
type post struct {
	events        chan stampedEvent
	batches, free chan *eventBatch
	flushed       chan struct{}
}

type stampedEvent struct {
	event
	time window.Time
}

type eventBatch struct {
	keys, values []int64
	times        []window.Time
}

// newPost returns the functions that send and flush.
func newPost(m *match, batch int, add func([]int64, []window.Time, []int64)) (send func([]int64, []window.Time, []int64), flush func()) {
	const room = 8192
	p := &post{make(chan stampedEvent, room), make(chan *eventBatch, room/batch), make(chan *eventBatch, room/batch), make(chan struct{})}
	m.cleanup = append(m.cleanup, func() { close(p.events); close(p.batches) })
	if batch == 1 {
		go p.takeEvents(add)
		return p.sendEvents, func() { p.events <- stampedEvent{time: -1}; <-p.flushed }
	}
	for range cap(p.free) {
		p.free <- new(eventBatch)
	}
	go p.takeBatches(add)
	return p.sendBatch, func() { p.batches <- nil; <-p.flushed }
}

func (p *post) sendEvents(keys []int64, times []window.Time, values []int64) {
	for i, key := range keys {
		p.events <- stampedEvent{event{key, values[i]}, times[i]}
	}
}

func (p *post) takeEvents(add func([]int64, []window.Time, []int64)) {
	keys, times, values := make([]int64, 1), make([]window.Time, 1), make([]int64, 1)
	for e := range p.events {
		if keys[0], times[0], values[0] = e.key, e.time, e.value; e.time < 0 {
			p.flushed <- struct{}{}
		} else {
			add(keys, times, values)
		}
	}
}

func (p *post) sendBatch(keys []int64, times []window.Time, values []int64) {
	b := <-p.free
	b.keys, b.times, b.values = append(b.keys[:0], keys...), append(b.times[:0], times...), append(b.values[:0], values...)
	p.batches <- b
}

func (p *post) takeBatches(add func([]int64, []window.Time, []int64)) {
	for b := range p.batches {
		if b == nil {
			p.flushed <- struct{}{}
			continue
		}
		add(b.keys, b.times, b.values)
		p.free <- b
	}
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

func sendCell(spec window.Spec, distinct, length int, stamped bool) func(*match) error {
	return func(m *match) error {
		var got, want digest
		var options batch.Options
		if stamped {
			options.Time = batch.EventTime(0).Recorded()
		}
		p := newSums[int64](m, spec, options, got.add)
		send := func(keys []int64, times []window.Time, values []int64) {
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
		}
		sendRival, flushRival := newPost(m, length, keyedByHand(spec, want.add))
		sash, rival := trafficFor(spec, distinct), trafficFor(spec, distinct)
		m.addByHand(
			flushed(sash.step(length, send), func() { check(p.Flush(background)) }),
			flushed(rival.step(length, sendRival), flushRival))
		m.warmUpOn(spec, distinct, sash, rival)
		return got.check(&want)
	}
}
