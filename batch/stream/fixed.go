package stream

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/sash/sash/internal/snapshot"
	"github.com/sash/sash/window"
)

// FixedSource is a [Resumable] source of given values, like Trident's FixedBatchSpout.
type FixedSource[T any] struct {
	values    []T
	batchSize int
	total     uint64 // the values to give
	every     time.Duration

	given  uint64
	due    time.Time // of the next batch
	digest uint64    // of values; 0 until a position needs it
}

// Fixed returns a source of values in batches of batchSize. It keeps the slice.
func Fixed[T any](batchSize int, values ...T) *FixedSource[T] {
	return &FixedSource[T]{values: values, batchSize: batchSize, total: uint64(len(values))}
}

// Cycle makes the source start over each time it has given all its values.
func (f *FixedSource[T]) Cycle() *FixedSource[T] {
	if len(f.values) > 0 {
		f.total = 1<<64 - 1
	}
	return f
}

// Take ends the source after at most n values.
func (f *FixedSource[T]) Take(n int) *FixedSource[T] {
	f.total = min(f.total, uint64(max(n, 0)))
	return f
}

// Every makes the source give a batch each interval, the first at once.
func (f *FixedSource[T]) Every(interval time.Duration) *FixedSource[T] {
	f.every = interval
	return f
}

// Next implements [Source].
func (f *FixedSource[T]) Next(ctx context.Context, dst []T) ([]T, error) {
	if f.batchSize < 1 {
		return dst, fmt.Errorf("batch size %d is below 1", f.batchSize)
	}
	if f.given >= f.total {
		return dst, io.EOF
	}
	if err := f.wait(ctx); err != nil {
		return dst, err
	}
	for end := f.given + min(uint64(f.batchSize), f.total-f.given); f.given < end; {
		run := f.values[f.given%uint64(len(f.values)):]
		run = run[:min(uint64(len(run)), end-f.given)]
		dst, f.given = append(dst, run...), f.given+uint64(len(run))
	}
	return dst, nil
}

func (f *FixedSource[T]) wait(ctx context.Context) error {
	if f.every <= 0 {
		return nil
	}
	if f.due.IsZero() {
		f.due = time.Now()
	}
	select {
	case <-time.After(time.Until(f.due)):
		f.due = f.due.Add(f.every)
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// AppendPosition implements [Resumable].
func (f *FixedSource[T]) AppendPosition(dst []byte) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, f.fingerprint()), f.given)
}

// Resume implements [Resumable]. It refuses a position in other values.
func (f *FixedSource[T]) Resume(_ context.Context, position []byte) error {
	if f.given, f.due = 0, (time.Time{}); position == nil {
		return nil
	}
	if len(position) != 16 || binary.BigEndian.Uint64(position) != f.fingerprint() {
		return fmt.Errorf("%w: its fixed source had other values", window.ErrSnapshotMismatch)
	}
	f.given = binary.BigEndian.Uint64(position[8:])
	return nil
}

// fingerprint covers the number of values and, if their type can be stored, the
// values themselves.
func (f *FixedSource[T]) fingerprint() uint64 {
	if f.digest == 0 {
		var w snapshot.Writer
		w.Len(len(f.values))
		if codec, err := snapshot.NewCodec[T]("value"); err == nil {
			for i := range f.values {
				codec.Write(&w, &f.values[i])
			}
		}
		f.digest = xxhash.Sum64(w.Buf)
	}
	return f.digest
}
