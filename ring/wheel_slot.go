package ring

import (
	"math"
	"math/bits"
)

// record is a timer as it was set.
type record struct {
	deadline int64
	id, slot uint32
}

// place is a record's chunk, above four bits of its index there. 0 is none.
type place uint32

const chunkRecords = 15

// chunk is a piece of a slot's queue, of four cache lines. Moving timers to a lower
// level reads them in a row, where a linked list would miss the cache for each.
type chunk struct {
	records        [chunkRecords]record
	id, next, prev uint32
	_              uint32
}

// slot is a queue of records. It keeps one chunk while it is empty.
type slot struct {
	head, tail       *chunk
	earliest, latest int64 // bounds of the deadlines
	read, room       uint8 // records read from head, and records that tail has room for
	mixed            uint8 // not 0 if the deadlines are out of order
}

// records returns those of one of the slot's chunks.
func (s *slot) records(c *chunk) []record {
	from, to := uint8(0), uint8(chunkRecords)
	if c == s.head {
		from = s.read
	}
	if c == s.tail {
		to -= s.room
	}
	return c.records[from:to]
}

// slotFor returns the slot for a tick that is not before the origin.
func (w *Wheel) slotFor(tick int64) uint {
	level := uint(bits.Len64(uint64(tick^w.origin)|1)-1) / slotBits
	return level*slotCount + uint((uint64(tick)^1<<63)>>(level*slotBits&63))%slotCount // negative ticks come first
}

// place appends a record to the slot for its deadline. Whether that slot is empty
// or in order is a toss-up, so no branch asks.
func (w *Wheel) place(id uint32, deadline int64) {
	tick := max(deadline, w.origin)
	index := w.slotFor(tick)
	s, level, digit := &w.slots[index], index/slotCount, index%slotCount
	if s.room == 0 {
		w.extend(s)
	}
	room := s.room
	s.room, s.mixed = room-1, s.mixed|bit(tick < s.latest)
	s.earliest, s.latest = min(s.earliest, tick), tick
	w.occupied[level] |= 1 << digit
	w.levels |= 1 << (level & 15)
	s.tail.records[chunkRecords-room] = record{deadline, id, uint32(index)}
	*w.places.At(id) = place(s.tail.id<<4 | uint32(chunkRecords-room))
}

func (w *Wheel) record(at place) *record { return &w.chunks.At(uint32(at >> 4)).records[at&15] }

// remove fills a record's place with the last of its slot.
func (w *Wheel) remove(at place) {
	hole := w.record(at)
	index := uint(hole.slot)
	s := &w.slots[index]
	s.room++
	if last := &s.tail.records[chunkRecords-s.room]; last != hole {
		*hole, *w.places.At(last.id), s.mixed = *last, at, 1
	}
	switch {
	case s.head == s.tail && s.read+s.room == chunkRecords:
		w.vacate(index)
	case s.room == chunkRecords:
		w.chunks.GiveBack(s.tail.id)
		s.tail, s.room = w.chunks.At(s.tail.prev), 0
	}
}

func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

func (w *Wheel) extend(s *slot) {
	c := w.newChunk()
	if s.tail == nil {
		s.head, s.earliest, s.latest = c, math.MaxInt64, math.MinInt64
	} else {
		s.tail.next, c.prev = c.id, s.tail.id
	}
	s.tail, s.room = c, chunkRecords
}

// cascade places a slot's records anew, on lower levels.
func (w *Wheel) cascade(index uint) {
	s := &w.slots[index]
	w.origin = s.earliest
	for c := s.head; ; c = w.leave(c) {
		for _, r := range s.records(c) {
			w.place(r.id, r.deadline)
		}
		if c == s.tail {
			break
		}
	}
	w.vacate(index)
}

func (w *Wheel) vacate(index uint) {
	s, level := &w.slots[index], index/slotCount
	s.head, s.earliest, s.latest = s.tail, math.MaxInt64, math.MinInt64
	s.read, s.room, s.mixed = 0, chunkRecords, 0
	if w.occupied[level] &^= 1 << (index % slotCount); w.occupied[level] == 0 {
		w.levels &^= 1 << level
	}
}

func (w *Wheel) newChunk() *chunk {
	id := w.chunks.Take()
	c := w.chunks.At(id)
	c.id = id
	return c
}

// leave gives back a chunk that has been read, and returns the next.
func (w *Wheel) leave(c *chunk) *chunk {
	w.chunks.GiveBack(c.id)
	return w.chunks.At(c.next)
}
