package stream

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"reflect"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/snapshot"
	"github.com/sash/sash/window"
)

// FixedSource is a [Resumable] source of given values, like Trident's FixedBatchSpout.
type FixedSource[T any] struct {
	values []T
	cursor fixedCursor
	digest uint64 // the fingerprint of values, or 0 until a position needs it
}

// Fixed returns a source of values in batches of batchSize. It keeps the slice.
func Fixed[T any](batchSize int, values ...T) *FixedSource[T] {
	return &FixedSource[T]{values: values, cursor: fixedCursor{batchSize: batchSize, total: uint64(len(values))}}
}

// Cycle makes the source start over each time it has given all its values.
func (f *FixedSource[T]) Cycle() *FixedSource[T] {
	if len(f.values) > 0 {
		f.cursor.total = math.MaxUint64
	}
	return f
}

// Take ends the source after at most n values.
func (f *FixedSource[T]) Take(n int) *FixedSource[T] {
	f.cursor.total = min(f.cursor.total, uint64(max(n, 0)))
	return f
}

// Every makes the source give a batch each interval, the first at once.
func (f *FixedSource[T]) Every(interval time.Duration) *FixedSource[T] {
	f.cursor.interval = interval
	return f
}

// Next implements [Source].
func (f *FixedSource[T]) Next(ctx context.Context, dst []T) ([]T, error) {
	start, end, err := f.cursor.next(ctx)
	if err != nil {
		return dst, err
	}
	for start < end { // a batch of a source that cycles may wrap around
		values := f.values[start%uint64(len(f.values)):]
		n := min(uint64(len(values)), end-start)
		dst = append(dst, values[:n]...)
		start += n
	}
	return dst, nil
}

// AppendPosition implements [Resumable].
func (f *FixedSource[T]) AppendPosition(dst []byte) []byte {
	return f.cursor.appendPosition(dst, f.fingerprint())
}

// Resume implements [Resumable]. It refuses a position in other values.
func (f *FixedSource[T]) Resume(_ context.Context, position []byte) error {
	f.cursor.rewind()
	if position == nil {
		return nil
	}
	return f.cursor.seek(position, f.fingerprint())
}

func (f *FixedSource[T]) fingerprint() uint64 {
	if f.digest == 0 {
		f.digest = fingerprint(raw.SliceOf(f.values), reflect.TypeFor[T]())
	}
	return f.digest
}

// fingerprint hashes the number of values and, if their type can be stored, the values themselves.
func fingerprint(values raw.Slice, t reflect.Type) uint64 {
	var w snapshot.Writer
	w.Len(values.Len)
	if codec, err := snapshot.NewCodec(t, "value"); err == nil {
		for i := range values.Len {
			codec.Write(&w, values.At(i))
		}
	}
	return xxhash.Sum64(w.Buf)
}

// A fixedCursor decides which values a FixedSource returns next, and when. It numbers
// them from 0, and counts on when the source cycles.
type fixedCursor struct {
	batchSize int
	total     uint64        // the source ends after this many values
	interval  time.Duration // between batches

	read uint64    // how many values have been returned
	due  time.Time // when the next batch is, or zero before the first
}

// next waits until a batch is due, and moves past it. The batch is the values that
// are numbered from start up to end.
func (c *fixedCursor) next(ctx context.Context) (start, end uint64, err error) {
	if c.batchSize < 1 {
		return 0, 0, fmt.Errorf("batch size %d is below 1", c.batchSize)
	}
	if c.read >= c.total {
		return 0, 0, io.EOF
	}
	if c.interval > 0 {
		if err := c.wait(ctx); err != nil {
			return 0, 0, err
		}
	}
	start = c.read
	c.read += min(uint64(c.batchSize), c.total-c.read)
	return start, c.read, nil
}

func (c *fixedCursor) wait(ctx context.Context) error {
	if c.due.IsZero() {
		c.due = time.Now()
	}
	select {
	case <-time.After(time.Until(c.due)):
		c.due = c.due.Add(c.interval)
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *fixedCursor) rewind() {
	c.read = 0
	c.due = time.Time{}
}

// appendPosition appends the values' fingerprint and the number read, in eight bytes each.
func (c *fixedCursor) appendPosition(dst []byte, fingerprint uint64) []byte {
	dst = binary.BigEndian.AppendUint64(dst, fingerprint)
	return binary.BigEndian.AppendUint64(dst, c.read)
}

// seek goes to a position from appendPosition, if that has the same fingerprint.
func (c *fixedCursor) seek(position []byte, fingerprint uint64) error {
	if len(position) != 16 || binary.BigEndian.Uint64(position) != fingerprint {
		return fmt.Errorf("%w: its fixed source had other values", window.ErrSnapshotMismatch)
	}
	c.read = binary.BigEndian.Uint64(position[8:])
	return nil
}
