package engine

import (
	"github.com/sash/sash/internal/grid"
	"github.com/sash/sash/internal/raw"
)

// This file is how duration windows find the keys to fire. A timer's tick is the
// number of a window, which keeps most timers on the wheel's lowest level.

// schedule has a key looked at by the given window, or by the next if that has fired.
func (k *durationWindows) schedule(id uint32, window int64) {
	if window > k.next {
		k.setWheelTimer(id, window)
		return
	}
	k.e.timers.cancel(id)
	k.dueSet.Add(id)
	k.e.due = min(k.e.due, k.nextEnd)
}

func (k *durationWindows) setWheelTimer(id uint32, window int64) {
	k.e.timers.set(id, window)
	k.e.due = min(k.e.due, k.grid.End(window))
}

func (k *durationWindows) setTimer(id uint32, row raw.Pointer) {
	k.syncNext()
	if !k.panes.Of(row).hasNewest() {
		k.schedule(id, k.next)
	} else {
		k.schedule(id, k.grid.LastEndedBy(k.oldest(row))+1)
	}
}

func (k *durationWindows) cancelTimer(id uint32) {
	k.e.timers.cancel(id)
	k.dueSet.Remove(id)
}

// close has nothing to do: every key that holds events is due at some time.
func (*durationWindows) close() {}

// fireNext fires one window of a deleted key, or else the next window of a few keys of
// the due set. It takes those in order of id, so their rows are read in a row.
func (k *durationWindows) fireNext() (more bool) {
	if k.deletedEnd != maxTime {
		k.fireDeleted()
		return true
	}
	if k.firing == 0 && !k.beginFiring() {
		return false
	}
	first, ok := k.dueSet.Next(k.firing)
	if !ok {
		k.endFiring()
		return true
	}
	k.ids = k.dueSet.AppendGroup(k.ids[:0], first)
	k.firing = k.ids[len(k.ids)-1] + 1
	for _, id := range k.ids {
		k.fireKey(id)
	}
	return true
}

// beginFiring reports whether a window is due. If so, that is the next window, and all
// its keys are in the due set. If not, it sets the engine's due.
func (k *durationWindows) beginFiring() bool {
	e := k.e
	if k.dueSet.IsEmpty() && !k.skipToNextTimer() {
		return false
	}
	if k.nextEnd > e.watermark && !e.closing {
		e.due = k.nextEnd
		return false
	}
	for {
		id, _, ok := e.timers.expire(k.next)
		if !ok {
			break
		}
		k.dueSet.Add(id)
	}
	k.firing = 1
	return true
}

// skipToNextTimer passes over the windows that no key has events in. It reports whether
// it has come to one that is due.
func (k *durationWindows) skipToNextTimer() bool {
	e, now := k.e, int64(maxTime)
	if !e.closing {
		now = k.grid.LastEndedBy(e.watermark)
	}
	if id, window, ok := e.timers.expire(now); ok {
		k.next, k.nextEnd = window, k.grid.End(window)
		k.dueSet.Add(id)
		return true
	}
	e.due = maxTime
	if window, ok := e.timers.next(); ok {
		e.due = k.grid.End(window)
	}
	return false
}

func (k *durationWindows) endFiring() {
	k.firing = 0
	k.next++
	// With no key due, the window after this one may end past the range of time. Then nextEnd
	// stays behind, until syncNext or skipToNextTimer sets it.
	if !k.dueSet.IsEmpty() {
		k.nextEnd += k.grid.Slide
	}
}

// fireKey fires the next window of a key of the due set, and decides where the key goes.
func (k *durationWindows) fireKey(id uint32) {
	e, row := k.e, k.e.keys.At(id)
	if k.panes.Of(row).isVacant() {
		e.vacant--
		k.remove(id, row)
		return
	}
	switch oldest := k.fire(row, k.nextEnd, e.closing); {
	case oldest == maxTime && k.staysVacant(row) && !e.closing && k.nextEnd <= grid.MaxStamp:
		e.vacant++
	case oldest == maxTime:
		k.remove(id, row)
	case oldest-k.grid.Slide >= k.nextEnd: // it has no event in the window after this one
		k.dueSet.Remove(id)
		k.setWheelTimer(id, k.grid.LastEndedBy(oldest)+1)
	}
}

// staysVacant reports whether a key with no events left keeps its row. Under a long slide
// that is worth the memory only to remember that it needs a large accumulator.
func (k *durationWindows) staysVacant(row raw.Pointer) bool {
	return k.keepsVacant && (k.grid.Slide <= reviewEvery || k.accs.WasLarge(row))
}

func (k *durationWindows) remove(id uint32, row raw.Pointer) {
	k.accs.Release(row)
	k.e.remove(id)
}
