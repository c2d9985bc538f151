package engine

import (
	"github.com/sash/sash/internal/accum"
	"github.com/sash/sash/internal/bitset"
	"github.com/sash/sash/internal/grid"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slab"
	"github.com/sash/sash/internal/slide"
	"github.com/sash/sash/internal/timeline"
)

// durationWindows is the kind for tumbling and sliding duration windows. An event is
// added to its pane alone, and a key's panes are in three places:
//
//   - Its newest pane is in its row.
//   - Its other panes that have had events since it last fired are pending, in a timeline.
//   - Under a sliding window, firing moves panes to its slider, which merges them.
//
// Invariants:
//
//  1. A key holds only panes that are in a window yet to fire.
//  2. Its pending panes are older than its newest, and only the newest may be empty.
//  3. It is in the due set, or else has a timer for the first window that it has events in.
//  4. If its newest pane is empty, it is in the due set.
type durationWindows struct {
	targets
	e    *Engine
	grid grid.Grid

	row     *raw.Type // the newest pane's slot, and then panes
	panes   raw.Field[panes]
	pending *timeline.Store

	slider  slide.Slider // nil if windows tumble
	sliders *slab.Slab   // of its states

	next    int64 // the first window that has yet to fire
	nextEnd int64
	// dueSet has the keys that the next window looks at. A key that fires at every slide
	// stays in it, and so needs no timer.
	dueSet bitset.Set
	firing uint32   // the id from which that window has yet to go over the due set; 0 if it has not begun
	ids    []uint32 // scratch

	// keepsVacant says that a key with no events left keeps its row for one more slide.
	// Most keys come back, so that saves a removal and an insertion.
	keepsVacant bool
	pane        grid.Pane // of the last event; the next is likely in it too

	deleted    raw.Pointer // a copy of the row of a key whose deletion is still emitting
	deletedEnd int64       // of its next window; maxTime if there is no such key

	// merges is for what current merges. Among the boxes of panes, its own would grow out
	// of the size class that it takes them from.
	merges *accum.Store
	extra  raw.Pointer // an empty slot
}

func newDurationWindows(e *Engine) *durationWindows {
	k := &durationWindows{e: e, grid: grid.Of(e.config.Spec), nextEnd: minTime, deletedEnd: maxTime}
	slides := k.grid.Slide < k.grid.Size
	if slides || e.ops.HoldsValues {
		k.accs = e.mergeableStore(e.ops)
	} else { // a window is one pane, so nothing is merged
		k.accs = accum.NewStore(e.ops, e.group)
	}
	if slides {
		k.slider = slide.ForTime(k.accs, e.group)
		k.sliders = slab.New(k.slider.State(), e.group)
	}
	row, offsets := raw.Struct(k.accs.Slot, raw.TypeFor[panes]())
	k.row, k.panes = row, raw.Field[panes](offsets[1])
	k.pending = timeline.NewStore(k.accs.Slot, nil, e.group)
	k.merges = accum.NewStore(k.accs.Ops, e.group)
	k.extra = k.merges.NewSlot()
	// A vacant key must take no room under a cap, and keep nothing of the user's alive.
	k.keepsVacant = e.config.MaxKeys == 0 && !e.config.Keys.Borrows()
	return k
}

func (k *durationWindows) stateType() *raw.Type { return k.row }

// syncNext brings next and nextEnd up to the watermark. They fall behind while no key has
// a window due. All that is due has fired.
func (k *durationWindows) syncNext() {
	if k.e.watermark >= k.nextEnd {
		k.next, k.nextEnd = k.grid.NextWindow(k.e.watermark)
	}
}

// steadyUntil returns the next end of a window.
func (k *durationWindows) steadyUntil() int64 {
	k.syncNext()
	return k.nextEnd
}

// locate points k.pane at the pane of t.
func (k *durationWindows) locate(t int64) {
	if !k.pane.Holds(t) {
		k.pane = k.grid.PaneAt(t)
	}
}

func (k *durationWindows) addOne(row, key raw.Pointer, t int64, value raw.Pointer) {
	slot := row // an event in the newest pane cannot be late, by invariant 1
	if row == nil || k.panes.Of(row).newest != k.pane.Start || !k.pane.Holds(t) {
		k.syncNext()
		k.locate(t)
		_, slot = k.place(row, key, k.e.batchOfOne(t, value), 0, 1)
		if slot == nil {
			return
		}
	} else if p := k.panes.Of(row); !p.hasNewest() {
		k.e.vacant -= p.fill()
	}
	k.accs.Add(slot, k.e.ops.In.One(value))
}

func (k *durationWindows) addRun(row, key raw.Pointer, batch *events) {
	k.syncNext()
	for i, j := 0, 0; i < batch.len(); i = j {
		k.locate(batch.time(i))
		j = batch.sameSpan(i, k.pane.Start, k.pane.End)
		var slot raw.Pointer
		row, slot = k.place(row, key, batch, i, j)
		if slot != nil {
			k.accs.Add(slot, batch.values.Cut(i, j))
		}
	}
}

func (k *durationWindows) addMixed(batch *events) {
	rows := k.findAll(k.e, batch)
	k.syncNext()
	for i, j := 0, 0; i < len(rows); i = j {
		k.locate(batch.time(i))
		j = batch.sameSpan(i, k.pane.Start, k.pane.End)
		k.placeAll(rows[:j], batch, i)
	}
	k.finish()
}

// placeAll sets the targets of the events from first on, which are all in k.pane.
func (k *durationWindows) placeAll(rows []raw.Pointer, batch *events, first int) {
	for i := k.fillEach(rows, first); i < len(rows); i = k.fillEach(rows, i+1) {
		row, key := rows[i], batch.keys.At(i)
		if row == nil {
			row = k.e.keys.FindAgain(key, i) // an earlier event of this batch may have brought the key
		}
		if row != nil {
			// Retiring or opening a pane moves the key's slots, so the events of earlier panes
			// must be in them first. That happens only at the key's first event in this pane.
			k.addBefore(first)
		}
		_, slot := k.place(row, key, batch, i, i+1)
		k.set(i, slot)
	}
}

// fillEach fills the rows from i on while their newest pane is k.pane, which is the
// usual case, and returns the index of the next. It makes no call, so its loop keeps to
// registers.
//
//go:noinline
func (k *durationWindows) fillEach(rows []raw.Pointer, i int) int {
	field, start, revived := k.panes, k.pane.Start, 0
	// Where events are dense, all rows are filled already, and then none needs a store.
	for i < len(rows) && rows[i] != nil && field.Of(rows[i]).newest == start && field.Of(rows[i]).hasNewest() {
		i++
	}
	for ; i < len(rows) && rows[i] != nil; i++ {
		p := field.Of(rows[i])
		if p.newest != start {
			break
		}
		revived += p.fill()
	}
	k.e.vacant -= revived
	return i
}

// place returns the key's row, and the slot for the events from i up to j, which are in
// k.pane. The slot is nil if they are turned away.
func (k *durationWindows) place(row, key raw.Pointer, batch *events, i, j int) (_, slot raw.Pointer) {
	e := k.e
	if k.pane.LastWindow < k.next {
		e.turnAway(&e.late, key, batch, i, j)
		return row, nil
	}
	if row != nil {
		return row, k.slotFor(row)
	}
	row, id := e.admit(key)
	if row == nil {
		e.turnAway(&e.overCap, key, batch, i, j)
		return nil, nil
	}
	k.accs.Init(row)
	k.panes.Of(row).newest = k.pane.Start
	k.schedule(id, k.pane.FirstWindow)
	return row, row
}

// slotFor returns the slot of k.pane in a row's panes.
func (k *durationWindows) slotFor(row raw.Pointer) raw.Pointer {
	p, start := k.panes.Of(row), k.pane.Start
	if start >= p.newest {
		if start > p.newest && p.hasNewest() {
			k.retire(row)
		}
		p.newest = start
		k.e.vacant -= p.fill()
		return row
	}
	// An earlier pane may need an earlier timer, unless the key is in the due set.
	if p.hasNewest() && start < k.oldest(row) {
		if id := k.e.keys.ID(row); !k.dueSet.Has(id) {
			k.schedule(id, k.pane.FirstWindow)
		}
	}
	if p.isVacant() {
		k.e.vacant--
	}
	slot, isNew := k.pending.Open(&p.pending, start)
	if isNew {
		k.accs.Init(slot)
	}
	return slot
}

// retire makes a key's newest pane a pending one, and leaves the row's slot empty.
func (k *durationWindows) retire(row raw.Pointer) {
	p := k.panes.Of(row)
	slot, _ := k.pending.Open(&p.pending, p.newest)
	k.accs.Move(slot, row)
}

// sliderOf returns the state of a key's slider, or nil if it has none.
func (k *durationWindows) sliderOf(row raw.Pointer) raw.Pointer {
	if id := k.panes.Of(row).slider(); id != 0 {
		return k.sliders.At(id)
	}
	return nil
}

// oldest returns the start of a key's first pane that has events, or maxTime.
func (k *durationWindows) oldest(row raw.Pointer) int64 {
	oldest := k.oldestOutsideSlider(row)
	if slider := k.sliderOf(row); slider != nil {
		oldest = min(oldest, k.slider.Oldest(slider))
	}
	return oldest
}

func (k *durationWindows) oldestOutsideSlider(row raw.Pointer) int64 {
	switch p := k.panes.Of(row); {
	case p.pending != 0:
		return k.pending.First(p.pending).Time
	case p.hasNewest():
		return p.newest
	}
	return maxTime
}

func (k *durationWindows) relocate(row raw.Pointer) {
	p := k.panes.Of(row)
	if k.e.memory.fitting {
		k.accs.Fit(row)
	}
	k.pending.Relocate(&p.pending)
	if slider := k.sliderOf(row); slider != nil {
		k.slider.Relocate(slider)
		p.setSlider(k.sliders.Relocate(p.slider()))
	}
}
