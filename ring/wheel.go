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

	// spareRecords is how many stale records may stand beyond one for each timer.
	spareRecords = 256
	// cachedIDs is how many stamps are taken to fit the nearer caches.
	cachedIDs = 1 << 16
)

// Wheel is a hierarchical timer wheel over the whole range of int64 ticks. It
// belongs to one goroutine and reads no clock.
//
// The caller names timers by small, dense ids. Memory is 4 bytes for each id up to
// the highest, and 17 a timer, or twice that if timers are often moved or cancelled.
// The collector need not scan it. Schedule and Cancel are O(1), amortised, and
// allocate only to reach a new peak. Empty time costs nothing.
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
	// A timer's stamp is odd while it is set. A new stamp makes its record stale,
	// which is cheaper than finding the record.
	stamps       slab.Array[uint32]
	origin       int64 // no timer is placed before it
	now          int64
	len, records int

	// Timers of a large wheel wait here, so that their stamps' cache misses overlap.
	pending    [32]record
	pendingLen int
}

// NewWheel returns a wheel with no timers, whose time is [math.MinInt64].
func NewWheel() *Wheel { return &Wheel{origin: math.MinInt64, now: math.MinInt64} }

// Len returns the number of timers that are set.
func (w *Wheel) Len() int {
	w.settle()
	return w.len
}

// Schedule sets a timer, or moves it if it is set. A deadline that has passed
// is due at the next Expire.
func (w *Wheel) Schedule(id uint32, deadline int64) {
	if !w.stamps.Has(id) {
		w.stamps.Reach(id)
	}
	if id < cachedIDs {
		w.set(id, deadline)
		return
	}
	w.pending[w.pendingLen] = record{deadline: deadline, id: id}
	if w.pendingLen++; w.pendingLen == len(w.pending) {
		w.setPending()
	}
}

func (w *Wheel) settle() {
	if w.pendingLen > 0 {
		w.setPending()
	}
}

func (w *Wheel) setPending() {
	var stamps [len(w.pending)]unsafe.Pointer
	pending := w.pending[:w.pendingLen]
	for i, r := range pending {
		stamps[i] = unsafe.Pointer(w.stamps.At(r.id))
	}
	kernel.Prefetch(stamps[:len(pending)], 0)
	for _, r := range pending {
		w.set(r.id, r.deadline)
	}
	w.pendingLen = 0
}

func (w *Wheel) set(id uint32, deadline int64) {
	if w.records > 2*w.len+spareRecords {
		w.purgeAll()
	}
	stamp := w.stamps.At(id)
	w.len += int(^*stamp & 1)
	*stamp = (*stamp + 1) | 1
	w.records++
	w.place(record{deadline, id, *stamp})
}

// Cancel unsets a timer, and reports whether it was set.
func (w *Wheel) Cancel(id uint32) bool {
	if w.settle(); !w.stamps.Has(id) || *w.stamps.At(id)&1 == 0 {
		return false
	}
	*w.stamps.At(id)++
	w.len--
	return true
}

// Next returns a tick before which no timer expires, or false if none is set.
// After an Expire that returned false, it is past that call's now.
func (w *Wheel) Next() (int64, bool) {
	if w.Len() == 0 {
		return 0, false
	}
	return w.slots[w.first()].earliest, true
}

// Expire unsets and returns the earliest timer that is due at now. If there is
// none it moves the wheel's time to now and returns false. Time never goes back.
// The caller may set and cancel timers between calls.
func (w *Wheel) Expire(now int64) (id uint32, deadline int64, ok bool) {
	w.settle()
	for now = max(now, w.now); w.levels != 0; {
		index := w.first()
		s := &w.slots[index]
		if s.earliest > now {
			break
		}
		if s.mixed != 0 {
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
		w.records--
		if stamp := w.stamps.At(r.id); *stamp == r.stamp {
			*stamp++
			w.len--
			return r.id, r.deadline, true
		}
	}
	w.now = now
	return 0, 0, false
}

// first returns the first slot that is occupied, of which there is one.
func (w *Wheel) first() uint {
	level := uint(bits.TrailingZeros(w.levels))
	return level*slotCount + uint(bits.TrailingZeros64(w.occupied[level]))
}

func (w *Wheel) purgeAll() {
	for level, slots := range w.occupied {
		for ; slots != 0; slots &= slots - 1 {
			w.purge(uint(level*slotCount + bits.TrailingZeros64(slots)))
		}
	}
	w.records = w.len
}
