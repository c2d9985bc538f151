package deque

import (
	"math/bits"

	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slab"
)

// hasRoom reports whether the slot after the newest value is sure to exist, and be free.
func (s *Store) hasRoom(q *Deque) bool {
	if s.isChunked(q) {
		return !s.startsChunk(q.first + q.len)
	}
	return q.block != 0 && q.len < 1<<(q.order&31)
}

// grow makes that slot, if hasRoom is false.
func (s *Store) grow(q *Deque) {
	if q.block == 0 {
		*q = s.newDeque(s.leastOrder)
	} else if !s.isChunked(q) {
		s.moveTo(q, q.order+1)
	}
	end := q.first + q.len
	if !s.isChunked(q) || !s.startsChunk(end) {
		return
	}
	if uint64(q.len)+1<<s.chunkOrder > 1<<q.order { // the chunk's entry is the oldest chunk's
		s.doubleDirectory(q)
	}
	if entry := s.entry(q, end); *entry == 0 {
		*entry = s.slab(s.chunkOrder).Take()
	}
}

// shrink gives a queue that has become much shorter a smaller ring, or none.
func (s *Store) shrink(q *Deque) {
	if q.len == 0 {
		s.free(q)
	} else if q.order > s.leastOrder {
		s.moveTo(q, max(s.leastOrder, uint8(bits.Len32(q.len))+1))
	}
}

// moveTo copies a queue of at most one chunk's length to a block of another order.
func (s *Store) moveTo(q *Deque, order uint8) {
	moved := s.newDeque(order)
	for q.len > 0 {
		values := s.Run(q, 0, q.Len())
		s.Append(&moved, values)
		s.value.Forget(values)
		s.advance(q, values.Len)
	}
	s.free(q)
	*q = moved
}

func (s *Store) doubleDirectory(q *Deque) {
	old := *q
	q.order++
	q.block = s.newDeque(q.order).block
	for chunk := range uint32(1) << (old.order - s.chunkOrder) {
		position := q.first + chunk<<s.chunkOrder
		*s.entry(q, position) = *s.entry(&old, position)
	}
	s.blocks[old.order].Free(old.block)
}

// newDeque returns a queue with a block and no values.
func (s *Store) newDeque(order uint8) Deque {
	q := Deque{block: s.slab(order).Take(), order: order}
	if s.isChunked(&q) {
		directory := raw.Slice{Data: s.blocks[order].At(q.block), Len: 1 << (order - s.chunkOrder)}
		clear(raw.Values[uint32](directory))
	}
	return q
}

// free takes back the memory of a queue that has no values.
func (s *Store) free(q *Deque) {
	if s.isChunked(q) {
		s.freeChunk(q, q.first)
	}
	if q.block != 0 {
		s.blocks[q.order].Free(q.block)
	}
	*q = Deque{}
}

// freeChunk takes back the chunk of a position, if it has one.
func (s *Store) freeChunk(q *Deque, position uint32) {
	if entry := s.entry(q, position); *entry != 0 {
		s.blocks[s.chunkOrder].Free(*entry)
		*entry = 0
	}
}

// slab returns the slab for the rings or directories of an order.
func (s *Store) slab(order uint8) *slab.Slab {
	if s.blocks[order] != nil {
		return s.blocks[order]
	}
	if order <= s.chunkOrder {
		s.blocks[order] = slab.New(s.value.Array(1<<order), s.group)
	} else {
		s.blocks[order] = slab.New(raw.TypeFor[uint32]().Array(1<<(order-s.chunkOrder)), s.group)
	}
	return s.blocks[order]
}

// Reserve allocates all that one queue will need to hold n values as it slides. The
// store is then for that queue alone, which starts at its full capacity.
func (s *Store) Reserve(n int) {
	if n >= 1<<s.chunkOrder {
		n += 2 << s.chunkOrder // its two ends may each be inside a chunk
	}
	s.leastOrder = uint8(bits.Len(uint(n)))
	var q Deque
	for q.Len() <= n {
		added := s.Extend(&q, n+1-q.Len())
		s.value.ClearAll(added) // a first touch is a page fault, which an event must not pay for
	}
	s.Drop(&q, q.Len())
}

// Relocate lets a queue's block move to where its slab wants it. Chunks need not:
// they come and go as the queue slides.
func (s *Store) Relocate(q *Deque) {
	if q.block != 0 {
		q.block = s.blocks[q.order].Relocate(q.block)
	}
}
