package pane

import (
	"unsafe"

	"github.com/sash/sash/internal/kernel"
)

func (l *lane[In, Out, T, O]) Scatter(dst []Firing[Out], cells []*Cell[uint64], values []In) []Firing[Out] {
	if l.eachFires() {
		dst = extend(dst, len(cells))
		l.fireEach(dst[len(dst)-len(cells):], cells, values)
		return dst
	}
	for i := 0; ; i++ {
		if i += fillUntilFull[O, T](cells[i:], values[i:]); i == len(cells) {
			return dst
		}
		c := typed[T](cells[i])
		if fold, fires := l.closePane(c); fires {
			dst = append(dst, Firing[Out]{i, c.Seen(), l.finish(fold, c.Seen())})
		}
	}
}

// place is a key's head, and the chunk that it was filling when a batch began.
type place[T any] struct {
	head  *head[T]
	first *T
	chunk uint32
}

// fireEach is Scatter where each value is a pane. It finds all the rings first, so
// that the steps of one search need not wait for those of the last.
func (l *lane[In, Out, T, O]) fireEach(dst []Firing[Out], cells []*Cell[uint64], values []In) {
	l.places = extend(l.places[:0], len(cells))
	places, values, dst := l.places[:len(cells)], values[:len(cells)], dst[:len(cells)]
	for i, c := range cells {
		if c.Ring == 0 {
			l.begin(typed[T](c))
		}
		places[i].head = l.heads.At(c.Ring)
	}
	for i := range places {
		p := &places[i]
		p.chunk, p.first = p.head.current, &l.pool.slots(p.head.current)[0]
	}
	if l.pool.large() {
		prefetchSlots(places)
	}
	for i, c := range cells {
		p, v, end := &places[i], T(values[i]), c.End
		h := p.head
		if h.current != p.chunk {
			p.first = &l.pool.slots(h.current)[0]
		}
		at := h.at
		slot := (*T)(unsafe.Add(unsafe.Pointer(p.first), 8*at))
		fold := push[O](h, *(*T)(unsafe.Add(unsafe.Pointer(slot), 8*l.lead)), v)
		*slot, h.at, c.End = v, at+1, end+1
		f := &dst[i]
		f.Index, f.End, f.Value = i, end, l.finish(fold, end)
		if at+1 == h.end {
			l.advance(h)
		}
	}
}

func prefetchSlots[T any](places []place[T]) {
	var slots [32]unsafe.Pointer
	for len(places) > 0 {
		n := min(len(places), len(slots))
		for i, p := range places[:n] {
			slots[i] = unsafe.Add(unsafe.Pointer(p.first), 8*p.head.at)
		}
		kernel.Prefetch(slots[:n], 8)
		places = places[n:]
	}
}

// fillUntilFull adds values to their cells, and returns the index of the first
// that fills a pane. It makes no call, so its loop keeps to registers.
//
//go:noinline
func fillUntilFull[O kernel.Op, T kernel.Lane, In kernel.Number](cells []*Cell[uint64], values []In) int {
	i := 0
	// Some CPUs hold a load until they know where earlier stores go, so four
	// addresses are loaded ahead of their stores.
	for ; i+4 <= len(cells); i += 4 {
		to, v := (*[4]*Cell[T])(unsafe.Pointer(&cells[i])), (*[4]In)(values[i:])
		a, b, c, d := to[0], to[1], to[2], to[3]
		switch {
		case fill[O](a, T(v[0])):
			return i
		case fill[O](b, T(v[1])):
			return i + 1
		case fill[O](c, T(v[2])):
			return i + 2
		case fill[O](d, T(v[3])):
			return i + 3
		}
	}
	for i < len(cells) && !fill[O](typed[T](cells[i]), T(values[i])) {
		i++
	}
	return i
}

func fill[O kernel.Op, T kernel.Lane](c *Cell[T], v T) (full bool) {
	c.Open = kernel.Combine[O](c.Open, v)
	c.Left--
	return c.Left == 0
}
