package batch

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/sash/sash/window"
)

const maxResults = 1024

// delivery is how shards reach the user's sink and hooks.
type delivery[K comparable, Out any] struct {
	sink Sink[K, Out]
	// turn is held by the shard that is in the sink or a hook. It is a channel
	// so that waiting can be cut short, and nil if shards need not take turns.
	turn chan struct{}

	sinkErr     atomic.Pointer[error]
	mu          sync.Mutex
	undelivered []window.Result[K, Out] // after sinkErr
}

func (d *delivery[K, Out]) initDelivery(sink Sink[K, Out], options Options) {
	if d.sink = sink; options.Shards > 1 && !options.ConcurrentSink {
		d.turn = make(chan struct{}, 1)
	}
}

// enter takes the turn, or reports false if the pipeline has halted.
func (p *Pipeline[K, In, Out]) enter() bool {
	if p.turn != nil {
		select {
		case p.turn <- struct{}{}:
		case <-p.alive.Done():
		}
	}
	return !p.halted()
}

func (p *Pipeline[K, In, Out]) leave() {
	if p.turn != nil {
		<-p.turn
	}
}

func (p *Pipeline[K, In, Out]) hook(slot *atomic.Pointer[func(window.Event[K, In])]) func(window.Event[K, In]) {
	return func(e window.Event[K, In]) {
		if hook := slot.Load(); hook != nil && *hook != nil && p.enter() {
			(*hook)(e)
			p.leave()
		}
	}
}

// emitter returns the engine's emit. It is no method value, and copies field by
// field, since a copy of a whole Result stalls on the stores that made it.
func (s *shard[K, In, Out]) emitter() func(window.Result[K, Out]) {
	return func(r window.Result[K, Out]) {
		s.results = s.results[:len(s.results)+1]
		to := &s.results[len(s.results)-1]
		to.Key, to.Start, to.End, to.Value, to.Partial = r.Key, r.Start, r.End, r.Value, r.Partial
		if len(s.results) == maxResults {
			s.deliver()
		}
	}
}

// markEarly marks the windows that began before the clock was watched.
func (p *Pipeline[K, In, Out]) markEarly(results []window.Result[K, Out]) {
	if !p.stamps || p.spec.Kind() != window.KindDuration {
		return
	}
	started := window.Time(p.started.Load())
	for i := range results {
		if results[i].Start < started {
			results[i].Partial = true
		}
	}
}

// deliver publishes the shard's counts and hands its results to the sink.
func (s *shard[K, In, Out]) deliver() {
	if !s.p.halted() {
		stats := s.engine.Stats()
		stats.Aggregated += s.combined
		s.counts.publish(stats)
	}
	if len(s.results) == 0 {
		return
	}
	if s.p.markEarly(s.results); s.p.enter() {
		s.callSink()
		s.p.leave()
	}
	clear(s.results)
	s.results = s.results[:0]
}

func (s *shard[K, In, Out]) callSink() {
	p := s.p
	if p.sinkErr.Load() == nil {
		err := p.sink(p.alive, s.results)
		if err == nil {
			s.counts.delivered.Add(uint64(len(s.results)))
			return
		}
		p.sinkErr.CompareAndSwap(nil, new(fmt.Errorf("batch: sink: %w", err)))
		p.stopInput(*p.sinkErr.Load())
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.undelivered = append(p.undelivered, s.results...)
}
