package batch

import (
	"cmp"
	"context"
	"sync/atomic"
)

// barrier is a control message that goes to every shard at once, and tells its
// caller when they have all reached it. By then each has aggregated what was
// accepted before it, and delivered what was due.
//
// A pipeline has one, which callers use in turn, so that Flush allocates nothing.
type barrier struct {
	turn chan struct{} // holds a token while a caller uses the barrier
	// pending says that the barrier was posted, and that passed has not been received
	// from since. A caller that gives up leaves it set for the next. Guarded by turn.
	pending bool

	// The caller sets these two before it posts the barrier. Either may be nil.
	eachShard func(*shard)    // called by each shard as it arrives
	release   <-chan struct{} // each shard waits for it after arriving

	missing atomic.Int32  // shards that have yet to arrive
	passed  chan struct{} // gets a token from the last to arrive
}

func (b *barrier) init() {
	b.turn = make(chan struct{}, 1)
	b.passed = make(chan struct{}, 1)
}

// flush is [Pipeline.Flush].
func (c *core) flush(ctx context.Context) error { return c.runBarrier(ctx, nil, nil, nil) }

// whileHeld flushes, and calls f while every shard stands still. So f may use
// what is otherwise the shards' own, and with it the user's aggregator.
func (c *core) whileHeld(ctx context.Context, f func() error) error {
	release := make(chan struct{})
	defer close(release)
	return c.runBarrier(ctx, nil, release, func() error {
		var err error
		c.runAsWorker(func() { err = f() })
		return cmp.Or(err, c.dropError())
	})
}

// runBarrier posts the barrier with eachShard and release, and waits for every
// shard to arrive. If all went well it calls then, before any other caller gets the
// barrier. Each of the three may be nil.
func (c *core) runBarrier(
	ctx context.Context, eachShard func(*shard), release <-chan struct{}, then func() error,
) error {
	if c.life.workers.HasCaller() {
		return ErrReentrant
	}
	b := &c.barrier
	select {
	case b.turn <- struct{}{}:
		defer func() { <-b.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := c.awaitBarrier(ctx); err != nil { // an earlier caller may have given up on it
		return err
	}
	if !c.postBarrier(eachShard, release) {
		return c.refusal()
	}
	if err := c.awaitBarrier(ctx); err != nil {
		return err
	}
	if err := c.delivery.sinkErr.Load(); err != nil {
		return *err
	}
	if then == nil {
		return nil
	}
	return then()
}

// postBarrier posts the barrier, or reports false if the shards have been told to
// finish and so might not see it.
func (c *core) postBarrier(eachShard func(*shard), release <-chan struct{}) bool {
	watermark := c.currentWatermark()
	c.gate.mu.Lock() // so that a segment is before the barrier on all shards, or on none
	defer c.gate.mu.Unlock()
	if c.life.finishing.Load() {
		return false
	}
	b := &c.barrier
	b.pending = true
	b.eachShard = eachShard
	b.release = release
	b.missing.Store(int32(len(c.shards)))
	for _, s := range c.shards {
		s.postControl((*shard).arriveAtBarrier, watermark)
	}
	return true
}

// arriveAtBarrier is the barrier's control message.
func (s *shard) arriveAtBarrier() {
	s.collectAll()
	if s.core.halted() {
		return
	}
	b := &s.core.barrier
	release := b.release // read first, since the next caller may replace it once all have arrived
	if b.eachShard != nil {
		b.eachShard(s)
	}
	if b.missing.Add(-1) == 0 {
		b.eachShard = nil // it may hold a snapshot, whose caller may have given up
		b.passed <- struct{}{}
	}
	if release != nil {
		<-release
	}
}

// awaitBarrier waits until every shard has arrived, if the barrier is pending.
func (c *core) awaitBarrier(ctx context.Context) error {
	b := &c.barrier
	if !b.pending {
		return nil
	}
	select {
	case <-b.passed:
	case <-c.life.ctx.Done():
		if c.halted() || b.missing.Load() > 0 {
			return cmp.Or(c.dropError(), ErrClosed)
		}
		// Every shard arrived, and a Close came right behind the barrier.
	case <-ctx.Done():
		return ctx.Err()
	}
	b.pending = false
	return nil
}
