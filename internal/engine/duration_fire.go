package engine

import (
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/timeline"
)

// fire emits the key's window that ends at end, if it has events, and drops the panes
// that are in no later window. It returns the start of the oldest pane left, or maxTime.
func (k *durationWindows) fire(row raw.Pointer, end int64, partial bool) (oldest int64) {
	p, start := k.panes.Of(row), end-k.grid.Size
	if hasOlderPanes := p.pending != 0 || p.slider() != 0; hasOlderPanes {
		if k.slider == nil {
			return k.fireFirstPending(row, end, partial)
		}
		return k.fireSlider(row, end, partial)
	}
	// The key's only pane is its newest. That stays in the row for all its windows, so a
	// key with seldom events needs no slider.
	if p.newest < end {
		k.e.emitSlot(k.accs, row, row, start, end, partial)
	}
	if p.newest >= start+k.grid.Slide {
		return p.newest
	}
	k.accs.Reset(row)
	p.startNewest(end)
	return maxTime
}

// fireFirstPending is fire for a tumbling window, which is one pane.
func (k *durationWindows) fireFirstPending(row raw.Pointer, end int64, partial bool) (oldest int64) {
	p := k.panes.Of(row)
	if first := k.pending.First(p.pending); first.Time < end {
		k.e.emitSlot(k.accs, first.Value, row, first.Time, end, partial)
		k.accs.Release(first.Value)
		k.pending.Remove(&p.pending, first.Time)
	}
	return k.oldestOutsideSlider(row)
}

// fireSlider is fire for a sliding window. The panes that have ended go to the slider,
// which merges them with those of earlier windows, and then drops the ones that leave.
func (k *durationWindows) fireSlider(row raw.Pointer, end int64, partial bool) (oldest int64) {
	e, p, start := k.e, k.panes.Of(row), end-k.grid.Size
	if p.pending != 0 {
		k.pushPending(row, end)
	}
	if p.newest < end {
		if p.hasNewest() {
			k.slider.Push(k.openSlider(row), p.newest, row)
		}
		p.startNewest(end)
	}
	slider := k.sliderOf(row)
	if slider == nil {
		return k.oldestOutsideSlider(row)
	}
	result := e.nextResult()
	k.slider.Result(e.valueOf(result), slider, nil)
	e.emit(result, e.keys.Key(row), start, end, partial)

	oldest = k.slider.DropBefore(slider, start+k.grid.Slide)
	if oldest != timeline.None {
		return oldest
	}
	k.slider.Release(slider)
	k.sliders.Free(p.slider())
	p.setSlider(0)
	return k.oldestOutsideSlider(row)
}

// pushPending moves a key's pending panes that start before end to its slider. A pane
// that is there already, since its events came behind a fired window, is merged with.
func (k *durationWindows) pushPending(row raw.Pointer, end int64) {
	for pending := &k.panes.Of(row).pending; *pending != 0; {
		first := k.pending.First(*pending)
		if first.Time >= end {
			return
		}
		k.slider.Push(k.openSlider(row), first.Time, first.Value)
		k.pending.Remove(pending, first.Time)
	}
}

// openSlider returns the state of a key's slider, for the caller to push to.
func (k *durationWindows) openSlider(row raw.Pointer) raw.Pointer {
	if p := k.panes.Of(row); p.slider() == 0 {
		p.setSlider(k.sliders.Take())
		k.slider.Init(k.sliderOf(row))
	}
	return k.sliderOf(row)
}

// firstEnd returns the end of a key's next window that has events.
func (k *durationWindows) firstEnd(row raw.Pointer) int64 {
	return k.grid.NextEnd(max(k.oldest(row), k.e.watermark))
}

// holds is false of all keys during Close, which takes them at once, although their
// windows go on to fire ahead of the watermark.
func (k *durationWindows) holds(row raw.Pointer) bool {
	return !k.panes.Of(row).isVacant() && !k.e.closing
}

func (k *durationWindows) current(result, row raw.Pointer) (start, end int64, ok bool) {
	p := k.panes.Of(row)
	end = k.firstEnd(row)
	if k.slider != nil {
		k.pushPending(row, k.steadyUntil()-k.grid.Slide)
	}
	// What is left outside the slider is at most one slide's panes, which are two.
	var room [2]raw.Pointer
	open := room[:0]
	for e := k.pending.First(p.pending); e.Time < end; e = k.pending.After(p.pending, e.Time) {
		open = append(open, e.Value)
	}
	if p.newest < end && p.hasNewest() {
		open = append(open, row)
	}
	if slider := k.sliderOf(row); slider == nil {
		k.merges.ResultOfAll(result, open)
	} else {
		k.merges.MergeAll(k.extra, open)
		k.slider.Result(result, slider, k.extra)
		k.merges.Reset(k.extra)
	}
	return end - k.grid.Size, end, true
}

// delete emits the key's windows, which may be millions, a few at a time. They are due
// at once, so a call from emit finishes them before it does anything else.
func (k *durationWindows) delete(row raw.Pointer) {
	e := k.e
	if k.deleted == nil {
		k.deleted = e.keys.Row.New()
	}
	e.keys.Row.Copy(k.deleted, row)
	e.remove(e.keys.ID(row))
	k.deletedEnd = k.firstEnd(k.deleted)
	e.due = minTime
	e.fireDue()
}

func (k *durationWindows) fireDeleted() {
	oldest := k.fire(k.deleted, k.deletedEnd, true)
	if oldest != maxTime {
		k.deletedEnd = k.grid.NextEnd(max(k.deletedEnd, oldest))
		return
	}
	k.e.keys.Row.Clear(k.deleted)
	k.deletedEnd = maxTime
}
