package batch

import (
	"context"
	"fmt"
	"slices"

	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/window"
)

// fewEvents, and one more for each shard, are cheapest as single events.
const fewEvents = 3

// SendBatch adds events in processing time, waiting for room as Send does. It
// returns how many it accepted: all, or on an error those before the first that
// it refused. The slices are not kept.
func (p *Pipeline[K, In, Out]) SendBatch(ctx context.Context, keys []K, values []In) (int, error) {
	return p.sendBatch(ctx, false, nil, keys, nil, values)
}

// SendBatchAt is SendBatch in event time or manual time, with a time for each event.
func (p *Pipeline[K, In, Out]) SendBatchAt(ctx context.Context, keys []K, times []window.Time, values []In) (int, error) {
	return p.sendBatch(ctx, true, nil, keys, times, values)
}

func (p *Pipeline[K, In, Out]) sendBatch(ctx context.Context, stamped bool, feed *Feed[K, In, Out], keys []K, times []window.Time, values []In) (sent int, err error) {
	if err := p.checkColumns(stamped, feed, len(keys), len(times), len(values)); err != nil {
		return 0, p.refuse(len(keys), err)
	}
	c := chunk[K, In, Out]{feed: feed}
	for sent < len(keys) {
		end := min(len(keys), sent+p.parcelLen())
		if c.keys, c.values = keys[sent:end], values[sent:end]; stamped {
			c.times = times[sent:end]
		}
		invalid := p.trim(&c)
		if len(c.keys) <= fewEvents+len(p.shards) && len(c.keys) < p.parcelLen() {
			if n, err := p.sendEach(ctx, &c); err != nil {
				return sent + n, p.refuse(len(keys)-sent-n-1, err) // one is counted already
			}
		} else if err := p.sendChunk(ctx, &c); err != nil {
			return sent, p.refuse(len(keys)-sent, err)
		}
		if sent += len(c.keys); invalid != nil {
			return sent, p.refuse(len(keys)-sent, fmt.Errorf("batch: event %d: %w", sent, invalid))
		}
	}
	return sent, nil
}

func (p *Pipeline[K, In, Out]) checkColumns(stamped bool, feed *Feed[K, In, Out], keys, times, values int) error {
	switch err := p.checkMode(stamped, feed); {
	case err != nil:
		return err
	case values != keys:
		return fmt.Errorf("batch: got %d values for %d keys", values, keys)
	case stamped && times != keys:
		return fmt.Errorf("batch: got %d times for %d keys", times, keys)
	}
	return nil
}

// trim ends a chunk before its first invalid event, and returns what is wrong
// with that. It also finds the newest time.
func (p *Pipeline[K, In, Out]) trim(c *chunk[K, In, Out]) error {
	valid, err := p.hasher.CheckAll(c.keys)
	for len(c.times) > 0 && valid > 0 {
		var earliest window.Time
		if earliest, c.newest = kernel.Bounds(c.times[:valid]); earliest >= window.MinTime && c.newest <= window.MaxTime {
			break
		}
		valid = slices.IndexFunc(c.times, func(t window.Time) bool { return t.Validate() != nil })
		err = c.times[valid].Validate()
	}
	if err != nil {
		c.keys, c.values, c.times = c.keys[:valid], c.values[:valid], c.times[:min(valid, len(c.times))]
	}
	return err
}

// sendEach sends a chunk as single events, and returns how many were accepted.
func (p *Pipeline[K, In, Out]) sendEach(ctx context.Context, c *chunk[K, In, Out]) (sent int, err error) {
	for i, key := range c.keys {
		if len(c.times) > 0 {
			err = p.sendAt(ctx, true, c.feed, key, c.times[i], c.values[i])
		} else {
			err = p.send(ctx, true, key, c.values[i])
		}
		if err != nil {
			return i, err
		}
	}
	return len(c.keys), nil
}
