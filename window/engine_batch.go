package window

import "github.com/sash/sash/internal/keytable"

// batchEngine keeps count-or-duration windows. A key has one window, whose
// events its Word counts, and a timer at or before that window's end. A window that
// fires early leaves Word 0 and a timer that is due at once, so the key goes when
// the add is over unless another event has come.
type batchEngine[K comparable, In, Acc, Out any] struct {
	timeEngine[K, batchState[Acc], In, Acc, Out]
}

type batchState[Acc any] struct {
	acc Acc
	end Time
}

// takes reports whether event i belongs in the window that the key has open.
func (e *batchEngine[K, In, Acc, Out]) takes(entry *keytable.Entry[K, batchState[Acc]], batch *events[In], i int) bool {
	return entry.Word > 0 && max(batch.time(i), batch.mark(i), e.watermark) < entry.Value.end
}

func (e *batchEngine[K, In, Acc, Out]) addRun(key K, batch *events[In]) {
	entry := e.table.Find(key)
	for i, j := 0, 0; i < len(batch.values); i = j {
		j = i + 1
		if entry == nil || !e.takes(entry, batch, i) {
			if entry = e.place(entry, key, batch, i); entry == nil {
				continue
			}
		}
		if end := entry.Value.end; e.watermark < end {
			j = batch.before(j, i+min(len(batch.values)-i, e.spec.count-int(entry.Word)), end)
		}
		entry.Word += uint32(j - i)
		e.ops.Add(&entry.Value.acc, batch.values[i:j])
		if e.full(entry) {
			e.fireEarly(entry)
		}
	}
}

func (e *batchEngine[K, In, Acc, Out]) addMixed(keys []K, batch *events[In]) {
	e.pending = batch.values
	found, _ := e.findAll(keys)
	for i, entry := range found {
		if entry == nil {
			entry = e.table.FindAgain(keys[i], i)
		}
		if entry == nil || !e.takes(entry, batch, i) {
			if entry = e.place(entry, keys[i], batch, i); entry == nil {
				e.aim(i, nil)
				continue
			}
		}
		e.aim(i, &entry.Value.acc)
		if entry.Word++; e.full(entry) {
			e.catchUp(i + 1)
			e.fireEarly(entry)
		}
	}
	e.finish()
}

func (e *batchEngine[K, In, Acc, Out]) full(entry *keytable.Entry[K, batchState[Acc]]) bool {
	return int(entry.Word) == e.spec.count
}

// place returns the key's entry with a new window for event i, or nil if the event
// is turned away.
func (e *batchEngine[K, In, Acc, Out]) place(entry *keytable.Entry[K, batchState[Acc]], key K, batch *events[In], i int) *keytable.Entry[K, batchState[Acc]] {
	end := batch.time(i).Add(e.spec.span)
	if entry != nil {
		e.catchUp(i)
		e.fire(entry, false)
	} else if entry = e.admit(key); entry != nil {
		e.ops.Reset(&entry.Value.acc)
		e.schedule(entry.ID(), int64(end))
	} else {
		e.turnAway(&e.overCap, key, batch, i, i+1)
		return nil
	}
	entry.Value.end = end
	return entry
}

// fire emits the key's window, if it has one, and leaves it with none.
func (e *batchEngine[K, In, Acc, Out]) fire(entry *keytable.Entry[K, batchState[Acc]], partial bool) {
	if entry.Word > 0 {
		s := &entry.Value
		e.emitWindow(entry.Key, s.end.Add(-e.spec.span), s.end, &s.acc, partial)
		e.ops.Reset(&entry.Value.acc)
		entry.Word = 0
	}
}

func (e *batchEngine[K, In, Acc, Out]) fireEarly(entry *keytable.Entry[K, batchState[Acc]]) {
	e.fire(entry, false)
	e.schedule(entry.ID(), int64(e.watermark))
}

func (e *batchEngine[K, In, Acc, Out]) expire() bool {
	id, tick, ok := e.nextTimer()
	if !ok {
		return false
	}
	if entry := e.table.At(id); entry.Word > 0 && int64(entry.Value.end) > tick {
		e.schedule(id, int64(entry.Value.end))
	} else {
		e.fire(entry, e.closing)
		e.forget(entry)
	}
	return true
}

func (e *batchEngine[K, In, Acc, Out]) current(key K) (Result[K, Out], bool) {
	entry := e.table.Find(key)
	if entry == nil {
		return Result[K, Out]{}, false
	}
	s := &entry.Value
	return Result[K, Out]{Key: entry.Key, Start: s.end.Add(-e.spec.span), End: s.end, Value: e.ops.Result(&s.acc), Partial: true}, true
}

func (e *batchEngine[K, In, Acc, Out]) delete(key K) bool {
	entry := e.table.Find(key)
	if entry != nil {
		e.fire(entry, true)
		e.forget(entry)
	}
	return entry != nil
}
