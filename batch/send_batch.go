package batch

import (
	"context"

	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/window"
)

// SendBatch adds events in processing time, waiting for room as Send does. It
// returns how many it accepted: all, or on an error those before the first that
// it refused. The slices are not kept.
func (p *Pipeline[K, In, Out]) SendBatch(ctx context.Context, keys []K, values []In) (int, error) {
	return p.sendBatch(ctx, withoutTimes, nil, keys, nil, values)
}

// SendBatchAt is SendBatch in event time or manual time, with a time for each event.
func (p *Pipeline[K, In, Out]) SendBatchAt(
	ctx context.Context, keys []K, times []window.Time, values []In,
) (int, error) {
	return p.sendBatch(ctx, withTimes, nil, keys, times, values)
}

// sendBatch cuts the caller's events into segments, and sends one after another.
// On an error, every event that it has not sent counts as refused.
func (p *Pipeline[K, In, Out]) sendBatch(
	ctx context.Context, kind sendKind, feed *feedState, keys []K, times []window.Time, values []In,
) (int, error) {
	c := &p.core
	if err := c.checkColumns(kind, feed, len(keys), len(times), len(values)); err != nil {
		return 0, c.refuse(len(keys), err)
	}
	for sent := 0; sent < len(keys); {
		// The segment ends early if it meets an invalid key or time.
		n, invalid := p.columns.hasher.CheckAll(keys[sent:min(len(keys), sent+c.batchLen)])
		seg := segment{feed: feed}
		if kind == withTimes {
			if err := seg.setTimes(times[sent : sent+n]); err != nil {
				n, invalid = len(seg.times), err
			}
		}
		segKeys, segValues := keys[sent:sent+n], values[sent:sent+n]

		if c.cheaperAsSingles(n) {
			accepted, err := p.sendEach(ctx, feed, segKeys, seg.times, segValues)
			if err != nil {
				sent += accepted
				return sent, c.refuse(len(keys)-sent-1, err) // the event that failed is counted already
			}
		} else {
			seg.keys, seg.values = raw.SliceOf(segKeys), raw.SliceOf(segValues)
			if err := c.sendSegment(ctx, &seg); err != nil {
				return sent, c.refuse(len(keys)-sent, err)
			}
		}
		sent += n
		if invalid != nil {
			return sent, c.refuseFrom(sent, len(keys), invalid)
		}
	}
	return len(keys), nil
}

// sendEach sends events one by one, and returns how many were accepted. In
// processing time there are no times.
func (p *Pipeline[K, In, Out]) sendEach(
	ctx context.Context, feed *feedState, keys []K, times []window.Time, values []In,
) (int, error) {
	for i, key := range keys {
		var err error
		if len(times) > 0 {
			err = p.sendAt(ctx, waitIfFull, feed, key, times[i], values[i])
		} else {
			err = p.send(ctx, waitIfFull, key, values[i])
		}
		if err != nil {
			return i, err
		}
	}
	return len(keys), nil
}
