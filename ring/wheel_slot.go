package ring

import (
	"math"
	"math/bits"
)

// record is a timer as it was set.
type record struct {
	deadline  int64
	id, stamp uint32
}

const chunkRecords = 15

// chunk is a piece of a slot's queue, of four cache lines. Moving timers to a lower
// level reads them in a row, where a linked list would miss the cache for each.
type chunk struct {
	records  [chunkRecords]record
	id, next uint32
	_        uint64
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

// place appends a record to the slot for its deadline. Whether that slot is empty
// or in order is a toss-up, so no branch asks.
func (w *Wheel) place(r record) {
	tick := max(r.deadline, w.origin)
	level := uint(bits.Len64(uint64(tick^w.origin)|1)-1) / slotBits
	digit := uint((uint64(tick)^1<<63)>>(level*slotBits&63)) % slotCount // negative ticks come first
	s := &w.slots[level*slotCount+digit]
	if s.room == 0 {
		w.extend(s)
	}
	room := s.room
	s.room, s.mixed = room-1, s.mixed|bit(tick < s.latest)
	s.earliest, s.latest = min(s.earliest, tick), tick
	w.occupied[level] |= 1 << digit
	w.levels |= 1 << (level & 15)
	s.tail.records[chunkRecords-room] = r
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
		s.tail.next = c.id
	}
	s.tail, s.room = c, chunkRecords
}

// cascade places a slot's records anew, on lower levels.
func (w *Wheel) cascade(index uint) {
	s := &w.slots[index]
	w.origin = s.earliest
	for c := s.head; ; c = w.leave(c) {
		for _, r := range s.records(c) {
			w.place(r)
		}
		if c == s.tail {
			break
		}
	}
	w.vacate(index)
}

// purge moves a slot's records up over those that are stale.
func (w *Wheel) purge(index uint) {
	s := &w.slots[index]
	to, n := s.head, 0
	for c := s.head; ; c = w.chunks.At(c.next) {
		var buffer [chunkRecords]record
		for live := w.live(&buffer, s.records(c)); len(live) > 0; {
			if n == chunkRecords {
				to, n = w.chunks.At(to.next), 0
			}
			copied := copy(to.records[n:], live)
			live, n = live[copied:], n+copied
		}
		if c == s.tail {
			break
		}
	}
	for c := to; c != s.tail; {
		c = w.chunks.At(c.next)
		w.chunks.GiveBack(c.id)
	}
	if s.tail, s.read, s.room = to, 0, uint8(chunkRecords-n); n == 0 {
		w.vacate(index)
	}
}

// live returns the records that are not stale. It loads all their stamps first, so
// that the cache misses overlap.
func (w *Wheel) live(buffer *[chunkRecords]record, records []record) []record {
	var stamps [chunkRecords]uint32
	for i, r := range records {
		stamps[i] = *w.stamps.At(r.id)
	}
	n := uint8(0)
	for i, r := range records {
		buffer[n] = r
		n += bit(stamps[i] == r.stamp)
	}
	return buffer[:n]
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
