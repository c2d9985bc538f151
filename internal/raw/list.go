package raw

import "unsafe"

// List is a Go slice that can grow, of a type that its holder knows. It is laid out
// as a slice is, so the address of either can be used as that of the other. The zero
// List is empty.
type List struct {
	data     Pointer
	len, cap int
}

// Len returns the number of values.
func (l *List) Len() int { return l.len }

// Cap returns the number of values that there is room for.
func (l *List) Cap() int { return l.cap }

// Slice returns the values. They are good until the list grows.
func (l *List) Slice(t *Type) Slice { return Slice{Data: l.data, Len: l.len, Stride: t.Size} }

// Room returns the n slots after the last value, at least one.
func (l *List) Room(t *Type, n int) Slice {
	if l.len+n > l.cap {
		l.grow(t, n)
	}
	return Slice{Data: Offset(l.data, uintptr(l.len)*t.Size), Len: n, Stride: t.Size}
}

// Next is Room for one value. It is small enough to be inlined.
func (l *List) Next(t *Type) Pointer {
	if l.len == l.cap {
		l.grow(t, 1)
	}
	return unsafe.Add(l.data, uintptr(l.len)*t.Size)
}

// Commit adds n values that the caller has put in the Room.
func (l *List) Commit(n int) { l.len += n }

// Extend adds n values, at least one, for the caller to set.
func (l *List) Extend(t *Type, n int) Slice {
	added := l.Room(t, n)
	l.Commit(n)
	return added
}

func (l *List) grow(t *Type, n int) {
	grown := t.Make(max(l.len+n, 2*l.cap))
	t.CopyAll(grown, l.Slice(t))
	l.data = grown.Data
	l.cap = grown.Len
}

// Append copies values to the end.
func (l *List) Append(t *Type, values Slice) {
	if values.Len > 0 {
		t.CopyAll(l.Extend(t, values.Len), values)
	}
}

// Truncate keeps the first n values, and drops the pointers of the rest.
func (l *List) Truncate(t *Type, n int) {
	if t.HasPointers() {
		t.ClearAll(l.Slice(t).From(n))
	}
	l.len = n
}

// Reset empties the list, and keeps its room.
func (l *List) Reset(t *Type) { l.Truncate(t, 0) }
