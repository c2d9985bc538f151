package main

import "github.com/sash/sash/window"

// post is a channel in front of a goroutine with hand-written windows. It
// carries single events, or else batches that come back through a second channel.
type post[K comparable] struct {
	events        chan stampedEvent[K]
	batches, free chan *eventBatch[K]
	flushed       chan struct{}
}

type stampedEvent[K comparable] struct {
	key   K
	value int64
	time  window.Time
}

type eventBatch[K comparable] struct {
	keys   []K
	values []int64
	times  []window.Time
}

// newPost returns the functions that send and flush.
func newPost[K comparable](m *match, batch int, add func([]K, []window.Time, []int64)) (send func([]K, []window.Time, []int64), flush func()) {
	const room = 8192
	p := &post[K]{make(chan stampedEvent[K], room), make(chan *eventBatch[K], room/batch), make(chan *eventBatch[K], room/batch), make(chan struct{})}
	m.cleanup = append(m.cleanup, func() { close(p.events); close(p.batches) })
	if batch == 1 {
		go p.takeEvents(add)
		return p.sendEvents, func() { p.events <- stampedEvent[K]{time: -1}; <-p.flushed }
	}
	for range cap(p.free) {
		p.free <- new(eventBatch[K])
	}
	go p.takeBatches(add)
	return p.sendBatch, func() { p.batches <- nil; <-p.flushed }
}

func (p *post[K]) sendEvents(keys []K, times []window.Time, values []int64) {
	for i, key := range keys {
		p.events <- stampedEvent[K]{key, values[i], times[i]}
	}
}

func (p *post[K]) takeEvents(add func([]K, []window.Time, []int64)) {
	keys, times, values := make([]K, 1), make([]window.Time, 1), make([]int64, 1)
	for e := range p.events {
		if keys[0], times[0], values[0] = e.key, e.time, e.value; e.time < 0 {
			p.flushed <- struct{}{}
		} else {
			add(keys, times, values)
		}
	}
}

func (p *post[K]) sendBatch(keys []K, times []window.Time, values []int64) {
	b := <-p.free
	b.keys, b.times, b.values = append(b.keys[:0], keys...), append(b.times[:0], times...), append(b.values[:0], values...)
	p.batches <- b
}

func (p *post[K]) takeBatches(add func([]K, []window.Time, []int64)) {
	for b := range p.batches {
		if b == nil {
			p.flushed <- struct{}{}
			continue
		}
		add(b.keys, b.times, b.values)
		p.free <- b
	}
}
