package stream

import (
	"context"

	"github.com/sash/sash/internal/raw"
)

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

// From returns the stream of a source's values. A topology may use it once.
func From[T any](source Source[T]) Stream[T] {
	if source == nil {
		return Stream[T]{}
	}
	resumable, _ := source.(Resumable)
	return Stream[T]{plan: planSource(resumable, func(ctx context.Context, rd *reader) error {
		buffer := make([]T, 0, maxBatch)
		pointerFree := raw.PointerFree[T]()
		for {
			values, nextErr := source.Next(ctx, buffer)
			done, err := rd.afterNext(raw.SliceOf(values), nextErr)
			if done {
				return err
			}
			// The values may be in a slice of the source's own, which must not be
			// cleared or offered as the next buffer.
			if len(values) > cap(buffer) {
				buffer = make([]T, 0, len(values)+len(values)/4)
			} else if !pointerFree {
				clear(buffer[:len(values)])
			}
		}
	})}
}
