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
	// Node 0 stands for none, the next nodes head the slots' lists, and the
	// timers follow.
	firstTimer = 1 + levels*slotCount
)

// MaxTimerID is the highest id that a Wheel takes.
const MaxTimerID = math.MaxUint32 - firstTimer

// Wheel is a hierarchical timer wheel over the whole range of int64 ticks. It
// belongs to one goroutine and reads no clock.
//
// The caller names timers by small, dense ids: memory is just over 16 bytes for each id up
// to the highest, which the collector need not scan. Schedule and Cancel are
// O(1), and allocate only to reach a new highest id. Empty time costs nothing.
//
// Read as numbers in base 64, a timer's deadline and the wheel's time agree above
// some digit. That digit's place is the timer's level, and its value the slot.
type Wheel struct {
	nodes    slab.Array[node]
	occupied [levels]uint64 // a bit a slot
	now      int64          // no timer is placed before it
	len      int
	set      slab.Array[uint64] // a bit a timer

	// Relinking a timer misses the cache three times in a large wheel. These
	// timers wait to be relinked together, so that their misses overlap.
	changed    [32]uint32
	changedLen int
}

// node is a timer or a list head, in a circular list.
type node struct {
	deadline   int64  // of a head: no timer in its list is due before this
	next, prev uint32 // next is 0 in a timer that is in no list
}

// NewWheel returns a wheel with no timers, whose time is [math.MinInt64].
func NewWheel() *Wheel {
	w := &Wheel{now: math.MinInt64}
	w.Reserve(0)
	for head := uint32(1); head < firstTimer; head++ {
		*w.nodes.At(head) = node{deadline: math.MaxInt64, next: head, prev: head}
	}
	return w
}

// Len returns the number of timers that are set.
func (w *Wheel) Len() int { return w.len }

// Reserve allocates the timers up to id ahead of their use.
func (w *Wheel) Reserve(id uint32) {
	if id > MaxTimerID {
		panic("ring: timer id is above MaxTimerID")
	}
	w.nodes.Reach(id + firstTimer)
	w.set.Reach(uint32((w.nodes.Cap() - 1) / 64))
}

// Schedule sets a timer, or moves it if it is set. A deadline that has passed
// is due at the next Expire.
func (w *Wheel) Schedule(id uint32, deadline int64) {
	if !w.exists(id) {
		w.Reserve(id)
	}
	word := w.set.At(id / 64)
	w.len += int(^*word >> (id % 64) & 1)
	*word |= 1 << (id % 64)
	w.nodes.At(id + firstTimer).deadline = deadline
	w.changed[w.changedLen] = id
	if w.changedLen++; w.changedLen == len(w.changed) {
		w.relink()
	}
}

// Cancel unsets a timer, and reports whether it was set.
func (w *Wheel) Cancel(id uint32) bool {
	if !w.exists(id) || !w.isSet(id) {
		return false
	}
	w.unset(id) // it stays in its list until Expire meets it, or it is set again
	return true
}

// Deadline returns a timer's deadline, or false if it is not set.
func (w *Wheel) Deadline(id uint32) (int64, bool) {
	if !w.exists(id) || !w.isSet(id) {
		return 0, false
	}
	return w.nodes.At(id + firstTimer).deadline, true
}

// Next returns a tick before which no timer expires, or false if none is set.
// After an Expire that returned false, it is past that call's now.
func (w *Wheel) Next() (int64, bool) {
	if w.len == 0 {
		return 0, false
	}
	w.relink()
	return w.nodes.At(w.earliest()).deadline, true
}

// Expire unsets and returns the earliest timer that is due at now. If there is
// none it moves the wheel's time to now and returns false. Time never goes back.
// The caller may set and cancel timers between calls.
func (w *Wheel) Expire(now int64) (id uint32, deadline int64, ok bool) {
	if now = max(now, w.now); w.changedLen > 0 {
		w.relink()
	}
	for index := w.earliest(); index != 0; index = w.earliest() {
		head := w.nodes.At(index)
		if head.deadline > now {
			w.lower(index, head, now)
			break
		}
		if w.now = head.deadline; index > slotCount {
			w.cascade(index, head)
			continue
		}
		id, n := head.next-firstTimer, w.nodes.At(head.next)
		if w.unlink(n); w.isSet(id) {
			w.unset(id)
			return id, n.deadline, true
		}
	}
	w.now = now
	return 0, 0, false
}

// lower keeps the earliest list on its proper level as time moves to now.
func (w *Wheel) lower(index uint32, head *node, now int64) {
	if w.now = now; w.headFor(head.deadline) != index {
		w.cascade(index, head)
	}
}

// cascade places a list's timers anew, on lower levels.
func (w *Wheel) cascade(index uint32, head *node) {
	next := head.next
	head.next, head.prev = index, index
	w.vacate(index, head)
	for next != index {
		at, n := next, w.nodes.At(next)
		next = n.next
		w.link(at, n)
	}
}

func (w *Wheel) exists(id uint32) bool { return uint64(id)+firstTimer < uint64(w.nodes.Cap()) }

func (w *Wheel) isSet(id uint32) bool { return *w.set.At(id / 64)>>(id%64)&1 != 0 }

func (w *Wheel) unset(id uint32) {
	*w.set.At(id / 64) &^= 1 << (id % 64)
	w.len--
}

// relink puts each changed timer in the list for its deadline.
func (w *Wheel) relink() {
	changed := w.changed[:w.changedLen]
	if len(changed) == len(w.changed) {
		var neighbours [2 * len(w.changed)]unsafe.Pointer
		for i, id := range w.changed {
			n := w.nodes.At(id + firstTimer)
			neighbours[2*i], neighbours[2*i+1] = unsafe.Pointer(w.nodes.At(n.next)), unsafe.Pointer(w.nodes.At(n.prev))
		}
		kernel.Prefetch(neighbours[:], 0)
	}
	for _, id := range changed {
		n := w.nodes.At(id + firstTimer)
		if n.next != 0 {
			w.unlink(n)
		}
		w.link(id+firstTimer, n)
	}
	w.changedLen = 0
}

// earliest returns the head of the first list that is not empty, or 0.
func (w *Wheel) earliest() uint32 {
	for level, slots := range &w.occupied {
		if slots != 0 {
			return uint32(1 + level*slotCount + bits.TrailingZeros64(slots))
		}
	}
	return 0
}

func (w *Wheel) headFor(tick int64) uint32 {
	level := uint(bits.Len64(uint64(tick^w.now)|1)-1) / slotBits
	ordered := uint64(tick) ^ 1<<63 // negative ticks come first
	return uint32(1 + level*slotCount + uint(ordered>>(level*slotBits&63))%slotCount)
}

func (w *Wheel) link(at uint32, n *node) {
	tick := max(n.deadline, w.now)
	index := w.headFor(tick)
	head := w.nodes.At(index)
	n.next, n.prev = index, head.prev
	w.nodes.At(head.prev).next = at
	head.prev, head.deadline = at, min(head.deadline, tick)
	w.occupied[(index-1)/slotCount] |= 1 << ((index - 1) % slotCount)
}

func (w *Wheel) unlink(n *node) {
	prev := w.nodes.At(n.prev)
	prev.next, w.nodes.At(n.next).prev = n.next, n.prev
	if n.next == n.prev { // only the head is left
		w.vacate(n.prev, prev)
	}
	n.next, n.prev = 0, 0
}

func (w *Wheel) vacate(index uint32, head *node) {
	head.deadline = math.MaxInt64
	w.occupied[(index-1)/slotCount] &^= 1 << ((index - 1) % slotCount)
}
