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
//  1. A key holds only panes that are in a window yet to fire.
//  2. Its newest pane is in its entry, and is the only one that may be empty.
//     Its Word is the line of the others, above a bit that says it is filled.
//     If accumulators cannot be moved, that pane starts never, and stays empty.
//  3. It is on the roster for the open window, or else has a timer for its first.
//
// A key whose Word is 0 is vacant: it has no events, and does not count as held.
// Most keys come back, so it stays for one slide, which saves a delete and an insert.
type durationEngine[K comparable, In, Acc, Out any] struct {
	timeEngine[K, newestPane[Acc], In, Acc, Out]
	older   *timeline.Panes[In, Acc, Out]
	roster  roster
	lingers bool // vacant keys stay: they take no room under a cap, and keep nothing alive
	vacant  int

	open    int64    // the first window that has yet to fire
	openEnd Time     // its end
	pane    paneSpan // of the last event; the next is likely in it too

	leaving    keytable.Entry[K, newestPane[Acc]] // a deleted key whose windows are being emitted
	leavingEnd Time                               // of its next
}

type newestPane[Acc any] struct {
	acc   Acc
	start Time
}

// filled is the low bit of an entry's Word.
const filled = 1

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
	e.lingers = c.options.MaxKeys == 0 && e.table.OwnsKeys()
	return e
}

func (e *durationEngine[K, In, Acc, Out]) len() int { return e.table.Len() - e.vacant }

// horizon is the next end of a window: up to there, no event's fate changes.
func (e *durationEngine[K, In, Acc, Out]) horizon() Time {
	if e.watermark >= e.openEnd {
		e.open, e.openEnd = e.spec.windowAfter(e.watermark)
	}
	return e.openEnd
}

// locate points e.pane at the pane of t.
func (e *durationEngine[K, In, Acc, Out]) locate(t Time) {
	if t < e.pane.start || t >= e.pane.end {
		e.spec.locate(&e.pane, t)
	}
}

func (e *durationEngine[K, In, Acc, Out]) addRun(key K, batch *events[In]) {
	entry := e.table.Find(key)
	if t := batch.times[0]; len(batch.values) == 1 && entry != nil && entry.Value.start == e.pane.start && e.pane.start <= t && t < e.pane.end {
		e.fill(entry)
		e.ops.Add(&entry.Value.acc, batch.values)
		return
	}
	e.horizon()
	for i, j := 0, 0; i < len(batch.values); i = j {
		e.locate(batch.time(i))
		j = batch.within(i+1, e.pane.start, e.pane.end)
		var acc *Acc
		if entry, acc = e.place(entry, key, batch, i, j); acc != nil {
			e.ops.Add(acc, batch.values[i:j])
		}
	}
}

func (e *durationEngine[K, In, Acc, Out]) addMixed(keys []K, batch *events[In]) {
	found, _ := e.findAll(keys)
	e.pending = batch.values
	e.horizon()
	for i := 0; i < len(found); {
		e.locate(batch.time(i))
		from, j := i, batch.within(i+1, e.pane.start, e.pane.end)
		for i += alreadyFilled(found[i:j], e.pane.start); i < j; i++ {
			n, revived := fillNewest(found[i:j], e.pane.start)
			if e.vacant, i = e.vacant-revived, i+n; i == j {
				break
			}
			entry := found[i]
			if entry == nil { // an earlier event of this batch may have brought the key
				entry = e.table.FindAgain(keys[i], i)
			}
			if entry != nil {
				e.catchUp(from) // panes may move, but only on a key's first event in this one
			}
			_, acc := e.place(entry, keys[i], batch, i, i+1)
			e.aim(i, acc)
		}
	}
	e.finish()
}

// alreadyFilled returns for how many entries in a row the newest pane is the one
// at start, and has events. That is the usual case, and needs no store.
//
//go:noinline
func alreadyFilled[K comparable, Acc any](found []*keytable.Entry[K, newestPane[Acc]], start Time) int {
	for i, entry := range found {
		if entry == nil || entry.Value.start != start || entry.Word&filled == 0 {
			return i
		}
	}
	return len(found)
}

// fillNewest is fill for as many entries in a row as have their newest pane at start.
//
//go:noinline
func fillNewest[K comparable, Acc any](found []*keytable.Entry[K, newestPane[Acc]], start Time) (n, revived int) {
	for i, entry := range found {
		if entry == nil || entry.Value.start != start {
			return i, revived
		}
		revived += wasVacant(entry.Word)
		entry.Word |= filled
	}
	return len(found), revived
}

// wasVacant is 1 or 0, without a branch: in a sparse stream it would be a toss-up.
func wasVacant(word uint32) int { return int((uint64(word) - 1) >> 63) }

// fill notes that the key's newest pane gets an event.
func (e *durationEngine[K, In, Acc, Out]) fill(entry *keytable.Entry[K, newestPane[Acc]]) {
	e.vacant -= wasVacant(entry.Word)
	entry.Word |= filled
}

// place returns the key's entry and the accumulator for events i to j, which
// are in e.pane. The accumulator is nil if they are turned away.
func (e *durationEngine[K, In, Acc, Out]) place(entry *keytable.Entry[K, newestPane[Acc]], key K, batch *events[In], i, j int) (*keytable.Entry[K, newestPane[Acc]], *Acc) {
	start := e.pane.start
	switch {
	case e.pane.last < e.open:
		e.turnAway(&e.late, key, batch, i, j)
		return entry, nil
	case entry == nil:
		if entry = e.admit(key); entry == nil {
			e.turnAway(&e.overCap, key, batch, i, j)
			return nil, nil
		}
		e.wake(entry.ID(), e.pane.first)
		return entry, e.begin(entry)
	case start < entry.Value.start:
		if !e.roster.has(entry.ID()) && start < e.oldest(entry) {
			e.wake(entry.ID(), e.pane.first)
		}
		e.vacant -= wasVacant(entry.Word)
		line, acc := e.older.Open(entry.Word>>1, int64(start), e.pane.first < e.open)
		entry.Word = line<<1 | entry.Word&filled
		return entry, acc
	case start > entry.Value.start && entry.Word&filled != 0:
		entry.Word = e.retire(entry)<<1 | filled
	default:
		e.fill(entry)
	}
	entry.Value.start = start
	return entry, &entry.Value.acc
}

// begin returns the accumulator for e.pane of a key that is new or, if restored, has
// only earlier panes.
func (e *durationEngine[K, In, Acc, Out]) begin(entry *keytable.Entry[K, newestPane[Acc]]) *Acc {
	if !e.ops.Movable() {
		line, acc := e.older.Open(entry.Word>>1, int64(e.pane.start), false)
		entry.Value.start, entry.Word = never, line<<1
		return acc
	}
	if entry.Word != 0 {
		entry.Word = e.retire(entry) << 1
	}
	e.ops.Reset(&entry.Value.acc)
	entry.Value.start, entry.Word = e.pane.start, entry.Word|filled
	return &entry.Value.acc
}

// retire moves the key's newest pane to its line, which it returns.
func (e *durationEngine[K, In, Acc, Out]) retire(entry *keytable.Entry[K, newestPane[Acc]]) timeline.Line {
	line := e.older.Push(entry.Word>>1, int64(entry.Value.start), &entry.Value.acc)
	e.ops.Reset(&entry.Value.acc)
	return line
}

// oldest returns the start of the key's first pane.
func (e *durationEngine[K, In, Acc, Out]) oldest(entry *keytable.Entry[K, newestPane[Acc]]) Time {
	if line := entry.Word >> 1; line != 0 {
		return Time(e.older.Oldest(line))
	}
	return entry.Value.start
}

// wake has a key called for the given window, or for the open one if that has fired.
func (e *durationEngine[K, In, Acc, Out]) wake(id uint32, window int64) {
	if window > e.open {
		e.schedule(id, window)
		return
	}
	e.timers.Cancel(id)
	e.roster.add(id)
	e.due = min(e.due, e.openEnd)
}
