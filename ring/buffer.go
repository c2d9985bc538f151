package ring

import "reflect"

// Buffer keeps the newest values, up to a fixed capacity. It allocates nothing
// once made, and is not safe for concurrent use.
type Buffer[T any] struct {
	slots []T
	start int // the slot of the oldest value; below len(slots)
	len   int // the number of values, which run from start and wrap around
}

// NewBuffer returns an empty buffer. The capacity must be from 1 to [MaxCapacity],
// and take no more than [MaxBytes].
func NewBuffer[T any](capacity int) (*Buffer[T], error) {
	if err := checkCapacity(capacity); err != nil {
		return nil, err
	}
	if err := checkBytes(capacity, capacity, reflect.TypeFor[T]().Size()); err != nil {
		return nil, err
	}
	return &Buffer[T]{slots: make([]T, capacity)}, nil
}

// Len returns the number of values held.
func (b *Buffer[T]) Len() int { return b.len }

// Cap returns the capacity.
func (b *Buffer[T]) Cap() int { return len(b.slots) }

// Push appends values. When the buffer is full, each overwrites the oldest value.
func (b *Buffer[T]) Push(values ...T) {
	values = values[max(0, len(values)-len(b.slots)):] // any before these would be overwritten
	n := copy(b.slots[b.wrap(b.start+b.len):], values)
	copy(b.slots, values[n:])
	overwritten := max(0, len(values)-(len(b.slots)-b.len))
	b.start = b.wrap(b.start + overwritten)
	b.len += len(values) - overwritten
}

// Slices returns the values, oldest first, as two parts of the buffer's own
// memory. They are valid until the next Push or Discard.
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
	b.start = b.wrap(b.start + n)
	b.len -= n
}

// wrap returns i modulo the capacity, without a division. i is below twice the capacity.
func (b *Buffer[T]) wrap(i int) int {
	if i >= len(b.slots) {
		return i - len(b.slots)
	}
	return i
}
