package batch

import (
	"context"

	"github.com/sash/sash/internal/progress"
	"github.com/sash/sash/window"
)

// Send adds an event in processing time. It takes no lock unless the shard is
// asleep or full; then it waits for room, or for ctx to end.
//
// An event whose send succeeded is covered by Flush and Close. The events that
// one goroutine sends for one key keep their order, by whichever methods.
func (p *Pipeline[K, In, Out]) Send(ctx context.Context, key K, value In) error {
	return p.send(ctx, waitIfFull, key, value)
}

// TrySend is Send that never waits: it returns [ErrFull] instead.
func (p *Pipeline[K, In, Out]) TrySend(key K, value In) error {
	return p.send(context.Background(), failIfFull, key, value)
}

// SendAt is Send in event time or manual time.
func (p *Pipeline[K, In, Out]) SendAt(ctx context.Context, key K, t window.Time, value In) error {
	return p.sendAt(ctx, waitIfFull, nil, key, t, value)
}

// TrySendAt is TrySend in event time or manual time.
func (p *Pipeline[K, In, Out]) TrySendAt(key K, t window.Time, value In) error {
	return p.sendAt(context.Background(), failIfFull, nil, key, t, value)
}

// send queues one event in processing time.
func (p *Pipeline[K, In, Out]) send(ctx context.Context, ifFull fullPolicy, key K, value In) error {
	c := &p.core
	if c.options.Time.mode != processingTime {
		return c.refuse(1, c.checkMode(withoutTimes, nil))
	}
	if err := p.columns.hasher.Check(key); err != nil {
		return c.refuseKey(err)
	}
	e := event[K, In]{key: key, value: value}
	if c.needsTime {
		e.watermark = c.now()
	}
	q := &p.queues[0]
	if len(p.queues) > 1 { // shardOf is not inlined, so one shard is spared the call
		q = &p.queues[p.columns.shardOf(key)]
	}
	if q.events.TryPush(e) != nil {
		return q.pushSlow(ctx, ifFull, nil, e)
	}
	q.shard.wake()
	return nil
}

// sendAt queues one event that has a timestamp. The feed is nil if the event did
// not come through one.
func (p *Pipeline[K, In, Out]) sendAt(
	ctx context.Context, ifFull fullPolicy, feed *feedState, key K, t window.Time, value In,
) error {
	c := &p.core
	if err := c.checkMode(withTimes, feed); err != nil {
		return c.refuse(1, err)
	}
	if err := p.columns.hasher.Check(key); err != nil {
		return c.refuseKey(err)
	}
	if t < window.MinTime || t > window.MaxTime {
		return c.refuse(1, t.Validate())
	}
	var moved progress.Progress
	c.beginProgress(&moved, feed)
	e := event[K, In]{key: key, value: value, time: t, watermark: window.Time(moved.Watermark)}
	q := &p.queues[p.columns.shardOf(key)]
	if q.events.TryPush(e) == nil {
		q.shard.wake()
	} else if err := q.pushSlow(ctx, ifFull, feed, e); err != nil {
		return err
	}
	if c.followsEvents {
		moved.Step(int64(t))
		c.publishProgress(&moved, feed)
	}
	return nil
}
