package window

import (
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/keytable"
	"github.com/sash/sash/internal/timeline"
)

// fewPanes is the most panes a window for which merging them all beats caching.
const fewPanes = 16

// durationEngine keeps tumbling and sliding duration windows. Window n ends at
// tick n. The starts and ends of windows cut time into panes, and an event is
// added to its pane alone. Invariants:
//
//  1. A key holds only panes that have events and are in a window yet to fire.
//  2. Its newest pane is in its entry, and the others in the tree at Word.
//  3. Its timer is set for the first such window.
type durationEngine[K comparable, In, Acc, Out any] struct {
	timeEngine[K, newestPane[Acc], In, Acc, Out]
	older *timeline.Panes[In, Acc, Out]

	open    int64    // the first window that ends after the watermark
	openEnd Time     // its end
	pane    paneSpan // of the last event; the next is likely in it too

	parts []*Acc // scratch for a result
	total Acc

	leaving keytable.Entry[K, newestPane[Acc]] // a deleted key whose windows are being emitted
}

type newestPane[Acc any] struct {
	acc   Acc
	start Time
}

// paneSpan is a pane, and the windows that it is in.
type paneSpan struct {
	start, end  Time
	first, last int64
}

func newDurationEngine[K comparable, In, Acc, Out any](c *core[K, In, Out], ops *fold.Ops[In, Acc, Out], cheapMerge bool) *durationEngine[K, In, Acc, Out] {
	panes := c.spec.span / c.spec.slide
	if c.spec.span%c.spec.slide != 0 {
		panes = 2*panes + 1
	}
	e := &durationEngine[K, In, Acc, Out]{
		timeEngine: newTimeEngine[K, newestPane[Acc]](c, ops),
		older:      timeline.NewPanes(ops, cheapMerge && panes > fewPanes),
		openEnd:    dawn,
	}
	ops.Init(&e.total)
	return e
}

// horizon is the next end of a window: up to there, no event's fate changes.
func (e *durationEngine[K, In, Acc, Out]) horizon() Time {
	if e.watermark >= e.openEnd {
		e.open, e.openEnd = e.spec.tickAt(e.watermark)+1, e.spec.NextEnd(e.watermark)
	}
	return e.openEnd
}

// locate points e.pane at the pane of t.
func (e *durationEngine[K, In, Acc, Out]) locate(t Time) {
	if t < e.pane.start || t >= e.pane.end {
		e.pane = e.paneOf(t)
	}
}

func (e *durationEngine[K, In, Acc, Out]) paneOf(t Time) paneSpan {
	size, slide := e.spec.span, e.spec.slide
	first, last := e.spec.tickAt(t)+1, e.spec.tickAt(t.Add(size))
	firstEnd, lastStart := e.spec.timeOf(first), e.spec.timeOf(last).Add(-size)
	return paneSpan{
		start: max(firstEnd.Add(-slide), lastStart),
		end:   min(firstEnd, lastStart.Add(slide)),
		first: first, last: last,
	}
}

func (e *durationEngine[K, In, Acc, Out]) addRun(key K, batch *events[In]) {
	entry := e.table.Find(key)
	if t := batch.times[0]; len(batch.values) == 1 && entry != nil && entry.Value.start == e.pane.start && e.pane.start <= t && t < e.pane.end {
		e.ops.Add(&entry.Value.acc, batch.values)
		return
	}
	e.horizon()
	for i, j := 0, 0; i < len(batch.values); i = j {
		e.locate(batch.time(i))
		j = batch.within(i+1, e.pane.start, e.pane.end)
		if entry != nil && entry.Value.start == e.pane.start {
			e.ops.Add(&entry.Value.acc, batch.values[i:j])
			continue
		}
		var acc *Acc
		if entry, acc = e.place(entry, key, batch, i, j); acc != nil {
			e.ops.Add(acc, batch.values[i:j])
		}
	}
}

func (e *durationEngine[K, In, Acc, Out]) addMixed(keys []K, batch *events[In]) {
	found, _ := e.findAll(keys)
	e.pending = batch.values
	for i := 0; i < len(found); {
		e.locate(batch.time(i))
		for j := batch.within(i+1, e.pane.start, e.pane.end); ; i++ {
			if i += inNewest(found[i:j], e.pane.start); i == j {
				break
			}
			entry := found[i]
			if entry == nil { // an earlier event of this batch may have brought the key
				entry = e.table.Find(keys[i])
			}
			_, acc := e.place(entry, keys[i], batch, i, i+1)
			e.aim(i, acc)
		}
	}
	e.finish()
}

// inNewest returns for how many entries in a row the newest pane is the one at
// start. That is the usual case, and needs no aiming.
//
//go:noinline
func inNewest[K comparable, Acc any](found []*keytable.Entry[K, newestPane[Acc]], start Time) int {
	for i, entry := range found {
		if entry == nil || entry.Value.start != start {
			return i
		}
	}
	return len(found)
}

// place returns the key's entry and the accumulator for events i to j, which
// are in e.pane. The accumulator is nil if they are turned away.
func (e *durationEngine[K, In, Acc, Out]) place(entry *keytable.Entry[K, newestPane[Acc]], key K, batch *events[In], i, j int) (*keytable.Entry[K, newestPane[Acc]], *Acc) {
	if e.pane.last < e.open {
		e.turnAway(&e.late, key, batch, i, j)
		return entry, nil
	}
	firstOpen := max(e.pane.first, e.open)
	switch {
	case entry == nil:
		if entry = e.admit(key); entry == nil {
			e.turnAway(&e.overCap, key, batch, i, j)
			return nil, nil
		}
		e.schedule(entry.ID(), firstOpen)
	case e.pane.start == entry.Value.start:
		return entry, &entry.Value.acc
	case e.pane.start < entry.Value.start:
		e.scheduleBy(entry.ID(), firstOpen)
		if e.pane.first < e.open {
			e.older.Unfold(entry.Word, int64(e.pane.start))
		}
		return entry, e.older.Open(&entry.Word, int64(e.pane.start))
	default:
		e.catchUp(i)
		e.ops.Set(e.older.Open(&entry.Word, int64(entry.Value.start)), &entry.Value.acc)
	}
	entry.Value.start = e.pane.start
	e.ops.Reset(&entry.Value.acc)
	return entry, &entry.Value.acc
}

func (e *durationEngine[K, In, Acc, Out]) expire(id uint32, window int64) {
	entry := e.table.At(id)
	if next, more := e.fire(entry, window, e.closing); more {
		e.schedule(id, next)
	}
}

// fire emits a window of the key and returns its next, or forgets the key.
func (e *durationEngine[K, In, Acc, Out]) fire(entry *keytable.Entry[K, newestPane[Acc]], window int64, partial bool) (next int64, more bool) {
	end := e.spec.timeOf(window)
	e.emit(entry.Key, end.Add(-e.spec.span), end, e.result(entry, end), partial)
	keep, oldest := end.Add(e.spec.slide-e.spec.span), entry.Value.start
	if entry.Word != 0 {
		if n := e.older.DropBefore(&entry.Word, int64(keep)); n != nil {
			oldest = Time(n.Time)
		}
	}
	switch {
	case oldest < keep:
		e.ops.Release(&entry.Value.acc)
		e.forget(entry)
		return 0, false
	case oldest.Add(-e.spec.slide) < end:
		return window + 1, true
	}
	return e.paneOf(oldest).first, true
}

func (e *durationEngine[K, In, Acc, Out]) result(entry *keytable.Entry[K, newestPane[Acc]], end Time) Out {
	if entry.Word == 0 {
		return e.ops.Result(&entry.Value.acc)
	}
	e.parts = e.older.Parts(e.parts[:0], entry.Word, int64(end))
	if entry.Value.start < end {
		e.parts = append(e.parts, &entry.Value.acc)
	}
	if len(e.parts) == 1 {
		return e.ops.Result(e.parts[0])
	}
	e.ops.Gather(&e.total, e.parts)
	out := e.ops.Result(&e.total)
	e.ops.Reset(&e.total)
	return out
}

func (e *durationEngine[K, In, Acc, Out]) current(key K) (Result[K, Out], bool) {
	entry := e.table.Find(key)
	if entry == nil {
		return Result[K, Out]{}, false
	}
	window, _ := e.timers.Deadline(entry.ID())
	end := e.spec.timeOf(window)
	r := Result[K, Out]{Key: entry.Key, Start: end.Add(-e.spec.span), End: end, Value: e.result(entry, end), Partial: true}
	e.older.Unfold(entry.Word, int64(r.Start)) // the window is still open to events
	return r, true
}

func (e *durationEngine[K, In, Acc, Out]) delete(key K) bool {
	entry := e.table.Find(key)
	if entry == nil {
		return false
	}
	window, more := e.timers.Deadline(entry.ID())
	if !e.delivering {
		entry = e.moveOut(entry)
	}
	for more {
		window, more = e.fire(entry, window, true)
		e.deliverIfFull()
	}
	return true
}

// moveOut takes a key out of reach of what emit may call, so that its windows,
// which may be millions, can be delivered as they fire.
func (e *durationEngine[K, In, Acc, Out]) moveOut(entry *keytable.Entry[K, newestPane[Acc]]) *keytable.Entry[K, newestPane[Acc]] {
	e.leaving.Key, e.leaving.Word, e.leaving.Value.start = entry.Key, entry.Word, entry.Value.start
	e.ops.Set(&e.leaving.Value.acc, &entry.Value.acc)
	e.ops.Release(&entry.Value.acc)
	e.forget(entry)
	return &e.leaving
}

func (e *durationEngine[K, In, Acc, Out]) forget(entry *keytable.Entry[K, newestPane[Acc]]) {
	if entry == &e.leaving {
		entry.Key = *new(K)
	} else {
		e.keyStore.forget(entry)
	}
}
