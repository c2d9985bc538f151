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
func (s *Store) At(q *Deque, i int) raw.Pointer {
	position, block, order := q.first+uint32(i), q.block, q.order
	if s.isChunked(q) {
		block, order = *s.entry(q, position), s.chunkOrder
	}
	slot := position & (1<<(order&31) - 1)
	return raw.Offset(s.blocks[order].At(block), uintptr(slot)*s.value.Size)
}

// Run returns as many of the values from index i up to j as are side by side in
// memory, which is at least one.
func (s *Store) Run(q *Deque, i, j int) raw.Slice {
	run := s.toEndOfBlock(q, i)
	run.Len = min(run.Len, j-i)
	return run
}

// RunBefore is Run from the other end: the values that it returns end at index j.
func (s *Store) RunBefore(q *Deque, i, j int) raw.Slice {
	inBlock := int((q.first+uint32(j)-1)&(s.blockLen(q)-1)) + 1
	return s.Run(q, max(i, j-inBlock), j)
}

// toEndOfBlock returns the slots from index i to the end of their ring or chunk.
func (s *Store) toEndOfBlock(q *Deque, i int) raw.Slice {
	slots := s.blockLen(q)
	slot := (q.first + uint32(i)) & (slots - 1)
	return raw.Slice{Data: s.At(q, i), Len: int(slots - slot), Stride: s.value.Size}
}

// blockLen returns the number of slots in a queue's ring, or in each of its chunks.
func (s *Store) blockLen(q *Deque) uint32 { return 1 << (min(q.order, s.chunkOrder) & 31) }

// entry returns the place in a queue's directory for the chunk of a position.
func (s *Store) entry(q *Deque, position uint32) *uint32 {
	chunk := position & (1<<q.order - 1) >> (s.chunkOrder & 31)
	return raw.Field[uint32](4 * uintptr(chunk)).Of(s.blocks[q.order].At(q.block))
}

// Room returns from 1 to n free slots after the newest value. They are the ones that
// Extend will add next.
func (s *Store) Room(q *Deque, n int) raw.Slice {
	if !s.hasRoom(q) {
		s.grow(q)
	}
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

// Push adds one value at the back, and returns it for the caller to set.
func (s *Store) Push(q *Deque) raw.Pointer {
	if !s.hasRoom(q) {
		s.grow(q)
	}
	q.len++
	return s.At(q, q.Len()-1)
}

// Append copies values to the back.
func (s *Store) Append(q *Deque, values raw.Slice) {
	if values.Len == 1 {
		s.value.Copy(s.Push(q), values.Data)
		return
	}
	for values.Len > 0 {
		added := s.Extend(q, values.Len)
		s.value.CopyAll(added, values.Cut(0, added.Len))
		values = values.From(added.Len)
	}
}

// Replace overwrites a queue that is a ring with as many values, side by side.
func (s *Store) Replace(q *Deque, values raw.Slice) {
	q.first = 0
	s.value.CopyAll(s.Run(q, 0, q.Len()), values)
}

// Drop removes the n oldest values, and the pointers in them.
func (s *Store) Drop(q *Deque, n int) {
	for n > 0 {
		dropped := min(n, int(s.blockLen(q)-q.first&(s.blockLen(q)-1)))
		if s.value.HasPointers() {
			s.value.ClearAll(s.Run(q, 0, dropped))
		}
		s.advance(q, dropped)
		n -= dropped
	}
	if q.len <= s.blockLen(q)/8 {
		s.shrink(q)
	}
}

// Ends returns from 1 to n of the oldest values, and as many slots after the newest.
// The two may overlap, and then room starts first.
func (s *Store) Ends(q *Deque, n int) (oldest, room raw.Slice) {
	if !s.hasRoom(q) {
		s.grow(q)
	}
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

// RotateOne is Ends and Rotate for one value, in that order: the caller deals with the
// two slots afterwards, before it uses the store again.
func (s *Store) RotateOne(q *Deque) (oldest, room raw.Pointer) {
	if !s.hasRoom(q) {
		s.grow(q)
	}
	oldest, room = s.At(q, 0), s.At(q, q.Len())
	s.Rotate(q, 1)
	return oldest, room
}

// advance moves the front of the queue over n values of one block.
func (s *Store) advance(q *Deque, n int) {
	q.first += uint32(n)
	q.len -= uint32(n)
	if s.isChunked(q) && s.startsChunk(q.first) {
		s.freeChunk(q, q.first-1)
	}
}

func (s *Store) startsChunk(position uint32) bool { return position&(1<<(s.chunkOrder&31)-1) == 0 }

func (s *Store) isChunked(q *Deque) bool { return q.order > s.chunkOrder }
