package stream

import (
	"context"
	"errors"
	"iter"

	"github.com/sash/sash/internal/raw"
)

// Run runs the topology, for what its stages do, until its sources end. It takes
// at most one Options, and leaves no goroutine.
//
// If ctx ends, or a source or a stage on its goroutine fails, Run first takes in
// what has been read. Then, with a store, it saves a checkpoint for the next run
// to go on from; without one, it emits the open windows, marked Partial. Any
// other error or panic ends it at once.
//
// It returns the cause of ctx's end only if nothing else went wrong, so
// [context.Canceled] means a clean stop.
func (s Stream[T]) Run(ctx context.Context, options ...Options) error {
	return execute(ctx, s.onDriver(), sinkPlan{write: discard}, options)
}

func discard(context.Context, *batch) error { return nil }

// To is Run with a sink, to which each slice is only lent. With a store, values
// are delivered at least once: those since the last checkpoint may come again.
func (s Stream[T]) To(ctx context.Context, sink func(ctx context.Context, values []T) error, options ...Options) error {
	if sink == nil {
		return errUnset
	}
	write := func(ctx context.Context, b *batch) error { return sink(ctx, raw.Values[T](b.values)) }
	return execute(ctx, s.onDriver(), sinkPlan{write: write}, options)
}

// ToWithIDs is To with an [ID] for each value, by which the sink can skip or
// overwrite one that comes again.
func (s Stream[T]) ToWithIDs(
	ctx context.Context, sink func(ctx context.Context, ids []ID, values []T) error, options ...Options,
) error {
	if sink == nil {
		return errUnset
	}
	write := func(ctx context.Context, b *batch) error { return sink(ctx, b.ids, raw.Values[T](b.values)) }
	return execute(ctx, s.onDriver(), sinkPlan{write: write, needs: needs{ids: true}}, options)
}

// ToChan is To with a channel, which it closes when it returns. Receive until
// then, also after ctx has ended: the last results come in the grace, and if
// nobody takes them it waits that long and returns [ErrGraceExpired].
func (s Stream[T]) ToChan(ctx context.Context, values chan<- T, options ...Options) error {
	if values == nil {
		return errUnset
	}
	defer close(values)
	write := func(ctx context.Context, b *batch) error {
		for _, v := range raw.Values[T](b.values) {
			select {
			case values <- v:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		return nil
	}
	return execute(ctx, s.onDriver(), sinkPlan{write: write}, options)
}

// All is To as an iterator. If the run fails, the last pair holds its error.
// Leaving the loop ends the run.
func (s Stream[T]) All(ctx context.Context, options ...Options) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		body := func(b *batch) bool {
			for _, v := range raw.Values[T](b.values) {
				if !yield(v, nil) {
					return false
				}
			}
			return true
		}
		if err := executeLoop(ctx, s.onDriver(), body, options); err != nil {
			var none T
			yield(none, err)
		}
	}
}

// A Committer is a sink that takes part in checkpoints, and so gets each value
// exactly once. A file can be one: its mark is its length, to which Recover
// truncates it.
type Committer[T any] interface {
	// Recover comes first, with the mark of the checkpoint that the run starts
	// from, or nil. It completes that mark's Commit if need be, and discards
	// whatever was written after it.
	Recover(ctx context.Context, mark []byte) error
	// Write takes values. The slice is only lent.
	Write(ctx context.Context, values []T) error
	// Prepare makes all that was written durable, and returns a mark that goes
	// into the next checkpoint.
	Prepare(ctx context.Context) (mark []byte, err error)
	// Commit says that the checkpoint with mark is saved.
	Commit(ctx context.Context, mark []byte) error
}

// Commit is Run with a sink that gets each value exactly once. It needs a store.
func (s Stream[T]) Commit(ctx context.Context, sink Committer[T], options Options) error {
	if sink == nil || options.Store == nil {
		return errors.New("stream: Commit needs a sink and Options.Store")
	}
	write := func(ctx context.Context, b *batch) error { return sink.Write(ctx, raw.Values[T](b.values)) }
	return execute(ctx, s.onDriver(), sinkPlan{write: write, committer: sink}, []Options{options})
}
