package engine

import (
	"github.com/sash/sash/internal/accum"
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/raw"
)

// targets is how the kinds of time window add a mixed batch. They choose a slot for
// each event, its target, and the values then go to the aggregator in one call.
//
// A row starts with the slot that most of its key's events go to, so an event's target
// is its row unless the kind sets another.
type targets struct {
	accs   *accum.Store
	slots  []raw.Pointer // one for each event of the mixed batch in hand; nil if there is none
	values raw.Slice
	added  int // how many of them are dealt with
}

// findAll starts on a mixed batch, and returns the row of each event's key, or nil
// where there is none yet.
func (t *targets) findAll(e *Engine, batch *events) (rows []raw.Pointer) {
	t.slots, t.values, t.added = e.rows[:batch.len()], batch.values, 0
	e.keys.FindAll(t.slots, batch.keys)
	return t.slots
}

// set makes slot the target of event i. If that is nil, the event is passed over.
func (t *targets) set(i int, slot raw.Pointer) {
	t.slots[i] = slot
	if slot == nil {
		t.addBefore(i)
		t.added++
	}
}

// addBefore adds the values of the events before i to their targets. It must come
// before any of those is read or moved. Outside a mixed batch it does nothing.
func (t *targets) addBefore(i int) {
	if t.slots != nil && t.added < i {
		t.accs.Scatter(t.slots[t.added:i], t.values.Cut(t.added, i))
		t.added = i
	}
}

// finish adds the rest of the batch.
func (t *targets) finish() {
	t.addBefore(len(t.slots))
	t.slots, t.values = nil, raw.Slice{}
}

// mergeableStore returns a store for the accumulators of ops or, if those cannot be
// merged, for lists of events.
func (e *Engine) mergeableStore(ops *fold.Ops) *accum.Store {
	if ops.Merge == nil {
		ops = accum.Events(ops, e.group)
	}
	return accum.NewStore(ops, e.group)
}

// emitSlot emits the result of a slot as a window of a row's key.
func (e *Engine) emitSlot(accs *accum.Store, slot, row raw.Pointer, start, end int64, partial bool) {
	result := e.nextResult()
	accs.Result(e.valueOf(result), slot)
	e.emit(result, e.keys.Key(row), start, end, partial)
}
