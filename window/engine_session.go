package window

import (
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

// extend takes in an event at t, if the session is open and t is inside it.
func (s *session[Acc]) extend(t, end, mark Time) bool {
	if t < s.start || t > s.end || s.end <= mark {
		return false
	}
	s.end = max(s.end, end)
	return true
}

func (e *sessionEngine[K, In, Acc, Out]) addRun(key K, batch *events[In]) {
	entry := e.table.Find(key)
	for i, j := 0, 0; i < len(batch.values); i = j {
		var s *session[Acc]
		j = i + 1
		if entry, s = e.place(entry, key, batch, i); s == nil {
			continue
		}
		for s == &entry.Value && j < len(batch.values) && s.extend(batch.time(j), batch.time(j).Add(e.spec.span), batch.mark(j)) {
			j++
		}
		e.ops.Add(&s.acc, batch.values[i:j])
	}
}

func (e *sessionEngine[K, In, Acc, Out]) addMixed(keys []K, batch *events[In]) {
	e.pending = batch.values
	found, _ := e.findAll(keys)
	for i, entry := range found {
		if entry == nil {
			entry = e.table.Find(keys[i])
		} else if t := batch.time(i); entry.Value.extend(t, t.Add(e.spec.span), batch.mark(i)) {
			continue
		}
		if _, s := e.place(entry, keys[i], batch, i); s != nil {
			e.aim(i, &s.acc)
		} else {
			e.aim(i, nil)
		}
	}
	e.finish()
}

// place returns the key's entry and the session for event i, which is nil if
// the event is turned away.
func (e *sessionEngine[K, In, Acc, Out]) place(entry *keytable.Entry[K, session[Acc]], key K, batch *events[In], i int) (*keytable.Entry[K, session[Acc]], *session[Acc]) {
	t, mark := batch.time(i), max(e.watermark, batch.mark(i))
	end := t.Add(e.spec.span)
	held := entry != nil && entry.Value.end > mark
	if held && entry.Value.extend(t, end, mark) {
		return entry, &entry.Value
	}
	if entry != nil {
		e.catchUp(i)
		e.fireOlder(entry, mark, false)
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
	case !held:
		e.fire(entry, &entry.Value, false)
	case t < entry.Value.start:
		n, _ := e.older.Place(&entry.Word, int64(t))
		return entry, e.begin(entry, &n.Value, t, end)
	default:
		n, _ := e.older.Place(&entry.Word, int64(entry.Value.start))
		n.Value.start, n.Value.end = entry.Value.start, entry.Value.end
		e.ops.Set(&n.Value.acc, &entry.Value.acc)
	}
	return entry, e.begin(entry, &entry.Value, t, end)
}

func (e *sessionEngine[K, In, Acc, Out]) begin(entry *keytable.Entry[K, session[Acc]], s *session[Acc], start, end Time) *session[Acc] {
	s.start, s.end = start, end
	e.ops.Reset(&s.acc)
	e.scheduleBy(entry.ID(), int64(end))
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
		e.ops.Merge(&before.Value.acc, &later.acc)
		e.ops.Set(&later.acc, &before.Value.acc)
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

func (e *sessionEngine[K, In, Acc, Out]) remove(entry *keytable.Entry[K, session[Acc]], n *timeline.Node[session[Acc]]) {
	e.ops.Release(&n.Value.acc)
	e.older.Remove(&entry.Word, n.Time)
}

func (e *sessionEngine[K, In, Acc, Out]) fire(entry *keytable.Entry[K, session[Acc]], s *session[Acc], partial bool) {
	e.emit(entry.Key, s.start, s.end, e.ops.Result(&s.acc), partial)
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
