package window

import (
	"time"

	"github.com/sash/sash/internal/keytable"
	"github.com/sash/sash/internal/timeline"
)

// sessionEngine keeps sessions. Invariants:
//
//  1. A key's sessions neither overlap nor touch.
//  2. Its newest is in its entry. The others are in the tree at Word, each under
//     the time of one of its events.
//  3. Its timer is at or before its first session's end: extending a session
//     leaves the timer alone.
type sessionEngine[K comparable, In, Acc, Out any] struct {
	timeEngine[K, session[Acc], In, Acc, Out]
	older timeline.Forest[session[Acc]]
}

type session[Acc any] struct {
	acc        Acc
	start, end Time
}

// joins reports whether a session is still open at mark, and takes an event at t.
func joins(start, end, t, mark Time) bool { return start <= t && t <= end && mark < end }

func (e *sessionEngine[K, In, Acc, Out]) addRun(key K, batch *events[In]) {
	entry := e.table.Find(key)
	if t := batch.times[0]; len(batch.values) == 1 && entry != nil && joins(entry.Value.start, entry.Value.end, t, batch.mark(0)) {
		entry.Value.end = max(entry.Value.end, t.Add(e.spec.span))
		e.ops.Add(&entry.Value.acc, batch.values)
		return
	}
	for i, j := 0, 0; i < len(batch.values); i = j {
		var s *session[Acc]
		j = i + 1
		if entry, s = e.place(entry, key, batch, i); s == nil {
			continue
		}
		if s == &entry.Value {
			j = extendRun(s, batch, j, e.spec.span)
		}
		e.ops.Add(&s.acc, batch.values[i:j])
	}
}

// extendRun takes in the events from i on while it can, and returns the index of the next.
func extendRun[In, Acc any](s *session[Acc], batch *events[In], i int, gap time.Duration) int {
	start, end, all := s.start, s.end, *batch
	for ; i < len(all.values) && joins(start, end, all.time(i), all.mark(i)); i++ {
		end = max(end, all.time(i).Add(gap))
	}
	s.end = end
	return i
}

func (e *sessionEngine[K, In, Acc, Out]) addMixed(keys []K, batch *events[In]) {
	e.pending = batch.values
	found, _ := e.findAll(keys)
	for i := 0; ; i++ {
		if i = extendEach(found, batch, i, e.spec.span); i == len(found) {
			break
		}
		entry := found[i]
		if entry == nil {
			entry = e.table.FindAgain(keys[i], i)
		}
		if _, s := e.place(entry, keys[i], batch, i); s != nil {
			e.aim(i, &s.acc)
		} else {
			e.aim(i, nil)
		}
	}
	e.finish()
}

// extendEach is extendRun for events of many keys. It makes no call, so its loop
// keeps to registers.
//
//go:noinline
func extendEach[K comparable, In, Acc any](found []*keytable.Entry[K, session[Acc]], batch *events[In], i int, gap time.Duration) int {
	for ; i < len(found) && found[i] != nil; i++ {
		s, t := &found[i].Value, batch.time(i)
		if !joins(s.start, s.end, t, batch.mark(i)) {
			break
		}
		s.end = max(s.end, t.Add(gap))
	}
	return i
}

// place returns the key's entry and the session for event i, which is nil if
// the event is turned away.
func (e *sessionEngine[K, In, Acc, Out]) place(entry *keytable.Entry[K, session[Acc]], key K, batch *events[In], i int) (*keytable.Entry[K, session[Acc]], *session[Acc]) {
	t, mark := batch.time(i), max(e.watermark, batch.mark(i))
	end := t.Add(e.spec.span)
	held := entry != nil && entry.Value.end > mark
	if held && joins(entry.Value.start, entry.Value.end, t, mark) {
		entry.Value.end = max(entry.Value.end, end)
		return entry, &entry.Value
	}
	if entry != nil {
		if e.catchUp(i); entry.Word != 0 {
			e.fireOlder(entry, mark, false)
		}
	}
	if held && t < entry.Value.start {
		if s := e.join(entry, t, end); s != nil {
			return entry, s
		}
	}
	if end <= mark {
		e.turnAway(&e.late, key, batch, i, i+1)
		return entry, nil
	}
	switch {
	case entry == nil:
		if entry = e.admit(key); entry == nil {
			e.turnAway(&e.overCap, key, batch, i, i+1)
			return nil, nil
		}
		e.schedule(entry.ID(), int64(end))
	case !held:
		e.fire(entry, &entry.Value, false)
	case t < entry.Value.start:
		n, _ := e.older.Place(&entry.Word, int64(t))
		if n == e.older.First(entry.Word) {
			e.schedule(entry.ID(), int64(end))
		}
		return entry, e.begin(&n.Value, t, end)
	default:
		n, _ := e.older.Place(&entry.Word, int64(entry.Value.start))
		n.Value.start, n.Value.end = entry.Value.start, entry.Value.end
		e.move(&n.Value.acc, &entry.Value.acc)
	}
	return entry, e.begin(&entry.Value, t, end)
}

func (e *sessionEngine[K, In, Acc, Out]) begin(s *session[Acc], start, end Time) *session[Acc] {
	s.start, s.end = start, end
	e.ops.Reset(&s.acc)
	return s
}

// join stretches the sessions that touch [start, end] over it and returns the
// one that they become, or nil. Each is at least as long as that span, so only
// its two neighbours can touch it.
func (e *sessionEngine[K, In, Acc, Out]) join(entry *keytable.Entry[K, session[Acc]], start, end Time) *session[Acc] {
	before, after := e.older.Around(entry.Word, int64(start))
	later := &entry.Value
	if after != nil {
		later = &after.Value
	}
	touchesEarlier, touchesLater := before != nil && before.Value.end >= start, later.start <= end
	switch {
	case touchesEarlier && touchesLater:
		if e.ops.Merge(&before.Value.acc, &later.acc); after != nil {
			before.Value.end = later.end
			e.remove(entry, after)
			return &before.Value
		}
		e.move(&later.acc, &before.Value.acc)
		later.start = before.Value.start
		e.remove(entry, before)
	case touchesEarlier:
		before.Value.end = max(before.Value.end, end)
		return &before.Value
	case touchesLater:
		later.start = min(later.start, start)
	default:
		return nil
	}
	return later
}

// move gives to the values of from, which the caller then resets. Kept events only
// change hands, or a long session would be copied for each event out of order.
func (e *sessionEngine[K, In, Acc, Out]) move(to, from *Acc) {
	if _, events := any(to).(*[]In); events {
		*to, *from = *from, *to
	} else {
		e.ops.Set(to, from)
	}
}

func (e *sessionEngine[K, In, Acc, Out]) remove(entry *keytable.Entry[K, session[Acc]], n *timeline.Node[session[Acc]]) {
	e.ops.Release(&n.Value.acc)
	e.older.Remove(&entry.Word, n.Time)
}

func (e *sessionEngine[K, In, Acc, Out]) fire(entry *keytable.Entry[K, session[Acc]], s *session[Acc], partial bool) {
	e.emitWindow(entry.Key, s.start, s.end, &s.acc, partial)
}

// fireOlder emits the sessions of the tree that end by mark, and returns the
// key's first session after that.
func (e *sessionEngine[K, In, Acc, Out]) fireOlder(entry *keytable.Entry[K, session[Acc]], mark Time, partial bool) *session[Acc] {
	for entry.Word != 0 {
		n := e.older.First(entry.Word)
		if n.Value.end > mark {
			return &n.Value
		}
		e.fire(entry, &n.Value, partial)
		e.remove(entry, n)
	}
	return &entry.Value
}

// fireUntil emits the key's sessions that end by mark, and sets its timer or forgets it.
func (e *sessionEngine[K, In, Acc, Out]) fireUntil(entry *keytable.Entry[K, session[Acc]], mark Time, partial bool) {
	if first := e.fireOlder(entry, mark, partial); first.end > mark {
		e.schedule(entry.ID(), int64(first.end))
		return
	}
	e.fire(entry, &entry.Value, partial)
	e.ops.Release(&entry.Value.acc)
	e.forget(entry)
}

func (e *sessionEngine[K, In, Acc, Out]) expire() bool {
	id, tick, ok := e.nextTimer()
	if ok {
		e.fireUntil(e.table.At(id), Time(tick), e.closing)
	}
	return ok
}

func (e *sessionEngine[K, In, Acc, Out]) current(key K) (Result[K, Out], bool) {
	entry := e.table.Find(key)
	if entry == nil {
		return Result[K, Out]{}, false
	}
	s := e.fireOlder(entry, dawn, false)
	return Result[K, Out]{Key: entry.Key, Start: s.start, End: s.end, Value: e.ops.Result(&s.acc), Partial: true}, true
}

func (e *sessionEngine[K, In, Acc, Out]) delete(key K) bool {
	entry := e.table.Find(key)
	if entry != nil {
		e.fireUntil(entry, never, true)
	}
	return entry != nil
}
