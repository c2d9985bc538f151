package ring

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/slab"
)

const (
	slotBits  = 6
	slotCount = 1 << slotBits
	levels    = (64 + slotBits - 1) / slotBits

	// cachedIDs is how many timers are taken to fit the nearer caches.
	cachedIDs = 1 << 16
)

// Wheel is a hierarchical timer wheel over the whole range of int64 ticks. It
// belongs to one goroutine and reads no clock.
//
// The caller names timers by small, dense ids. Memory is at most 22 bytes for each id
// up to the highest, which the collector need not scan. Schedule and Cancel are O(1),
// and allocate only to reach a new peak. Empty time costs nothing.
//
// Read as numbers in base 64, a timer's deadline and the wheel's origin agree above
// some digit. That digit's place is the timer's level, and its value the slot. The
// first slot's timers are spread over lower levels only if they are out of order,
// which timeouts of one length never are.
type Wheel struct {
	slots    [levels * slotCount]slot
	occupied [levels]uint64 // a bit a slot
	levels   uint           // a bit a level that is occupied
	chunks   slab.Pool[chunk]
	// A timer has at most one record. A cancelled one keeps it until Expire meets
	// it, or it is set again.
	places slab.Array[place]  // by id
	set    slab.Array[uint64] // a bit a timer
	len    int
	origin int64 // no timer is placed before it
	now    int64

	// Timers of a large wheel wait here, so that their cache misses overlap.
	pending    [128]record
	pendingLen int
}

// NewWheel returns a wheel with no timers, whose time is [math.MinInt64].
func NewWheel() *Wheel { return &Wheel{origin: math.MinInt64, now: math.MinInt64} }

// Len returns the number of timers that are set.
func (w *Wheel) Len() int { return w.len }

// Schedule sets a timer, or moves it if it is set. A deadline that has passed
// is due at the next Expire.
func (w *Wheel) Schedule(id uint32, deadline int64) {
	if !w.places.Has(id) {
		w.places.Reach(id)
		w.set.Reach(id / 64)
	}
	word := w.set.At(id / 64)
	w.len += int(^*word >> (id % 64) & 1)
	*word |= 1 << (id % 64)
	if id < cachedIDs {
		w.move(id, deadline)
		return
	}
	w.pending[w.pendingLen] = record{deadline: deadline, id: id}
	if w.pendingLen++; w.pendingLen == len(w.pending) {
		w.movePending()
	}
}

// move gives a timer's record a deadline, or gives the timer a record.
func (w *Wheel) move(id uint32, deadline int64) {
	if at := *w.places.At(id); at != 0 {
		if r, tick := w.record(at), max(deadline, w.origin); uint(r.slot) == w.slotFor(tick) {
			s := &w.slots[r.slot]
			r.deadline, s.earliest, s.mixed = deadline, min(s.earliest, tick), 1
			return
		}
		w.remove(at)
	}
	w.place(id, deadline)
}

func (w *Wheel) movePending() {
	var targets [len(w.pending)]unsafe.Pointer
	pending := w.pending[:w.pendingLen]
	for i, r := range pending {
		targets[i] = unsafe.Pointer(w.places.At(r.id))
	}
	kernel.Prefetch(targets[:len(pending)], 0)
	for i := range pending {
		if at := *(*place)(targets[i]); at != 0 {
			targets[i] = unsafe.Pointer(w.record(at))
		}
	}
	kernel.Prefetch(targets[:len(pending)], 0)
	for _, r := range pending {
		w.move(r.id, r.deadline)
	}
	w.pendingLen = 0
}

// Cancel unsets a timer, and reports whether it was set.
func (w *Wheel) Cancel(id uint32) bool {
	if !w.set.Has(id / 64) {
		return false
	}
	word := w.set.At(id / 64)
	was := *word >> (id % 64) & 1
	*word &^= 1 << (id % 64)
	w.len -= int(was)
	return was != 0
}

// Next returns a tick before which no timer expires, or false if none is set.
// After an Expire that returned false, it is past that call's now.
func (w *Wheel) Next() (int64, bool) {
	if w.len == 0 {
		return 0, false
	}
	if w.pendingLen > 0 {
		w.movePending()
	}
	return w.slots[w.first()].earliest, true
}

// Expire unsets and returns the earliest timer that is due at now. If there is
// none it moves the wheel's time to now and returns false. Time never goes back.
// The caller may set and cancel timers between calls.
func (w *Wheel) Expire(now int64) (id uint32, deadline int64, ok bool) {
	if w.pendingLen > 0 {
		w.movePending()
	}
	for now = max(now, w.now); w.levels != 0; {
		index := w.first()
		s := &w.slots[index]
		if s.earliest > now {
			break
		}
		if s.mixed != 0 && index >= slotCount { // a slot of the lowest level is one tick
			w.cascade(index)
			continue
		}
		r := s.head.records[s.read]
		if r.deadline > now {
			s.earliest = r.deadline
			break
		}
		if s.read++; s.head == s.tail && s.read+s.room == chunkRecords {
			w.vacate(index)
		} else if s.read == chunkRecords {
			s.head, s.read = w.leave(s.head), 0
		}
		if *w.places.At(r.id) = 0; w.Cancel(r.id) {
			return r.id, r.deadline, true
		}
	}
	if w.now = now; w.levels == 0 {
		w.origin = now
	}
	return 0, 0, false
}

// first returns the first slot that is occupied, of which there is one.
func (w *Wheel) first() uint {
	level := uint(bits.TrailingZeros(w.levels))
	return level*slotCount + uint(bits.TrailingZeros64(w.occupied[level]))
}
