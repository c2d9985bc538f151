package batch

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/sash/sash/internal/goroutine"
)

// lifecycle is how a pipeline ends. First its input stops. Then its shards are
// told to finish, and drain; or it halts, and they leave what is left.
type lifecycle struct {
	_ cpu.CacheLinePad
	// gate is read-locked to post parcels and locked to stop input, so that a
	// chunk is accepted whole or not at all. Nobody waits while holding it.
	gate    sync.RWMutex
	batched atomic.Uint64    // events that have passed it
	_       cpu.CacheLinePad // senders write these two, and shards poll what follows

	reason    atomic.Pointer[error] // for which input has stopped
	refusing  chan struct{}         // closed with that
	finishing atomic.Bool

	haltCause atomic.Pointer[error]
	alive     context.Context // the sink's; ends with a halt
	kill      context.CancelCauseFunc

	workers goroutine.Group // those that may be in a user's function
	running atomic.Int32    // shards
	done    chan struct{}   // closed when there is none
	spins   bool            // there is a core for a shard to poll on
}

func (l *lifecycle) initLifecycle(shards int) {
	l.refusing, l.done = make(chan struct{}), make(chan struct{})
	l.alive, l.kill = context.WithCancelCause(context.Background())
	l.running.Store(int32(shards))
	l.spins = runtime.GOMAXPROCS(0) > 1
}

func (l *lifecycle) shardEnded() {
	if l.running.Add(-1) == 0 {
		l.kill(ErrClosed)
		close(l.done)
	}
}

// work calls f, which may call the user's sink, hooks or aggregator. If one of
// them panics the pipeline halts, and none of them may wait for the pipeline.
func (p *Pipeline[K, In, Out]) work(f func()) {
	p.workers.Run(func() { goroutine.Guard(f, func(died *PanicError) { p.halt(died) }) })
}

func (l *lifecycle) halted() bool { return l.haltCause.Load() != nil }

// refusal returns the error for a send, or nil while sends are accepted.
func (p *Pipeline[K, In, Out]) refusal() error {
	reason := p.reason.Load()
	if reason == nil {
		return nil
	}
	dropped := p.dropped()
	if _, died := errors.AsType[*PanicError](dropped); died {
		return dropped
	}
	return *reason
}

func (p *Pipeline[K, In, Out]) stopInput(reason error) {
	p.gate.Lock()
	defer p.gate.Unlock()
	if p.reason.CompareAndSwap(nil, &reason) {
		for _, s := range p.shards {
			s.singles.Close()
		}
		close(p.refusing)
	}
}

func (p *Pipeline[K, In, Out]) finish(reason error) {
	p.stopInput(reason)
	p.gate.Lock() // a barrier is posted before this, or not at all
	p.finishing.Store(true)
	p.gate.Unlock()
	p.rouseAll()
}

func (p *Pipeline[K, In, Out]) halt(cause error) {
	p.haltCause.CompareAndSwap(nil, &cause)
	p.finish(ErrClosed)
	p.kill(cause)
}

// dropped returns a DropError if the pipeline has halted.
func (p *Pipeline[K, In, Out]) dropped() error {
	cause := p.haltCause.Load()
	if cause == nil {
		return nil
	}
	stats := p.Stats()
	return &DropError{Cause: *cause, Events: stats.Dropped, Results: stats.Undelivered, Keys: stats.Keys}
}

// Close refuses further sends, aggregates all that was accepted, delivers every
// open window marked Partial, and ends the pipeline's goroutines. It may be
// called more than once, and during sends.
//
// If the sink has failed, the error is a [*SinkError] with the results that it
// did not take. If ctx ends first, or after a panic, it is a [*DropError]; a
// shard that is stuck in the sink then ends when the sink returns.
func (p *Pipeline[K, In, Out]) Close(ctx context.Context) error {
	if p.workers.HasCaller() {
		return ErrReentrant
	}
	p.finish(ErrClosed)
	select {
	case <-p.done:
	case <-ctx.Done():
		if p.running.Load() > 0 {
			p.halt(ctx.Err())
		}
	}
	return p.outcome()
}

func (p *Pipeline[K, In, Out]) outcome() error {
	sinkErr := p.sinkErr.Load()
	if sinkErr == nil {
		return p.dropped()
	}
	p.mu.Lock()
	failed := &SinkError[K, Out]{Err: *sinkErr, Undelivered: p.undelivered[:len(p.undelivered):len(p.undelivered)]}
	p.mu.Unlock()
	if p.halted() {
		return errors.Join(p.dropped(), failed)
	}
	return failed
}
