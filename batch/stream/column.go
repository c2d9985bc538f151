package stream

import (
	"slices"

	"github.com/sash/sash/internal/raw"
)

// A column is a growing buffer of values, for plain code that does not know their type.
type column interface {
	// extend appends values, and returns the new length. The column is expected to
	// grow to about limit values.
	extend(values raw.Slice, limit int) int
	// all returns the values, which are valid until the column next changes.
	all() raw.Slice
	// reset empties the column, and keeps its capacity.
	reset()
}

// typedColumn is the column for values of type T.
type typedColumn[T any] struct {
	values      []T
	pointerFree bool // old values keep nothing alive, so reset need not clear them
}

func newColumn[T any]() column { return &typedColumn[T]{pointerFree: raw.PointerFree[T]()} }

func (c *typedColumn[T]) extend(values raw.Slice, limit int) int {
	c.values = extend(c.values, raw.Values[T](values), limit)
	return len(c.values)
}

func (c *typedColumn[T]) all() raw.Slice { return raw.SliceOf(c.values) }

func (c *typedColumn[T]) reset() {
	if !c.pointerFree {
		clear(c.values)
	}
	c.values = c.values[:0]
}

// extend is append, but grows eightfold until it is near limit, because a backlog
// that grows at all usually gets that far.
func extend[T any](s, more []T, limit int) []T {
	if need := len(s) + len(more); need > cap(s) {
		capacity := max(need, min(8*need, limit+maxBatch))
		s = slices.Grow(s, capacity-len(s))
	}
	return append(s, more...)
}

// resize returns s with length n. It clears what it cuts off, so that a buffer
// keeps alive no more than its last batch.
func resize[T any](s []T, n int) []T {
	if n <= len(s) {
		clear(s[n:])
		return s[:n]
	}
	return slices.Grow(s, n-len(s))[:n]
}

// apply replaces the contents of dst with f of each value. It does four values in
// each turn of the loop, because each call of f makes the loop reload its variables.
func apply[T, U any](dst []U, values []T, f func(T) U) []U {
	dst = resize(dst, len(values))
	i := 0
	for ; i+4 <= len(values); i += 4 {
		in, out := (*[4]T)(values[i:]), (*[4]U)(dst[i:])
		out[0] = f(in[0])
		out[1] = f(in[1])
		out[2] = f(in[2])
		out[3] = f(in[3])
	}
	for ; i < len(values); i++ {
		dst[i] = f(values[i])
	}
	return dst
}

// pick replaces the contents of dst with the elements of src at the given indexes.
// If src is empty, as a slice that a batch does not use is, so is the result.
func pick[T any](dst, src []T, indexes []int) []T {
	if len(src) == 0 {
		return resize(dst, 0)
	}
	dst = resize(dst, len(indexes))
	for i, at := range indexes {
		dst[i] = src[at]
	}
	return dst
}
