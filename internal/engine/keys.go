package engine

import (
	"github.com/sash/sash/internal/keytable"
	"github.com/sash/sash/internal/raw"
)

// checkKey refuses a key that could never be found again.
func (e *Engine) checkKey(key raw.Pointer) error {
	if e.config.Keys.Check == nil {
		return nil
	}
	return e.checkIrregularKey(key)
}

func (e *Engine) checkIrregularKey(key raw.Pointer) error {
	_, err := e.config.Keys.Check(e.config.Keys.Type.One(key))
	return prefixed(err)
}

// admit returns a zero row for a new key, or nil if the cap leaves no room.
func (e *Engine) admit(key raw.Pointer) (row raw.Pointer, id uint32) {
	if !e.takeRoom() {
		return nil, 0
	}
	return e.keys.Insert(key)
}

// takeRoom reports whether there is room for one more key, and takes it.
func (e *Engine) takeRoom() bool {
	if e.config.MaxKeys == 0 {
		return e.keys.Len() < keytable.MaxLen
	}
	for {
		held := e.config.keysHeld.Load()
		if held >= int64(e.config.MaxKeys) {
			return false
		}
		if e.config.keysHeld.CompareAndSwap(held, held+1) {
			return true
		}
	}
}

// mayFreeRoomLate reports whether a key can time out during a step, under a cap. It then
// keeps its room until the step ends.
func (e *Engine) mayFreeRoomLate() bool {
	return e.config.MaxKeys != 0 && e.timed && e.kind.steadyUntil() == maxTime
}

// roomUnderCap returns how many more keys the cap allows. There is a cap.
func (e *Engine) roomUnderCap() int { return e.config.MaxKeys - int(e.config.keysHeld.Load()) }

// countKeys adds n to the keys that count against the cap, however many that makes.
func (e *Engine) countKeys(n int) {
	if e.config.MaxKeys != 0 {
		e.config.keysHeld.Add(int64(n))
	}
}

// remove forgets a key whose state holds nothing any more.
func (e *Engine) remove(id uint32) {
	e.kind.cancelTimer(id)
	e.keys.Delete(id)
	e.countKeys(-1)
}
