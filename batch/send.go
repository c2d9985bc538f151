package batch

import (
	"context"
	"errors"
	"fmt"

	"github.com/sash/sash/internal/pause"
	"github.com/sash/sash/internal/progress"
	"github.com/sash/sash/ring"
	"github.com/sash/sash/window"
)

// single is an event in a shard's queue.
type single[K comparable, In any] struct {
	key   K
	value In
	time  window.Time
	mark  window.Time // as in columns
}

// Send adds an event in processing time. It takes no lock unless the shard is
// asleep or full; then it waits for room, or for ctx to end.
//
// An event whose send succeeded is covered by Flush and Close. The events that
// one goroutine sends for one key keep their order, by whichever methods.
func (p *Pipeline[K, In, Out]) Send(ctx context.Context, key K, value In) error {
	return p.send(ctx, true, key, value)
}

// TrySend is Send that never waits: it returns [ErrFull] instead.
func (p *Pipeline[K, In, Out]) TrySend(key K, value In) error {
	return p.send(context.Background(), false, key, value)
}

// SendAt is Send in event time or manual time.
func (p *Pipeline[K, In, Out]) SendAt(ctx context.Context, key K, t window.Time, value In) error {
	return p.sendAt(ctx, true, nil, key, t, value)
}

// TrySendAt is TrySend in event time or manual time.
func (p *Pipeline[K, In, Out]) TrySendAt(key K, t window.Time, value In) error {
	return p.sendAt(context.Background(), false, nil, key, t, value)
}

func (p *Pipeline[K, In, Out]) send(ctx context.Context, wait bool, key K, value In) error {
	if p.options.Time.mode != processing {
		return p.refuse(1, p.checkMode(false, nil))
	}
	if err := p.hasher.Check(key); err != nil {
		return p.refuse(1, fmt.Errorf("batch: %w", err))
	}
	e := single[K, In]{key: key, value: value}
	if p.timed {
		e.mark = p.now()
	}
	s := p.shards[0]
	if len(p.shards) > 1 {
		s = p.shards[p.shardIndex(key)]
	}
	if s.singles.TryPush(e) != nil {
		return p.pushSlowly(ctx, wait, nil, s, e)
	}
	s.rouse()
	return nil
}

func (p *Pipeline[K, In, Out]) sendAt(ctx context.Context, wait bool, feed *Feed[K, In, Out], key K, t window.Time, value In) error {
	if err := p.checkMode(true, feed); err != nil {
		return p.refuse(1, err)
	}
	if err := p.hasher.Check(key); err != nil {
		return p.refuse(1, fmt.Errorf("batch: %w", err))
	}
	if t < window.MinTime || t > window.MaxTime {
		return p.refuse(1, t.Validate())
	}
	var moved progress.Progress
	p.beginProgress(&moved, feed)
	e := single[K, In]{key, value, t, moved.Mark}
	if s := p.shards[p.shardIndex(key)]; s.singles.TryPush(e) == nil {
		s.rouse()
	} else if err := p.pushSlowly(ctx, wait, feed, s, e); err != nil {
		return err
	}
	if p.follows {
		moved.Step(t)
		p.publish(&moved, feed)
	}
	return nil
}

// checkMode refuses a send that does not fit the kind of time.
func (p *Pipeline[K, In, Out]) checkMode(stamped bool, feed *Feed[K, In, Out]) error {
	switch mode := p.options.Time.mode; {
	case stamped && mode == processing:
		return errors.New("batch: Options.Time is processing time, which stamps events itself: use Send, TrySend or SendBatch")
	case !stamped && mode != processing:
		return fmt.Errorf("batch: Options.Time is %v, which needs timestamps: use SendAt, TrySendAt or SendBatchAt", mode)
	case feed == nil && len(p.feeds) > 0:
		return fmt.Errorf("batch: Options.Feeds is %q, so events go through Pipeline.Feed", p.options.Feeds)
	}
	return nil
}

func (p *Pipeline[K, In, Out]) refuse(events int, err error) error {
	p.refused.Add(uint64(events))
	return err
}

// pushSlowly follows a push that failed.
func (p *Pipeline[K, In, Out]) pushSlowly(ctx context.Context, wait bool, feed *Feed[K, In, Out], s *shard[K, In, Out], e single[K, In]) error {
	if wait {
		// The shard offers room when it sees a waiter, and each waiter that
		// leaves passes the offer on.
		s.waiters.Add(1)
		defer func() {
			s.waiters.Add(-1)
			s.offerRoom()
		}()
	}
	for {
		if p.stamps {
			e.mark = p.now()
		}
		switch err := s.singles.TryPush(e); {
		case err == nil:
			s.rouse()
			return nil
		case errors.Is(err, ring.ErrClosed):
			return p.refuse(1, p.refusal())
		case !wait:
			return p.refuse(1, ErrFull)
		}
		if pause.Enabled {
			pause.At("sender found no room")
		}
		if _, err := await(ctx, p, feed, s.room); err != nil {
			return p.refuse(1, err)
		}
	}
}

// await is how a sender waits for room.
func await[T any, K comparable, In, Out any](ctx context.Context, p *Pipeline[K, In, Out], feed *Feed[K, In, Out], room <-chan T) (got T, err error) {
	select {
	case got = <-room:
		return got, nil
	default:
	}
	if p.workers.HasCaller() {
		return got, ErrReentrant
	}
	p.blocked.Add(1)
	defer p.blocked.Add(-1)
	feed.waiting(1)
	defer feed.waiting(-1)
	select {
	case got = <-room:
		return got, nil
	case <-p.refusing:
		return got, p.refusal()
	case <-ctx.Done():
		return got, ctx.Err()
	}
}
