package ring

import (
	"cmp"
	"reflect"
)

// Buffer keeps the newest values, up to a fixed capacity. It belongs to one
// goroutine, and allocates nothing once made.
type Buffer[T any] struct {
	slots []T
	start int // the slot of the oldest value
	len   int
}

// NewBuffer returns an empty buffer.
func NewBuffer[T any](capacity int) (*Buffer[T], error) {
	if err := cmp.Or(checkCapacity(capacity), checkBytes(capacity, capacity, reflect.TypeFor[T]().Size())); err != nil {
		return nil, err
	}
	return &Buffer[T]{slots: make([]T, capacity)}, nil
}

// Len returns the number of values held.
func (b *Buffer[T]) Len() int { return b.len }

// Cap returns the capacity.
func (b *Buffer[T]) Cap() int { return len(b.slots) }

// Push appends values. Those that no longer fit, the oldest, are overwritten.
func (b *Buffer[T]) Push(values ...T) {
	values = values[max(0, len(values)-len(b.slots)):]
	n := copy(b.slots[b.wrap(b.start+b.len):], values)
	copy(b.slots, values[n:])
	overwritten := max(0, len(values)-(len(b.slots)-b.len))
	b.start, b.len = b.wrap(b.start+overwritten), b.len-overwritten+len(values)
}

// Slices returns the values, oldest first, as two parts of the buffer's own
// memory. They are good until it changes.
func (b *Buffer[T]) Slices() (older, newer []T) {
	older = b.slots[b.start:min(b.start+b.len, len(b.slots))]
	return older, b.slots[:b.len-len(older)]
}

// Discard drops the n oldest values, or all if there are fewer, and clears their slots.
func (b *Buffer[T]) Discard(n int) {
	n = min(max(n, 0), b.len)
	older, newer := b.Slices()
	clear(older[:min(n, len(older))])
	clear(newer[:max(0, n-len(older))])
	b.start, b.len = b.wrap(b.start+n), b.len-n
}

func (b *Buffer[T]) wrap(i int) int {
	if i >= len(b.slots) {
		return i - len(b.slots)
	}
	return i
}
