package ring

import "math/bits"

// A timer is what the wheel stores for an id.
type timer struct {
	deadline int64
	id       uint32
	slot     uint32 // the index in Wheel.slots of the slot that holds it
}

// A location says where a timer is stored:
//
//	 31                4 3              0
//	+-------------------+----------------+
//	|     block id      | index in block |
//	+-------------------+----------------+
type location uint32

const (
	indexBits = 4
	indexMask = 1<<indexBits - 1

	// notStored differs from every real location, since block ids start at 1.
	notStored location = 0
)

func packLocation(blockID, index uint32) location { return location(blockID<<indexBits | index) }

func (l location) unpack() (blockID, index uint32) {
	return uint32(l >> indexBits), uint32(l & indexMask)
}

// blockLen is the number of timers that, with the links, fill four cache lines.
const blockLen = 15

// A block is a piece of a slot's queue. A cascade reads its timers in a row, where
// a linked list of single timers would miss the cache for each.
type block struct {
	timers     [blockLen]timer
	id         uint32
	next, prev uint32 // ids of blocks; next is stale in a tail, and prev in a head
	_          uint32
}

// A slot is a queue of timers, held in a doubly linked list of blocks.
type slot struct {
	// Both are nil until the slot is first used. After that, an empty slot keeps one block.
	head, tail *block

	earliest  int64 // a lower bound of the deadlines, each taken as at least the wheel's base
	latest    int64 // the tick of the last timer inserted, which tells whether the next is in order
	read      uint8 // the number of timers already taken from the front of head
	room      uint8 // the number of unused entries at the back of tail
	unordered uint8 // 1 if the deadlines may be out of order; a number, so that insert need not branch
}

// isEmpty reports whether a slot that has been used holds no timer.
func (s *slot) isEmpty() bool { return s.head == s.tail && s.read+s.room == blockLen }

// timersIn returns the timers that the slot holds in b, which is one of its blocks.
func (s *slot) timersIn(b *block) []timer {
	from, to := uint8(0), uint8(blockLen)
	if b == s.head {
		from = s.read
	}
	if b == s.tail {
		to -= s.room
	}
	return b.timers[from:to]
}

// slotFor returns the index of the slot for a tick that is not before the base.
func (w *Wheel) slotFor(tick int64) uint {
	highestDifferingBit := uint(bits.Len64(uint64(tick^w.base)|1) - 1)
	level := highestDifferingBit / slotBits
	// Flipping the sign bit puts negative ticks first. The mask spares the
	// compiler's check for a shift that is too long.
	digit := uint((uint64(tick)^(1<<63))>>((level*slotBits)&63)) % slotCount
	return level*slotCount + digit
}

// timerAt returns the timer that is stored at loc.
func (w *Wheel) timerAt(loc location) *timer {
	blockID, index := loc.unpack()
	return &w.pool.blocks.at(blockID).timers[index]
}

// insert appends a timer to the slot for its deadline. The CPU cannot predict
// whether that slot is empty or in order, so no branch depends on either.
func (w *Wheel) insert(id uint32, deadline int64) {
	tick := max(deadline, w.base)
	index := w.slotFor(tick)
	level, digit := index/slotCount, index%slotCount
	s := &w.slots[index]
	if s.room == 0 {
		w.appendBlock(s)
	}
	room := s.room
	s.room = room - 1
	s.unordered |= oneIf(tick < s.latest)
	s.earliest = min(s.earliest, tick)
	s.latest = tick

	w.occupiedSlots[level] |= 1 << digit
	w.occupiedLevels |= 1 << (level & 15) // the mask spares the check for a long shift

	s.tail.timers[blockLen-room] = timer{deadline: deadline, id: id, slot: uint32(index)}
	*w.locations.at(id) = packLocation(s.tail.id, uint32(blockLen-room))
}

// oneIf returns 1 for true and 0 for false. It compiles to no branch.
func oneIf(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

// remove takes the timer at loc out of its slot, and fills the hole with the slot's
// last timer. The caller must update the removed timer's entry in w.locations.
func (w *Wheel) remove(loc location) {
	hole := w.timerAt(loc)
	index := uint(hole.slot)
	s := &w.slots[index]
	s.room++
	last := &s.tail.timers[blockLen-s.room]
	if last != hole {
		*w.locations.at(last.id) = loc
		*hole = *last
		s.unordered = 1
	}
	switch {
	case s.isEmpty():
		w.clearSlot(index)
	case s.room == blockLen: // the tail is now unused
		w.pool.put(s.tail.id)
		s.tail = w.pool.blocks.at(s.tail.prev)
		s.room = 0
	}
}

// appendBlock gives a new tail to a slot that has no room.
func (w *Wheel) appendBlock(s *slot) {
	b := w.pool.get()
	if s.tail == nil {
		s.head = b
		s.earliest, s.latest = maxTime, minTime
	} else {
		s.tail.next = b.id
		b.prev = s.tail.id
	}
	s.tail = b
	s.room = blockLen
}

// cascade spreads the timers of the first occupied slot over lower levels. It moves
// the base into that slot's span, which changes no other timer's level or slot.
func (w *Wheel) cascade(index uint) {
	s := &w.slots[index]
	w.base = s.earliest
	b := s.head
	for {
		for _, t := range s.timersIn(b) {
			w.insert(t.id, t.deadline)
		}
		if b == s.tail {
			break
		}
		b = w.freeAndNext(b)
	}
	w.clearSlot(index)
}

// clearSlot makes a slot empty. Every block but its tail must have been freed.
func (w *Wheel) clearSlot(index uint) {
	s := &w.slots[index]
	s.head = s.tail
	s.earliest, s.latest = maxTime, minTime
	s.read = 0
	s.room = blockLen
	s.unordered = 0

	level := index / slotCount
	w.occupiedSlots[level] &^= 1 << (index % slotCount)
	if w.occupiedSlots[level] == 0 {
		w.occupiedLevels &^= 1 << level
	}
}

// freeAndNext frees a block whose timers have all been read, and returns the next.
func (w *Wheel) freeAndNext(b *block) *block {
	w.pool.put(b.id)
	return w.pool.blocks.at(b.next)
}
