// Package deque keeps a queue of values for each of many keys. A queue takes
// memory in proportion to its length, and no step in its growth is long.
package deque

import (
	"math/bits"

	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slab"
)

// chunkBytes bounds a ring, and with it what one step of growth copies.
const chunkBytes = 8 << 10

// Deque is one queue. It holds no pointer, and the zero Deque is empty.
//
// A short queue is a ring, which doubles when it is full. A queue that outgrows the
// largest ring is a directory of chunks of that size, which are taken as the queue
// enters them and freed as it leaves them. Either way, the value with index i is at
// position first+i, modulo the capacity.
type Deque struct {
	block uint32 // the id of the ring or the directory; 0 if the queue is empty
	first uint32
	len   uint32
	order uint8 // log₂ of the capacity
}

// Len returns the number of values.
func (q *Deque) Len() int { return int(q.len) }

// Store holds the values of many queues, all of one type.
type Store struct {
	value      *raw.Type
	chunkOrder uint8          // log₂ of the values in a chunk
	leastOrder uint8          // of a queue that is not empty
	blocks     [33]*slab.Slab // rings and then directories, by order; made on first use
	group      *slab.Group
}

// NewStore returns a store for queues of the given type.
func NewStore(value *raw.Type, group *slab.Group) *Store {
	perChunk := max(1, chunkBytes/max(1, value.Size))
	chunkOrder := uint8(bits.Len(uint(perChunk)) - 1)
	return &Store{value: value, chunkOrder: chunkOrder, leastOrder: min(1, chunkOrder), group: group}
}

// At returns the value with index i, counted from the oldest.
func (s *Store) At(q *Deque, i int) raw.Pointer { return s.toEndOfBlock(q, i).Data }

// Run returns as many of the values from index i up to j as are side by side in
// memory, which is at least one.
func (s *Store) Run(q *Deque, i, j int) raw.Slice {
	run := s.toEndOfBlock(q, i)
	run.Len = min(run.Len, j-i)
	return run
}

// RunBefore is Run from the other end: the values that it returns end at index j.
func (s *Store) RunBefore(q *Deque, i, j int) raw.Slice {
	blockLen := uint32(1) << min(q.order, s.chunkOrder)
	inBlock := int((q.first+uint32(j)-1)&(blockLen-1)) + 1
	return s.Run(q, max(i, j-inBlock), j)
}

// toEndOfBlock returns the slots from index i to the end of their ring or chunk.
func (s *Store) toEndOfBlock(q *Deque, i int) raw.Slice {
	position, block, order := q.first+uint32(i), q.block, q.order
	if s.isChunked(q) {
		block, order = *s.entry(q, position), s.chunkOrder
	}
	slots := uint32(1) << (order & 31)
	slot := position & (slots - 1)
	return raw.Slice{
		Data:   raw.Offset(s.blocks[order].At(block), uintptr(slot)*s.value.Size),
		Len:    int(slots - slot),
		Stride: s.value.Size,
	}
}

// entry returns the place in a queue's directory for the chunk of a position.
func (s *Store) entry(q *Deque, position uint32) *uint32 {
	chunk := position & (1<<q.order - 1) >> s.chunkOrder
	return raw.Field[uint32](4 * uintptr(chunk)).Of(s.blocks[q.order].At(q.block))
}

// Room returns from 1 to n free slots after the newest value. They are the ones that
// Extend will add next.
func (s *Store) Room(q *Deque, n int) raw.Slice {
	s.makeRoom(q)
	if !s.isChunked(q) {
		n = min(n, 1<<q.order-q.Len())
	}
	room := s.toEndOfBlock(q, q.Len())
	room.Len = min(room.Len, n)
	return room
}

// Extend adds from 1 to n values at the back, and returns them for the caller to set.
func (s *Store) Extend(q *Deque, n int) raw.Slice {
	added := s.Room(q, n)
	q.len += uint32(added.Len)
	return added
}

// Append copies values to the back.
func (s *Store) Append(q *Deque, values raw.Slice) {
	for values.Len > 0 {
		added := s.Extend(q, values.Len)
		s.value.CopyAll(added, values.Cut(0, added.Len))
		values = values.From(added.Len)
	}
}

// Drop removes the n oldest values, and the pointers in them.
func (s *Store) Drop(q *Deque, n int) {
	for n > 0 {
		dropped := s.Run(q, 0, n)
		s.value.Forget(dropped)
		s.advance(q, dropped.Len)
		n -= dropped.Len
	}
	s.shrink(q)
}

// Ends returns from 1 to n of the oldest values, and as many slots after the newest.
// The two may overlap, and then room starts first.
func (s *Store) Ends(q *Deque, n int) (oldest, room raw.Slice) {
	s.makeRoom(q)
	oldest = s.Run(q, 0, min(n, q.Len()))
	room = s.Run(q, q.Len(), q.Len()+oldest.Len)
	oldest.Len = room.Len
	return oldest, room
}

// Rotate follows Ends. It removes n of the oldest values, whose pointers the caller
// has cleared, and adds the n that the caller has put in the room.
func (s *Store) Rotate(q *Deque, n int) {
	q.len += uint32(n)
	s.advance(q, n)
}

// advance moves the front of the queue over n values of one block.
func (s *Store) advance(q *Deque, n int) {
	left := q.first
	q.first += uint32(n)
	q.len -= uint32(n)
	if s.isChunked(q) && s.startsChunk(q.first) {
		s.freeChunk(q, left)
	}
}

func (s *Store) startsChunk(position uint32) bool { return position&(1<<s.chunkOrder-1) == 0 }

func (s *Store) isChunked(q *Deque) bool { return q.order > s.chunkOrder }
