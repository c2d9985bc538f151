package engine

import (
	"github.com/sash/sash/internal/accum"
	"github.com/sash/sash/internal/raw"
)

// countOrDuration is the kind for windows that end by whichever comes first. A key has
// one window. If that fires early, the key's timer is set to go off at once, so the key
// goes when the call is over unless another event has come.
type countOrDuration struct {
	byDeadline
	targets
	count    uint32
	duration int64
	row      *raw.Type // the window's slot, and then its state
	state    raw.Field[openWindow]
}

type openWindow struct {
	end    int64
	events uint32 // 0 if the window has fired
	id     uint32 // of the row, which each window that fires early needs
}

// takes reports whether the window is open at a watermark, to an event stamped t.
func (w *openWindow) takes(t, watermark int64) bool { return w.events > 0 && max(t, watermark) < w.end }

func newCountOrDuration(e *Engine) *countOrDuration {
	count, _ := e.config.Spec.Count()
	duration, _ := e.config.Spec.Duration()
	accs := accum.NewStore(e.ops, e.group)
	row, offsets := raw.Struct(accs.Slot, raw.TypeFor[openWindow]())
	return &countOrDuration{
		byDeadline: byDeadline{e}, targets: targets{accs: accs}, count: uint32(count), duration: int64(duration),
		row: row, state: raw.Field[openWindow](offsets[1]),
	}
}

func (k *countOrDuration) stateType() *raw.Type { return k.row }
func (*countOrDuration) relocate(raw.Pointer)   {}
func (*countOrDuration) close()                 {}

// takes reports whether event i belongs in the window that a key has open.
func (k *countOrDuration) takes(w *openWindow, batch *events, i int) bool {
	return w.takes(batch.time(i), max(batch.watermark(i), k.e.watermark))
}

func (k *countOrDuration) addOne(row, key raw.Pointer, t int64, value raw.Pointer) {
	if row == nil || !k.state.Of(row).takes(t, k.e.watermark) {
		k.addRun(row, key, k.e.batchOfOne(t, value))
		return
	}
	w := k.state.Of(row)
	w.events++
	k.accs.Add(row, k.e.ops.In.One(value))
	if w.events == k.count {
		k.fireEarly(row)
	}
}

func (k *countOrDuration) addRun(row, key raw.Pointer, batch *events) {
	for i, j := 0, 0; i < batch.len(); i = j {
		j = i + 1
		row = k.place(row, key, batch, i)
		if row == nil {
			continue
		}
		w := k.state.Of(row)
		w.events++
		for j < batch.len() && w.events < k.count && k.takes(w, batch, j) {
			w.events++
			j++
		}
		k.accs.Add(row, batch.values.Cut(i, j))
		if w.events == k.count {
			k.fireEarly(row)
		}
	}
}

func (k *countOrDuration) addMixed(batch *events) {
	for i, row := range k.findAll(k.e, batch) {
		if row == nil {
			row = k.e.keys.FindAgain(batch.keys.At(i), i)
		}
		if row == nil || !k.takes(k.state.Of(row), batch, i) {
			row = k.place(row, batch.keys.At(i), batch, i)
		}
		k.set(i, row)
		if row == nil {
			continue
		}
		w := k.state.Of(row)
		w.events++
		if w.events == k.count {
			k.addBefore(i + 1)
			k.fireEarly(row)
		}
	}
	k.finish()
}

// place returns the key's row, with a window for event i. It returns nil if the event
// is turned away.
func (k *countOrDuration) place(row, key raw.Pointer, batch *events, i int) raw.Pointer {
	end := batch.time(i) + k.duration
	if row == nil {
		return k.admit(key, batch, i, end)
	}
	if w := k.state.Of(row); !k.takes(w, batch, i) {
		k.addBefore(i)
		k.fire(row, false)
		w.end = end
	}
	return row
}

func (k *countOrDuration) admit(key raw.Pointer, batch *events, i int, end int64) raw.Pointer {
	row, id := k.e.admit(key)
	if row == nil {
		k.e.turnAway(&k.e.overCap, key, batch, i, i+1)
		return nil
	}
	k.accs.Init(row)
	k.state.Of(row).end = end
	k.setTimer(id, row)
	return row
}

func (k *countOrDuration) setTimer(id uint32, row raw.Pointer) {
	k.state.Of(row).id = id
	k.schedule(id, k.state.Of(row).end)
}

// fire emits the key's window, if it has one, and leaves it with none.
func (k *countOrDuration) fire(row raw.Pointer, partial bool) {
	if w := k.state.Of(row); w.events > 0 {
		k.e.emitSlot(k.accs, row, row, w.end-k.duration, w.end, partial)
		k.accs.Reset(row)
		w.events = 0
	}
}

func (k *countOrDuration) fireEarly(row raw.Pointer) {
	k.fire(row, false)
	k.schedule(k.state.Of(row).id, k.e.watermark)
}

func (k *countOrDuration) fireNext() (more bool) {
	id, at, ok := k.nextTimer()
	if !ok {
		return false
	}
	row := k.e.keys.At(id)
	if w := k.state.Of(row); w.events > 0 && w.end > at {
		k.schedule(id, w.end)
		return true
	}
	k.fire(row, k.e.closing)
	k.e.remove(id)
	return true
}

func (k *countOrDuration) current(result, row raw.Pointer) (start, end int64, ok bool) {
	k.accs.Result(result, row)
	end = k.state.Of(row).end
	return end - k.duration, end, true
}

func (k *countOrDuration) delete(row raw.Pointer) {
	k.fire(row, true)
	k.e.remove(k.state.Of(row).id)
}
