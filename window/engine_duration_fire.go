package window

import (
	"github.com/sash/sash/internal/keytable"
	"github.com/sash/sash/internal/timeline"
)

// expire fires one window of a deleted key, or else calls one group of the roster.
// The keys whose timers are for the open window join the roster before its first group.
func (e *durationEngine[K, In, Acc, Out]) expire() (more bool) {
	if e.leaving.Word != 0 {
		e.fireLeaving()
		return true
	}
	if e.roster.called == 0 && !e.muster() {
		return false
	}
	var ids [rosterGroup]uint32
	group, end := ids[:e.roster.next(&ids)], e.openEnd
	if e.table.Large() && e.spec.slide < e.spec.span {
		e.prefetch(group)
	}
	for _, id := range group {
		entry := e.table.At(id)
		if entry.Word == 0 {
			e.vacant--
			e.forget(entry)
		} else if oldest := e.fire(entry, end, e.closing); oldest.Add(-e.spec.slide) >= end {
			e.dismiss(entry, oldest)
		}
	}
	if e.roster.done() {
		if e.open++; len(e.roster.groups) > 0 {
			e.openEnd = end.Add(e.spec.slide)
		}
	}
	return true
}

// muster reports whether a window is due, and then has all its keys on the roster.
func (e *durationEngine[K, In, Acc, Out]) muster() bool {
	if len(e.roster.groups) == 0 {
		id, window, ok := e.nextTimer()
		if !ok {
			return false
		}
		e.open, e.openEnd = window, e.spec.timeOf(window)
		e.roster.add(id)
	} else if e.openEnd > e.watermark && !e.closing {
		e.due = e.openEnd
		return false
	}
	for e.timers.Len() > 0 {
		id, _, ok := e.timers.Expire(e.open)
		if !ok {
			break
		}
		e.roster.add(id)
	}
	return true
}

func (e *durationEngine[K, In, Acc, Out]) prefetch(ids []uint32) {
	var lines [rosterGroup]timeline.Line
	n := 0
	for _, id := range ids {
		if lines[n] = e.table.At(id).Word >> 1; lines[n] != 0 {
			n++
		}
	}
	e.older.Prefetch(lines[:n])
}

// dismiss deals with a key that has no event in the window after the open one.
func (e *durationEngine[K, In, Acc, Out]) dismiss(entry *keytable.Entry[K, newestPane[Acc]], oldest Time) {
	switch {
	case oldest != never:
		e.roster.remove(entry.ID())
		e.schedule(entry.ID(), e.spec.tickAt(oldest)+1)
	case e.lingers && !e.closing && e.openEnd <= MaxTime:
		e.vacant++
	default:
		e.forget(entry)
	}
}

// fire emits the key's window that ends at end, if it has events, and drops the
// panes that are in no later one. It returns the start of the oldest that is
// left, or never.
func (e *durationEngine[K, In, Acc, Out]) fire(entry *keytable.Entry[K, newestPane[Acc]], end Time, partial bool) Time {
	newest, line, start := &entry.Value, entry.Word>>1, end.Add(-e.spec.span)
	keep := start.Add(e.spec.slide)
	if line == 0 {
		if newest.start < end {
			e.emitWindow(entry.Key, start, end, &newest.acc, partial)
		}
		if newest.start >= keep {
			return newest.start
		}
		e.ops.Reset(&newest.acc)
		newest.start, entry.Word = end, 0
		return never
	}
	var closed *Acc
	if newest.start < end && entry.Word&filled != 0 {
		closed = &newest.acc
	}
	r := e.nextResult()
	ok, oldest := e.older.Slide(&r.Value, line, int64(newest.start), closed, int64(end), int64(keep))
	if newest.start < end { // the next pane is readied here, where keys come in order
		e.ops.Reset(&newest.acc)
		newest.start, entry.Word = end, line<<1
	}
	if ok {
		e.emit(r, entry.Key, start, end, partial)
	}
	if oldest != timeline.None {
		return Time(oldest)
	}
	if entry.Word &= filled; entry.Word != 0 {
		return newest.start
	}
	return never
}

// firstEnd returns the end of the key's next window.
func (e *durationEngine[K, In, Acc, Out]) firstEnd(entry *keytable.Entry[K, newestPane[Acc]]) Time {
	return e.spec.NextEnd(max(e.oldest(entry), e.watermark))
}

// held returns the key's entry, or nil if it has no events. Close takes all keys at
// once, though their windows go on to fire ahead of the watermark.
func (e *durationEngine[K, In, Acc, Out]) held(key K) *keytable.Entry[K, newestPane[Acc]] {
	if entry := e.table.Find(key); entry != nil && entry.Word != 0 && !e.closing {
		return entry
	}
	return nil
}

func (e *durationEngine[K, In, Acc, Out]) current(key K) (Result[K, Out], bool) {
	entry := e.held(key)
	if entry == nil {
		return Result[K, Out]{}, false
	}
	end, newest := e.firstEnd(entry), &entry.Value.acc
	r := Result[K, Out]{Key: entry.Key, Start: end.Add(-e.spec.span), End: end, Partial: true}
	if entry.Word == filled {
		r.Value = e.ops.Result(newest)
		return r, true
	}
	if entry.Word&filled == 0 || entry.Value.start >= end {
		newest = nil
	}
	r.Value = e.older.Peek(entry.Word>>1, int64(end.Add(-e.spec.slide)), int64(end), newest)
	return r, true
}

// delete delivers the key's windows, which may be millions, as they fire. They are
// due at once, so a call from emit finishes them before it does anything else.
func (e *durationEngine[K, In, Acc, Out]) delete(key K) bool {
	entry, gone := e.held(key), &e.leaving
	if entry == nil {
		return false
	}
	gone.Key, gone.Word, gone.Value.start = entry.Key, entry.Word, entry.Value.start
	if e.ops.Reset(&gone.Value.acc); entry.Word&filled != 0 {
		e.ops.Set(&gone.Value.acc, &entry.Value.acc)
	}
	e.forget(entry)
	for e.leavingEnd, e.due = e.firstEnd(gone), dawn; e.expire(); {
		e.deliverIfFull()
	}
	return true
}

func (e *durationEngine[K, In, Acc, Out]) fireLeaving() {
	oldest := e.fire(&e.leaving, e.leavingEnd, true)
	if e.leavingEnd = e.spec.NextEnd(max(e.leavingEnd, oldest)); oldest == never {
		e.leaving.Key = *new(K)
	}
}

func (e *durationEngine[K, In, Acc, Out]) forget(entry *keytable.Entry[K, newestPane[Acc]]) {
	e.ops.Release(&entry.Value.acc)
	e.roster.remove(entry.ID())
	e.keyStore.forget(entry)
}
