package batch

import (
	"context"
	"errors"
	"reflect"
	"sync/atomic"
	"time"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/engine"
	"github.com/sash/sash/window"
)

// Sink receives results, at most 1024 a call. The values are its own, but the
// slice is only lent. Its context ends if the pipeline stops short.
//
// While it runs, senders may have to wait, so it can retry without losing
// anything. If it returns an error it is not called again: see [SinkError].
type Sink[K comparable, Out any] func(ctx context.Context, results []window.Result[K, Out]) error

// Pipeline keeps windows for each key. Any goroutine may call any method. It
// runs until [Pipeline.Close] or [Pipeline.Suspend].
type Pipeline[K comparable, In, Out any] struct {
	// These never change, so senders share them without contention.
	columns typedColumns[K, In]
	queues  []typedQueue[K, In] // one for each of core.shards
	feeds   []Feed[K, In, Out]  // one for each of core.feeds

	onLate, onOverCap atomic.Pointer[func(window.Event[K, In])]

	// core is not embedded, since each promoted method would be compiled into the
	// user's package as a wrapper.
	core core
}

// New starts a pipeline. The aggregator is called from several goroutines.
func New[K comparable, In, Acc, Out any](
	spec window.Spec, agg aggregate.Aggregator[In, Acc, Out], sink Sink[K, Out], options Options,
) (*Pipeline[K, In, Out], error) {
	return newPipeline(spec, agg, sink, options, time.Now)
}

// newPipeline is New with a wall clock that a test can replace.
func newPipeline[K comparable, In, Acc, Out any](
	spec window.Spec, agg aggregate.Aggregator[In, Acc, Out], sink Sink[K, Out], options Options, wall func() time.Time,
) (*Pipeline[K, In, Out], error) {
	if sink == nil {
		return nil, errors.New("batch: sink is nil")
	}
	options, err := options.resolve(reflect.TypeFor[event[K, In]]().Size())
	if err != nil {
		return nil, err
	}
	p := &Pipeline[K, In, Out]{columns: newTypedColumns[K, In](options.Shards)}
	config, err := engine.Configure[K, In, Acc, Out](spec, agg)
	if err != nil {
		return nil, err
	}
	if err := options.configure(&config, spec); err != nil {
		return nil, err
	}
	out := &output[K, Out]{sink: sink}

	c := &p.core
	c.init(spec, options, wall, &p.columns, config, out.sinkError)
	c.initCombiners(config)

	onLate, onOverCap := engine.Receiver(guardHook(c, &p.onLate)), engine.Receiver(guardHook(c, &p.onOverCap))
	p.queues = make([]typedQueue[K, In], options.Shards)
	for i := range p.queues {
		s := c.addShard()
		p.queues[i] = newTypedQueue[K, In](s, options.QueueSize)
		results := newTypedResults(out)
		e := engine.New(config, results.emitter(s))
		e.OnLate(onLate)
		e.OnOverCap(onOverCap)
		s.connect(&p.queues[i], e, results)
	}

	c.start()
	for _, state := range c.feeds {
		p.feeds = append(p.feeds, Feed[K, In, Out]{pipeline: p, state: state})
	}
	return p, nil
}

// OnLate sets the hook for events that come after all their windows have fired.
// Set it before sending. It takes turns with the sink.
func (p *Pipeline[K, In, Out]) OnLate(hook func(window.Event[K, In])) { p.onLate.Store(&hook) }

// OnOverCap is OnLate for the events that [Options.MaxKeys] turns away.
func (p *Pipeline[K, In, Out]) OnOverCap(hook func(window.Event[K, In])) { p.onOverCap.Store(&hook) }

// Advance moves the watermark to t, unless it is there already, after all that
// has been accepted. It does not wait for the results: Flush does. Processing
// time refuses it.
func (p *Pipeline[K, In, Out]) Advance(t window.Time) error { return p.core.advance(t) }

// Flush returns once all that was accepted before it is aggregated, and all
// results then due are delivered. It closes no window early.
func (p *Pipeline[K, In, Out]) Flush(ctx context.Context) error { return p.core.flush(ctx) }

// Stats returns the counts so far. It takes no lock and never waits.
func (p *Pipeline[K, In, Out]) Stats() Stats { return p.core.stats() }

// Close refuses further sends, aggregates all that was accepted, delivers every
// open window marked Partial, and ends the pipeline's goroutines. It may be
// called more than once, and during sends.
//
// If the sink has failed, the error is a [*SinkError] with the results that it
// did not take. If ctx ends first, or after a panic, it is a [*DropError]; a
// shard that is stuck in the sink then ends when the sink returns.
func (p *Pipeline[K, In, Out]) Close(ctx context.Context) error { return p.core.close(ctx) }

// CanSnapshot is [window.Keyed.CanSnapshot] for the pipeline.
func (p *Pipeline[K, In, Out]) CanSnapshot() error { return p.core.canSnapshot() }

// AppendSnapshot flushes, and appends the watermark and every open window to
// dst. The snapshot holds all that was accepted before the call, and perhaps
// some of what is sent during it. Each shard stalls only to encode its own keys.
func (p *Pipeline[K, In, Out]) AppendSnapshot(ctx context.Context, dst []byte) ([]byte, error) {
	return p.core.appendSnapshot(ctx, dst)
}

// Suspend stops the pipeline for a restart. It refuses further sends, delivers
// what is due, and appends a snapshot to dst in place of emitting the open
// windows. On an error no window is lost: the caller can still Close.
func (p *Pipeline[K, In, Out]) Suspend(ctx context.Context, dst []byte) ([]byte, error) {
	return p.core.suspend(ctx, dst)
}

// Restore loads a snapshot into a pipeline that has had no event. Its shards,
// lag and feeds may differ from those that took it. On an error, which wraps one
// of window's snapshot errors if the data is at fault, it stays empty.
//
// In processing time, windows that ended in the meantime fire at once, and if
// the clock is behind the snapshot, time stands still until it has caught up.
func (p *Pipeline[K, In, Out]) Restore(data []byte) error { return p.core.restore(data) }
