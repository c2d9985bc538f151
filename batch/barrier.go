package batch

import (
	"cmp"
	"context"
	"sync/atomic"
)

// barrier has every shard catch up, and then run a function. There is one, used
// by one caller at a time, so that Flush allocates nothing.
type barrier[K comparable, In, Out any] struct {
	turn    chan struct{} // held by the caller
	pending bool          // passed has yet to be received from; guarded by turn
	work    func(*shard[K, In, Out])
	release <-chan struct{} // if set, shards wait for it once they have arrived
	missing atomic.Int32
	passed  chan struct{}
}

func (b *barrier[K, In, Out]) init() {
	b.turn, b.passed = make(chan struct{}, 1), make(chan struct{}, 1)
}

func (b *barrier[K, In, Out]) arrive(s *shard[K, In, Out]) {
	if s.collectBy(never); s.p.halted() {
		return
	}
	release := b.release
	if b.work != nil {
		b.work(s)
	}
	if b.missing.Add(-1) == 0 {
		b.passed <- struct{}{}
	}
	if release != nil {
		<-release
	}
}

// Flush returns once all that was accepted before it is aggregated, and all
// results then due are delivered. It closes no window early.
func (p *Pipeline[K, In, Out]) Flush(ctx context.Context) error {
	return p.atBarrier(ctx, nil, nil, nil)
}

// holding flushes, and calls f while every shard stands still.
func (p *Pipeline[K, In, Out]) holding(ctx context.Context, f func() error) error {
	release := make(chan struct{})
	defer close(release)
	return p.atBarrier(ctx, nil, release, func() (err error) {
		p.work(func() { err = f() })
		return cmp.Or(err, p.dropped())
	})
}

// atBarrier flushes, has each shard do work, and calls then before any other
// barrier is posted. Each of the three may be nil.
func (p *Pipeline[K, In, Out]) atBarrier(ctx context.Context, work func(*shard[K, In, Out]), release <-chan struct{}, then func() error) error {
	b := &p.barrier
	if p.workers.HasCaller() {
		return ErrReentrant
	}
	select {
	case b.turn <- struct{}{}:
		defer func() { <-b.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := p.awaitBarrier(ctx); err != nil { // an earlier caller may have given up on it
		return err
	}
	b.work, b.release = work, release
	if !p.postBarrier() {
		return p.refusal()
	}
	if err := p.awaitBarrier(ctx); err != nil {
		return err
	}
	if err := p.sinkErr.Load(); err != nil {
		return *err
	}
	if then == nil {
		return nil
	}
	return then()
}

func (p *Pipeline[K, In, Out]) postBarrier() bool {
	now := p.time()
	p.gate.Lock() // so that a chunk is before it on all shards, or on none
	defer p.gate.Unlock()
	if p.finishing.Load() {
		return false
	}
	p.barrier.pending = true
	p.barrier.missing.Store(int32(len(p.shards)))
	for _, s := range p.shards {
		s.stop.at = now
		s.post(&s.stop)
	}
	return true
}

func (p *Pipeline[K, In, Out]) awaitBarrier(ctx context.Context) error {
	if !p.barrier.pending {
		return nil
	}
	select {
	case <-p.barrier.passed:
		p.barrier.pending = false
		return nil
	case <-p.alive.Done():
		if p.halted() || p.barrier.missing.Load() > 0 {
			return cmp.Or(p.dropped(), ErrClosed)
		}
		p.barrier.pending = false // a Close came right behind it
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
