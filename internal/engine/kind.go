package engine

import "github.com/sash/sash/internal/raw"

// kind is one kind of window. Each keeps its state for a key in the key's row.
//
// Windows fire only between the batches that a kind is given. So that the watermark
// may move within a batch all the same, a kind either limits the batch by steadyUntil,
// or fires a key's due windows when an event for that key comes. Under a cap on keys,
// addStep shortens the batches of the second sort.
type kind interface {
	stateType() *raw.Type

	// addOne adds one event. The row is its key's, or nil if that has none.
	addOne(row, key raw.Pointer, t int64, value raw.Pointer)
	// addRun is addOne for events that all have one key.
	addRun(row, key raw.Pointer, batch *events)
	// addMixed adds at most keytable.MaxBatch events of any keys.
	addMixed(batch *events)
	// steadyUntil returns a time such that no event's fate changes while the watermark
	// is before it.
	steadyUntil() int64

	// fireNext does a short piece of what is due. Once nothing is, it sets due and
	// returns false.
	fireNext() (more bool)
	// current sets result's value and returns its bounds, if the key has an open window.
	current(result, row raw.Pointer) (start, end int64, ok bool)
	// holds reports whether a row's key counts as held.
	holds(row raw.Pointer) bool
	// delete emits the key's open windows as partial ones, and removes its row.
	delete(row raw.Pointer)
	// close emits the windows that no timer will.
	close()

	// setTimer arranges for a key to be looked at when its first window is due. It is
	// for a row that has moved, and has no timer.
	setTimer(id uint32, row raw.Pointer)
	// cancelTimer undoes whatever has been arranged for an id.
	cancelTimer(id uint32)
	// relocate lets what a row holds move to where its slabs want it.
	relocate(row raw.Pointer)

	storage
}

// newKind returns the kind of an engine's spec, with no keys.
func newKind(e *Engine) kind {
	count, _ := e.config.Spec.Count()
	_, slide := e.config.Spec.Duration()
	switch {
	case e.isByCount():
		return newCountWindows(e)
	case count > 0:
		return newCountOrDuration(e)
	case slide > 0:
		return newDurationWindows(e)
	default:
		return newSessions(e)
	}
}
