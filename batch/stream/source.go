package stream

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"

	"github.com/cespare/xxhash/v2"

	"github.com/sash/sash/internal/goroutine"
	"github.com/sash/sash/internal/raw"
)

// maxBatch is the room that a source is offered, and the most values in a batch
// that the driver makes.
const maxBatch = 1024

// A Source is where a stream's values come from. One goroutine calls it.
type Source[T any] interface {
	// Next waits for values, or for ctx to end, and appends those that are ready
	// to dst, which is empty. It may return none, to say that it has caught up and
	// nothing has come. At the end it returns [io.EOF] itself, not wrapped. Values
	// that come with an error count.
	Next(ctx context.Context, dst []T) ([]T, error)
}

// A Resumable is a Source that can go back, so that no value is lost or counted
// twice across a restart. Any other source goes on from wherever it is.
type Resumable interface {
	// AppendPosition appends the position after the values returned so far.
	AppendPosition(dst []byte) []byte
	// Resume goes to a position, or to the start if that is nil. It is called
	// before Next, and should refuse a position in other data.
	Resume(ctx context.Context, position []byte) error
}

// origin tells one source from another.
type origin struct{ resumable Resumable }

// reader is a source as one run reads it. Once the run has begun, it belongs to
// the source's goroutine.
type reader struct {
	*origin
	run  *run
	loop func(context.Context) error
	ctx  context.Context // that of loop
	// salt is random if the source is not Resumable: its values are then new in
	// each run, and so must their IDs be.
	salt  ID
	read  uint64 // values so far, which give each its ID
	ended bool
	limit int // how many values may wait for the driver
}

func newReader(r *run, o *origin) *reader {
	source := &reader{origin: o, run: r, limit: minBacklog}
	if o.resumable == nil {
		source.salt = ID(xxhash.Sum64String(rand.Text()))
	}
	return source
}

// work reads until ctx or the source ends, and calls fail with any other cause.
func (s *reader) work(ctx context.Context, fail func(error)) {
	if s.ctx = ctx; s.ended {
		return
	}
	goroutine.Guard(func() {
		if err := s.loop(ctx); err != nil {
			fail(err)
		}
	}, func(died *PanicError) { fail(died) })
}

// stopping also asks the caller's context, whose end a producer may see first.
func (s *reader) stopping() bool { return s.ctx.Err() != nil || s.run.caller.Err() != nil }

// inflow takes a source's values to the first stage.
type inflow[T any] struct {
	*reader
	needs needs
	base  ID
	out   batch[struct{}, T]
	next  stage[struct{}, T]
}

// give passes on values, and with last the end. A producer that watches the
// context ends with it, but then the stream is only interrupted.
func (in *inflow[T]) give(values []T, last bool) {
	in.ended = last && !in.stopping()
	b := &in.out
	b.values, b.ids, b.last = values, b.ids[:0], in.ended
	for i := 0; in.needs.ids && i < len(values); i++ {
		b.ids = append(b.ids, in.base.derive(in.read+uint64(i)))
	}
	in.read += uint64(len(values))
	_ = in.next(b) // no stage before the handoff fails
}

// from returns the stream of what loop gives.
func from[T any](resumable Resumable, loop func(context.Context, *inflow[T]) error) Stream[T] {
	o := &origin{resumable}
	return Stream[T]{flow[struct{}, T]{origin: o, build: func(r *run, needs needs, next stage[struct{}, T]) error {
		in := &inflow[T]{reader: r.readers[len(r.readers)-1], needs: needs, next: next} // its handoff has just added it
		in.base = in.salt.derive(uint64(len(r.readers)))
		in.loop = func(ctx context.Context) error { return loop(ctx, in) }
		return nil
	}}}
}

// From returns the stream of a source's values. A topology may use it once.
func From[T any](source Source[T]) Stream[T] {
	if source == nil {
		return Stream[T]{}
	}
	resumable, _ := source.(Resumable)
	return from(resumable, func(ctx context.Context, in *inflow[T]) (err error) {
		room, pointers := make([]T, 0, maxBatch), !raw.PointerFree[T]()
		for {
			var values []T
			values, err = source.Next(ctx, room)
			last := err == io.EOF //nolint:errorlint // one that is wrapped may be a lost connection
			if len(values) > 0 || err == nil || last {
				in.give(values, last)
			}
			switch {
			case last || ctx.Err() != nil && err == nil:
				return nil
			case err != nil:
				return in.fault(err)
			}
			if len(values) > cap(room) {
				room = make([]T, 0, len(values)+len(values)/4)
			} else if pointers {
				clear(room[:len(values)])
			}
		}
	})
}

// fault returns a source's error, unless that only echoes the end of its context.
func (s *reader) fault(err error) error {
	if s.stopping() && (errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Cause(s.run.caller))) {
		return nil
	}
	return fmt.Errorf("stream: source: %w", err)
}
