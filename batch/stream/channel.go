package stream

import (
	"context"
	"time"

	"github.com/sash/sash/internal/raw"
)

// heartbeat is how often a silent channel reports that it has caught up.
const heartbeat = 250 * time.Millisecond

// FromChan returns the stream of a channel's values, until it is closed. What
// the run has not received when it stops stays in the channel.
func FromChan[T any](values <-chan T) Stream[T] {
	if values == nil {
		return Stream[T]{}
	}
	return Stream[T]{plan: planSource(nil, func(ctx context.Context, rd *reader) error {
		readChan(ctx, rd, values)
		return nil
	})}
}

// readChan pushes a channel's values to rd until the channel is closed or ctx ends.
func readChan[T any](ctx context.Context, rd *reader, values <-chan T) {
	var heartbeats <-chan time.Time
	if rd.needs.silence {
		heartbeats = time.Tick(heartbeat)
	}
	var ready []T
	open := true
	for open && ctx.Err() == nil {
		ready = resize(ready, 0)
		ready, open = receiveReady(ready, values, min(rd.limit, maxBatch))
		if open && len(ready) == 0 {
			var v T
			select {
			case v, open = <-values:
				if open {
					ready = append(ready, v)
				}
			case <-heartbeats: // an empty batch reports the silence
			case <-ctx.Done():
				return
			}
		}
		rd.push(raw.SliceOf(ready), !open)
	}
}

// receiveReady fills dst up to limit with what it can receive without waiting.
func receiveReady[T any](dst []T, values <-chan T, limit int) (_ []T, open bool) {
	for len(dst) < limit {
		select {
		case v, open := <-values:
			if !open {
				return dst, false
			}
			dst = append(dst, v)
		default:
			return dst, true
		}
	}
	return dst, true
}
