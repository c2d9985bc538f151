package stream

import (
	"context"
	"errors"
	"iter"

	"github.com/sash/sash/internal/goroutine"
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
	return s.To(ctx, func(context.Context, []T) error { return nil }, options...)
}

// To is Run with a sink, to which each slice is only lent. With a store, values
// are delivered at least once: those since the last checkpoint may come again.
func (s Stream[T]) To(ctx context.Context, sink func(ctx context.Context, values []T) error, options ...Options) error {
	if sink == nil {
		return errUnset
	}
	return guarded(func() error { return execute(ctx, s, options, plain(sink)) })
}

func plain[T any](sink func(context.Context, []T) error) outlet[T] {
	return outlet[T]{write: func(ctx context.Context, b *batch[struct{}, T]) error { return sink(ctx, b.values) }}
}

// ToWithIDs is To with an [ID] for each value, by which the sink can skip or
// overwrite one that comes again.
func (s Stream[T]) ToWithIDs(ctx context.Context, sink func(ctx context.Context, ids []ID, values []T) error, options ...Options) error {
	if sink == nil {
		return errUnset
	}
	out := outlet[T]{needs: needs{ids: true}, write: func(ctx context.Context, b *batch[struct{}, T]) error { return sink(ctx, b.ids, b.values) }}
	return guarded(func() error { return execute(ctx, s, options, out) })
}

// ToChan is To with a channel, which it closes when it returns. Receive until
// then, also after ctx has ended: the last results come in the grace, and if
// nobody takes them it waits that long and returns [ErrGraceExpired].
func (s Stream[T]) ToChan(ctx context.Context, values chan<- T, options ...Options) error {
	if values == nil {
		return errUnset
	}
	defer close(values)
	return s.To(ctx, func(ctx context.Context, batch []T) error {
		for _, v := range batch {
			select {
			case values <- v:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		return nil
	}, options...)
}

var errBreak = errors.New("the loop has ended")

// All is To as an iterator. If the run fails, the last pair holds its error.
// Leaving the loop ends the run.
func (s Stream[T]) All(ctx context.Context, options ...Options) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		inLoop := false
		out := plain(func(_ context.Context, values []T) error {
			for _, v := range values {
				if inLoop = true; !yield(v, nil) {
					return errBreak
				}
				inLoop = false
			}
			return nil
		})
		var err error
		goroutine.Guard(func() { err = execute(ctx, s, options, out) }, func(died *PanicError) {
			if err = died; inLoop && died.Value != nil {
				panic(died.Value) // the loop's own panic is not an iterator's to keep
			}
		})
		if err != nil && !inLoop {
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
	out := plain(sink.Write)
	out.committer = sink
	return guarded(func() error { return execute(ctx, s, []Options{options}, out) })
}
