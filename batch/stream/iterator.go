package stream

import (
	"context"
	"fmt"
	"iter"
	"sync/atomic"

	"github.com/sash/sash/internal/goroutine"
	"github.com/sash/sash/internal/raw"
)

// FromSeq returns the stream of an iterator's values. Nothing can interrupt an
// iterator that blocks, so a run that stops waits half of [Options.Grace] for it.
// Then the run winds up and returns [ErrGraceExpired], and the iterator is left
// behind until its next yield, which returns false and drops the value.
func FromSeq[T any](values iter.Seq[T]) Stream[T] {
	if values == nil {
		return Stream[T]{}
	}
	return Stream[T]{plan: planIterator(func(ctx context.Context, rd *reader, abandoned *atomic.Bool) {
		one := make([]T, 1)
		for one[0] = range values {
			if abandoned.Load() {
				return
			}
			rd.push(raw.SliceOf(one), false)
			if ctx.Err() != nil {
				return
			}
		}
		if !abandoned.Load() {
			rd.push(raw.Slice{}, true)
		}
	})}
}

// planIterator returns the plan of a source that may block without regard to its
// context. So iterate gets a goroutine of its own, which the run can leave behind.
// Once abandoned is set, iterate must not use rd.
//
//go:noinline
func planIterator(iterate func(ctx context.Context, rd *reader, abandoned *atomic.Bool)) plan {
	return planSource(nil, func(ctx context.Context, rd *reader) error {
		var abandoned atomic.Bool
		done := make(chan error, 1)
		go goroutine.Guard(func() {
			iterate(ctx, rd, &abandoned)
			done <- nil
		}, func(panicked *PanicError) { done <- panicked })

		// The other half of the grace is left for the sink and the store.
		graceCtx, release := withGrace(ctx, rd.run.options.Grace/2)
		defer release()
		select {
		case err := <-done:
			return err
		case <-graceCtx.Done():
			abandoned.Store(true)
			return fmt.Errorf("%w: an iterator has not returned", ErrGraceExpired)
		}
	})
}
