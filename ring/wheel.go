package ring

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/sash/sash/internal/kernel"
)

// The shape of a wheel: each level stands for one base-64 digit of a tick.
const (
	slotBits   = 6
	slotCount  = 1 << slotBits // slots in a level
	levelCount = (64 + slotBits - 1) / slotBits
)

// cachedIDs is the number of timers that are assumed to fit the CPU's nearer
// caches. Timers with higher ids are scheduled in groups, with prefetching.
const cachedIDs = 1 << 16

// The least and the greatest tick.
const (
	minTime = math.MinInt64
	maxTime = math.MaxInt64
)

// Wheel is a hierarchical timer wheel over the whole range of int64 ticks. It
// reads no clock, and is not safe for concurrent use.
//
// The caller names timers by small, dense ids. A wheel takes at most 22 bytes for
// each id up to the highest, which the garbage collector need not scan. Schedule
// and Cancel are O(1), and allocate only when the wheel reaches a new peak size.
// Passing over time in which no timer is due costs nothing.
type Wheel struct {
	// Read a timer's deadline and the wheel's base as numbers in base 64. The
	// position of the highest digit in which they differ is the timer's level, and
	// the deadline's digit there is its slot in that level. It follows that:
	//
	//  1. The first occupied slot holds the earliest timer.
	//  2. A slot of level 0 spans one tick, so its timers need no ordering.
	//  3. A higher slot must be cascaded to lower levels before its timers expire
	//     only if they are out of order, which timeouts of one length never are.
	slots [levelCount * slotCount]slot

	occupiedSlots  [levelCount]uint64 // for each level, a bit for each slot that is not empty
	occupiedLevels uint               // a bit for each level that has such a slot
	pool           blockPool

	// A timer is stored at most once. Cancel only clears its bit in isSet, so it
	// stays stored until Expire reaches it or Schedule moves it.
	locations pagedArray[location] // indexed by id
	isSet     pagedArray[uint64]   // a bit for each id
	len       int                  // the number of ones in isSet

	base int64 // a timer with an earlier deadline goes in the slot of this tick
	now  int64 // the latest time at which Expire found nothing due

	// Timers with ids from cachedIDs up wait here to be stored together, so that
	// their cache misses overlap. They are already counted in isSet and len.
	pending    [128]timer
	pendingLen int
}

// NewWheel returns a wheel with no timers, whose time is [math.MinInt64].
func NewWheel() *Wheel { return &Wheel{base: minTime, now: minTime} }

// Len returns the number of timers that are set.
func (w *Wheel) Len() int { return w.len }

// Schedule sets a timer, or moves it if it is already set. A deadline that has
// passed is due at the next Expire.
func (w *Wheel) Schedule(id uint32, deadline int64) {
	if !w.locations.has(id) {
		w.locations.growTo(id)
		w.isSet.growTo(id / 64)
	}
	word := w.isSet.at(id / 64)
	wasUnset := (^*word >> (id % 64)) & 1
	w.len += int(wasUnset)
	*word |= 1 << (id % 64)

	if id < cachedIDs {
		w.store(id, deadline)
		return
	}
	w.pending[w.pendingLen] = timer{deadline: deadline, id: id}
	w.pendingLen++
	if w.pendingLen == len(w.pending) {
		w.storePending()
	}
}

// store puts a timer in the slot for its deadline. A timer that is already stored
// is updated in place if its slot stays the same, and is moved otherwise.
func (w *Wheel) store(id uint32, deadline int64) {
	if loc := *w.locations.at(id); loc != notStored {
		t := w.timerAt(loc)
		tick := max(deadline, w.base)
		if uint(t.slot) == w.slotFor(tick) {
			s := &w.slots[t.slot]
			t.deadline = deadline
			s.earliest = min(s.earliest, tick)
			s.unordered = 1
			return
		}
		w.remove(loc)
	}
	w.insert(id, deadline)
}

// storePending stores the pending timers. Storing one reads its location and then
// the timer at that location, so each of the two is first prefetched for them all.
func (w *Wheel) storePending() {
	var targets [len(w.pending)]unsafe.Pointer
	pending := w.pending[:w.pendingLen]
	for i, t := range pending {
		targets[i] = unsafe.Pointer(w.locations.at(t.id))
	}
	kernel.Prefetch(targets[:len(pending)], 0)

	for i := range pending {
		if loc := *(*location)(targets[i]); loc != notStored {
			targets[i] = unsafe.Pointer(w.timerAt(loc))
		}
	}
	kernel.Prefetch(targets[:len(pending)], 0)

	for _, t := range pending {
		w.store(t.id, t.deadline)
	}
	w.pendingLen = 0
}

// Cancel unsets a timer, and reports whether it was set.
func (w *Wheel) Cancel(id uint32) bool {
	if !w.isSet.has(id / 64) {
		return false
	}
	word := w.isSet.at(id / 64)
	wasSet := (*word >> (id % 64)) & 1
	*word &^= 1 << (id % 64)
	w.len -= int(wasSet)
	return wasSet != 0
}

// Next returns a tick before which no timer expires, or false if no timer is set.
// After an Expire that returned false, the tick is later than that call's now.
func (w *Wheel) Next() (int64, bool) {
	if w.len == 0 {
		return 0, false
	}
	if w.pendingLen > 0 {
		w.storePending()
	}
	return w.slots[w.firstOccupied()].earliest, true
}

// Expire unsets and returns the earliest timer that is due at now. If there is
// none, it moves the wheel's time to now and returns false. The wheel's time never
// goes back. The caller may set and cancel timers between calls.
func (w *Wheel) Expire(now int64) (id uint32, deadline int64, ok bool) {
	if w.pendingLen > 0 {
		w.storePending()
	}
	now = max(now, w.now)
	for w.occupiedLevels != 0 {
		index := w.firstOccupied()
		s := &w.slots[index]
		if s.earliest > now {
			break
		}
		if s.unordered != 0 && index >= slotCount { // level 0 needs no ordering
			w.cascade(index)
			continue
		}
		t := s.head.timers[s.read]
		if t.deadline > now {
			s.earliest = t.deadline // it was only a lower bound
			break
		}

		// Take the timer off the front of its slot.
		s.read++
		if s.isEmpty() {
			w.clearSlot(index)
		} else if s.read == blockLen {
			s.head = w.freeAndNext(s.head)
			s.read = 0
		}
		*w.locations.at(t.id) = notStored

		wasSet := w.Cancel(t.id)
		if wasSet {
			return t.id, t.deadline, true
		}
	}
	w.now = now
	if w.occupiedLevels == 0 {
		w.base = now // no stored timer depends on the old base
	}
	return 0, 0, false
}

// firstOccupied returns the index of the first slot that is not empty. There must be one.
func (w *Wheel) firstOccupied() uint {
	level := uint(bits.TrailingZeros(w.occupiedLevels))
	return level*slotCount + uint(bits.TrailingZeros64(w.occupiedSlots[level]))
}
