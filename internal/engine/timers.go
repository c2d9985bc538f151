package engine

import (
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/ring"
)

// timers has at most one timer for each key, by the id of its row. A deadline is a
// tick: the number of a duration window, or for other kinds a time.
type timers struct {
	wheel *ring.Wheel
	// old is nil unless the key table is shrinking. Then it has the timers that have yet
	// to move to wheel, which started afresh, since a wheel keeps the memory of its peak.
	old *ring.Wheel
}

func newTimers() timers { return timers{wheel: ring.NewWheel()} }

// set sets or moves a timer.
func (t *timers) set(id uint32, tick int64) {
	if t.old != nil {
		t.old.Cancel(id)
	}
	t.wheel.Schedule(id, tick)
}

func (t *timers) cancel(id uint32) {
	if t.old != nil {
		t.old.Cancel(id)
	}
	t.wheel.Cancel(id)
}

// expire unsets and returns the earliest timer that is due at now, if there is one.
func (t *timers) expire(now int64) (id uint32, tick int64, ok bool) {
	for t.old != nil {
		id, tick, ok := t.old.Expire(now)
		if !ok {
			break
		}
		t.wheel.Schedule(id, tick)
	}
	return t.wheel.Expire(now)
}

// next returns a tick before which no timer is due, or false if none is set.
func (t *timers) next() (tick int64, ok bool) {
	tick, ok = t.wheel.Next()
	if t.old == nil {
		return tick, ok
	}
	if oldTick, hasOld := t.old.Next(); hasOld && (!ok || oldTick < tick) {
		return oldTick, true
	}
	return tick, ok
}

// byDeadline is the part of a kind whose timers are set to times. Such a timer may be
// early: an event that puts a deadline off leaves it alone, and it is set again when
// it goes off.
type byDeadline struct{ e *Engine }

func (byDeadline) steadyUntil() int64      { return maxTime }
func (byDeadline) holds(raw.Pointer) bool  { return true }
func (k byDeadline) cancelTimer(id uint32) { k.e.timers.cancel(id) }

// schedule sets or moves a key's timer.
func (k byDeadline) schedule(id uint32, deadline int64) {
	k.e.timers.set(id, deadline)
	k.e.due = min(k.e.due, deadline)
}

// nextTimer unsets and returns the earliest timer that is due. If there is none, it
// sets the engine's due.
func (k byDeadline) nextTimer() (id uint32, deadline int64, ok bool) {
	e, now := k.e, k.e.watermark
	if e.closing {
		now = maxTime
	}
	id, deadline, ok = e.timers.expire(now)
	if ok {
		return id, deadline, true
	}
	e.due = maxTime
	if next, ok := e.timers.next(); ok {
		e.due = next
	}
	return 0, 0, false
}
