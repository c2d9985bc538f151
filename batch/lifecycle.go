package batch

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/sash/sash/internal/goroutine"
)

// lifecycle is how a pipeline ends. There are three steps, and each includes those
// before it:
//
//  1. Input stops: sends are refused, and the shards work on. A failed sink goes
//     this far.
//  2. The shards finish: they take in what was accepted, emit their open windows,
//     and end. Close goes this far.
//  3. The pipeline halts: the shards end as soon as they can, and drop what is left.
//     A panic goes this far, and so does a Close whose context ends.
type lifecycle struct {
	finishing atomic.Bool           // set with the gate locked, after input has stopped
	haltCause atomic.Pointer[error] // set once; nil unless the pipeline has halted

	// ctx is the sink's context. It ends with a halt, or when every shard has ended.
	ctx    context.Context
	cancel context.CancelCauseFunc

	workers goroutine.Group // the goroutines that may be in a user's function
	running atomic.Int32    // shards that have not ended
	done    chan struct{}   // closed when there is none
}

func (l *lifecycle) init(shards int) {
	l.ctx, l.cancel = context.WithCancelCause(context.Background())
	l.running.Store(int32(shards))
	l.done = make(chan struct{})
}

// shardEnded is the last thing that a shard's goroutine does.
func (l *lifecycle) shardEnded() {
	if l.running.Add(-1) == 0 {
		l.cancel(ErrClosed)
		close(l.done)
	}
}

// runAsWorker calls f, which may call the user's sink, hooks or aggregator. If one
// of them panics, the pipeline halts. If one of them makes a call that would wait
// for the pipeline, that call returns [ErrReentrant].
func (c *core) runAsWorker(f func()) {
	c.life.workers.Run(func() {
		goroutine.Guard(f, func(cause *PanicError) { c.halt(cause) })
	})
}

// finish stops input, and tells the shards to finish. It does not wait for them.
func (c *core) finish() {
	c.stopInput(ErrClosed)
	c.gate.mu.Lock() // a barrier is posted before this, or not at all
	c.life.finishing.Store(true)
	c.gate.mu.Unlock()
	c.wakeAll()
}

// halt tells the shards to drop what is left. It does not wait for them.
func (c *core) halt(cause error) {
	c.life.haltCause.CompareAndSwap(nil, &cause)
	c.finish()
	c.life.cancel(cause)
}

func (c *core) halted() bool { return c.life.haltCause.Load() != nil }

// dropError returns a [DropError] if the pipeline has halted, and otherwise nil.
func (c *core) dropError() error {
	cause := c.life.haltCause.Load()
	if cause == nil {
		return nil
	}
	stats := c.stats()
	return &DropError{Cause: *cause, Events: stats.Dropped, Results: stats.Undelivered, Keys: stats.Keys}
}

// close is [Pipeline.Close].
func (c *core) close(ctx context.Context) error {
	if c.life.workers.HasCaller() {
		return ErrReentrant
	}
	c.finish()
	select {
	case <-c.life.done:
	case <-ctx.Done():
		if c.life.running.Load() > 0 {
			c.halt(ctx.Err())
		}
	}
	return c.closeError()
}

// closeError reports a halt, a failed sink, both, or with nil neither.
func (c *core) closeError() error {
	sinkErr := c.delivery.sinkErr.Load()
	if sinkErr == nil {
		return c.dropError()
	}
	failed := c.delivery.newSinkError(*sinkErr)
	if c.halted() {
		return errors.Join(c.dropError(), failed)
	}
	return failed
}
