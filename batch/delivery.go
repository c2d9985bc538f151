package batch

import (
	"fmt"
	"sync/atomic"

	"github.com/sash/sash/window"
)

// delivery is what the shards share in order to call the user's sink and hooks.
type delivery struct {
	// turn holds a token while a shard is in the sink or a hook. It is a channel so
	// that a halt can cut the wait short, and is nil if shards need not take turns.
	turn chan struct{}
	// sinkErr is the sink's first error. A shard that sees it calls the sink no more.
	sinkErr atomic.Pointer[error]
	// newSinkError wraps that error in a [SinkError] with the undelivered results.
	newSinkError func(error) error
}

func (d *delivery) init(options Options, newSinkError func(error) error) {
	d.newSinkError = newSinkError
	if options.Shards > 1 && !options.ConcurrentSink {
		d.turn = make(chan struct{}, 1)
	}
}

// takeTurn waits until the shard may call the sink or a hook, or reports false if
// the pipeline has halted. Nobody gets a turn after a halt, so a shard that is told
// false, or that panics in its turn, need not call endTurn.
func (c *core) takeTurn() bool {
	if c.delivery.turn != nil {
		select {
		case c.delivery.turn <- struct{}{}:
		case <-c.life.ctx.Done():
		}
	}
	return !c.halted()
}

func (c *core) endTurn() {
	if c.delivery.turn != nil {
		<-c.delivery.turn
	}
}

// guardHook returns the hook that the engines call. It calls the user's hook, if
// slot holds one by then, in turn with the sink.
func guardHook[Event any](c *core, slot *atomic.Pointer[func(Event)]) func(Event) {
	return func(e Event) {
		hook := slot.Load()
		if hook == nil || *hook == nil {
			return
		}
		if c.takeTurn() {
			(*hook)(e)
			c.endTurn()
		}
	}
}

// deliver publishes the shard's counts, and hands its results to the sink. After a
// halt the counts stand still, so that they agree with the [DropError], and the
// results are dropped.
func (s *shard) deliver() {
	c := s.core
	if !c.halted() {
		s.publishCounts()
	}
	if s.results.len() == 0 {
		return
	}
	if c.followsClock && c.spec.Kind() == window.KindDuration {
		// A window that began before the stream did may have missed events.
		s.results.setPartialBefore(c.streamStart.load())
	}
	if c.takeTurn() {
		s.sinkOrKeep()
		c.endTurn()
	}
	s.results.reset()
}

// sinkOrKeep gives the results to the sink. If that fails, or has failed before,
// it keeps them for Close to hand back. The first failure stops input.
func (s *shard) sinkOrKeep() {
	c := s.core
	if c.delivery.sinkErr.Load() == nil {
		err := s.results.callSink(c.life.ctx)
		if err == nil {
			s.counts.delivered.Add(uint64(s.results.len()))
			return
		}
		// Concurrent sinks may fail together, and all then report the first error.
		c.delivery.sinkErr.CompareAndSwap(nil, new(fmt.Errorf("batch: sink: %w", err)))
		c.stopInput(*c.delivery.sinkErr.Load())
	}
	s.results.keepUndelivered()
}
