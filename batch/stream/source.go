package stream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/sash/sash/internal/snapshot"
)

// maxBatch is the room that a source is offered, and the most results a batch.
const maxBatch = 1024

// A Source is where a stream's values come from. One goroutine calls it.
type Source[T any] interface {
	// Next waits for values, and appends those that are ready to dst, which is
	// empty. At the end it returns [io.EOF], with or without values. It may
	// return none, to say that it has caught up and nothing has come.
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

// origin is a source, as one run of a topology reads it.
type origin struct{ resumable Resumable }

// reader is the goroutine of a source.
type reader struct {
	*origin
	read  uint64 // values so far, which give each its ID
	ended bool
}

// From returns the stream of a source's values. A topology may use it once.
func From[T any](source Source[T]) Stream[T] {
	if source == nil {
		return Stream[T]{}
	}
	resumable, _ := source.(Resumable)
	return from(resumable, func(*run) Source[T] { return source })
}

func from[T any](resumable Resumable, open func(*run) Source[T]) Stream[T] {
	o := &origin{resumable}
	return Stream[T]{flow[struct{}, T]{origin: o, build: func(r *run, needs needs, next stage[struct{}, T]) error {
		state, source, base := r.readers[o], open(r), ID(0).derive(uint64(len(r.readers)))
		r.goroutines = append(r.goroutines, func(ctx context.Context) error {
			b := batch[struct{}, T]{values: make([]T, 0, maxBatch)}
			for !state.ended {
				var err error
				b.values, err = source.Next(ctx, resize(b.values, 0))
				if state.ended = errors.Is(err, io.EOF); err != nil && !state.ended {
					return fmt.Errorf("stream: source: %w", err)
				}
				b.keys, b.ids, b.last = make([]struct{}, len(b.values)), b.ids[:0], state.ended
				for i := 0; needs.ids && i < len(b.values); i++ {
					b.ids = append(b.ids, base.derive(state.read+uint64(i)))
				}
				state.read += uint64(len(b.values))
				if err := errors.Join(next(&b), ctx.Err()); err != nil {
					return err
				}
			}
			return nil
		})
		return nil
	}}}
}

// FromChan returns the stream of a channel's values, until it is closed.
func FromChan[T any](values <-chan T) Stream[T] {
	if values == nil {
		return Stream[T]{}
	}
	return from(nil, func(*run) Source[T] { return &chanSource[T]{values: values} })
}

// FromSeq returns the stream of an iterator's values. An iterator that blocks
// should watch the run's context, since the run waits for it to return.
func FromSeq[T any](values iter.Seq[T]) Stream[T] {
	if values == nil {
		return Stream[T]{}
	}
	return from(nil, func(r *run) Source[T] {
		// A channel lets values gather into batches without holding any back.
		ready := make(chan T, maxBatch)
		r.goroutines = append(r.goroutines, func(ctx context.Context) error {
			for v := range values {
				select {
				case ready <- v:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
			close(ready)
			return nil
		})
		return &chanSource[T]{values: ready}
	})
}

type chanSource[T any] struct {
	values <-chan T
	quiet  *time.Timer
}

// heartbeat is how often a silent channel reports that it has caught up.
const heartbeat = 250 * time.Millisecond

func (c *chanSource[T]) Next(ctx context.Context, dst []T) ([]T, error) {
	if c.quiet == nil {
		c.quiet = time.NewTimer(heartbeat)
	}
	c.quiet.Reset(heartbeat)
	defer c.quiet.Stop()
	var v T
	open := true
	select {
	case v, open = <-c.values:
	case <-c.quiet.C:
		return dst, nil
	case <-ctx.Done():
		return dst, ctx.Err()
	}
	for open {
		if dst = append(dst, v); len(dst) == maxBatch {
			return dst, nil
		}
		select {
		case v, open = <-c.values:
		default:
			return dst, nil
		}
	}
	return dst, io.EOF
}

// position is where a reader was after a batch.
type position struct {
	read   uint64
	ended  bool
	source []byte
}

func (p *position) copyFrom(state *reader, keepSource bool) {
	if p.read, p.ended = state.read, state.ended; keepSource && state.resumable != nil {
		p.source = state.resumable.AppendPosition(p.source[:0])
	}
}

func (p *position) save(w *snapshot.Writer) {
	w.Uint(p.read)
	w.Bool(p.ended)
	w.Bytes(p.source)
}

func (p *position) load(r *snapshot.Reader) {
	p.read, p.ended, p.source = r.Uint(), r.Bool(), append([]byte(nil), r.Bytes()...)
}
