package stream

import (
	"context"
	"fmt"
	"iter"
	"sync/atomic"
	"time"

	"github.com/sash/sash/internal/goroutine"
)

// heartbeat is how often a silent channel reports that it has caught up.
const heartbeat = 250 * time.Millisecond

// FromChan returns the stream of a channel's values, until it is closed. What
// the run has not received when it stops stays in the channel.
func FromChan[T any](values <-chan T) Stream[T] {
	if values == nil {
		return Stream[T]{}
	}
	return from(nil, func(ctx context.Context, in *inflow[T]) error {
		var beats <-chan time.Time
		if in.needs.silence {
			beats = time.Tick(heartbeat)
		}
		var ready []T
		for open := true; open && ctx.Err() == nil; {
			if ready, open = receiveReady(resize(ready, 0), values, min(in.limit, maxBatch)); open && len(ready) == 0 {
				var v T
				select {
				case v, open = <-values:
					if open {
						ready = append(ready, v)
					}
				case <-beats:
				case <-ctx.Done():
					return nil
				}
			}
			in.give(ready, !open)
		}
		return nil
	})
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

// FromSeq returns the stream of an iterator's values. Nothing can interrupt an
// iterator that blocks, so a run that stops waits half of [Options.Grace] for it.
// Then the run winds up and returns [ErrGraceExpired], and the iterator is left
// behind until its next yield, which returns false and drops the value.
func FromSeq[T any](values iter.Seq[T]) Stream[T] {
	if values == nil {
		return Stream[T]{}
	}
	return from(nil, func(ctx context.Context, in *inflow[T]) error {
		var abandoned atomic.Bool
		done := make(chan error, 1)
		go goroutine.Guard(func() {
			iterate(ctx, in, values, &abandoned)
			done <- nil
		}, func(died *PanicError) { done <- died })
		patience, release := outlast(ctx, in.run.options.Grace/2)
		defer release()
		select {
		case err := <-done:
			return err
		case <-patience.Done():
			abandoned.Store(true)
			return fmt.Errorf("%w: an iterator has not returned", ErrGraceExpired)
		}
	})
}

func iterate[T any](ctx context.Context, in *inflow[T], values iter.Seq[T], abandoned *atomic.Bool) {
	one := make([]T, 1)
	for one[0] = range values {
		if abandoned.Load() {
			return
		}
		if in.give(one, false); ctx.Err() != nil {
			return
		}
	}
	if !abandoned.Load() {
		in.give(nil, true)
	}
}
