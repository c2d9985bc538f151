package window

import (
	"github.com/sash/sash/internal/keytable"
	"github.com/sash/sash/internal/pane"
	"github.com/sash/sash/internal/slab"
)

// countEngine keeps tumbling and sliding count windows. Under an idle timeout a
// key has a timer at or before its deadline: an event moves only the deadline.
type countEngine[K comparable, In, Acc, Out any] struct {
	keyStore[K, pane.Cell[Acc], In, Out]
	counter   pane.Counter[In, Acc, Out]
	deadlines slab.Array[Time] // by key id

	firings []pane.Firing[Out]
	values  []Out
}

func newCountEngine[K comparable, In, Acc, Out any](c *core[K, In, Out], counter pane.Counter[In, Acc, Out]) *countEngine[K, In, Acc, Out] {
	return &countEngine[K, In, Acc, Out]{keyStore: newKeyStore[K, pane.Cell[Acc]](c), counter: counter}
}

func (e *countEngine[K, In, Acc, Out]) addRun(key K, batch *events[In]) {
	entry := e.table.Find(key)
	if entry == nil {
		if entry = e.begin(key); entry == nil {
			e.turnAway(&e.overCap, key, batch, 0, len(batch.values))
			return
		}
	}
	start := 0
	for i := 0; e.options.IdleTimeout > 0 && i < len(batch.values); i++ {
		if e.touch(entry, batch, i) {
			e.run(entry, batch.values[start:i])
			e.restart(entry)
			start = i
		}
	}
	e.run(entry, batch.values[start:])
}

func (e *countEngine[K, In, Acc, Out]) run(entry *keytable.Entry[K, pane.Cell[Acc]], values []In) {
	if e.values = e.counter.Run(e.values[:0], &entry.Value, values); len(e.values) == 0 {
		return
	}
	slide, end := int64(e.spec.countSlide), entry.Value.Seen()
	if len(values) > 1 && slide > 1 { // or else the last value fired, which saves a division
		end -= end % slide
	}
	end -= int64(len(e.values)) * slide
	results, key, size := e.emitMany(len(e.values)), entry.Key, int64(e.spec.count)
	for n := range results {
		r, end := &results[n], end+int64(n+1)*slide
		r.Key, r.Start, r.End, r.Value, r.Partial = key, Time(max(0, end-size)), Time(end), e.values[n], false
	}
	if !e.results.flat {
		clear(e.values)
	}
}

func (e *countEngine[K, In, Acc, Out]) addMixed(keys []K, batch *events[In]) {
	found, all := e.findAll(keys)
	start := 0
	for i := 0; i < len(found) && (!all || e.options.IdleTimeout > 0); i++ {
		if found[i] == nil { // an earlier event of this batch may have brought the key
			if found[i] = e.table.FindAgain(keys[i], i); found[i] == nil {
				found[i] = e.begin(keys[i])
			}
		}
		if found[i] == nil {
			e.scatter(batch, start, i)
			e.turnAway(&e.overCap, keys[i], batch, i, i+1)
			start = i + 1
			continue
		}
		if e.options.IdleTimeout > 0 && e.touch(found[i], batch, i) {
			e.scatter(batch, start, i)
			e.restart(found[i])
			start = i
		}
	}
	e.scatter(batch, start, len(found))
}

// scatter adds events i to j of a mixed batch.
func (e *countEngine[K, In, Acc, Out]) scatter(batch *events[In], i, j int) {
	e.firings = e.counter.Scatter(e.firings[:0], keytable.Values(e.found[i:j]), batch.values[i:j])
	results, found, size := e.emitMany(len(e.firings)), e.found[i:j], int64(e.spec.count)
	for n := range results {
		r, f := &results[n], &e.firings[n]
		r.Key, r.Start, r.End, r.Value, r.Partial = found[f.Index].Key, Time(max(0, f.End-size)), Time(f.End), f.Value, false
	}
	if !e.results.flat {
		clear(e.firings)
	}
}

// begin returns the entry of a new key, or nil if the cap leaves no room.
func (e *countEngine[K, In, Acc, Out]) begin(key K) *keytable.Entry[K, pane.Cell[Acc]] {
	entry := e.admit(key)
	if entry == nil {
		return nil
	}
	e.counter.Start(&entry.Value)
	if e.options.IdleTimeout > 0 {
		e.deadlines.Reach(entry.ID())
		*e.deadlines.At(entry.ID()) = dawn
	}
	return entry
}

// touch moves the key's deadline for event i, and reports whether the key had
// timed out before it. An event behind the watermark counts as of the watermark.
func (e *countEngine[K, In, Acc, Out]) touch(entry *keytable.Entry[K, pane.Cell[Acc]], batch *events[In], i int) (timedOut bool) {
	deadline, mark := e.deadlines.At(entry.ID()), max(e.watermark, batch.mark(i))
	was := *deadline
	*deadline = max(was, min(max(batch.time(i), mark), MaxTime).Add(e.options.IdleTimeout))
	if was == dawn {
		e.schedule(entry.ID(), int64(*deadline))
		return false
	}
	return was <= mark
}

// flush emits the next window, if any event came since the last, and frees the cell.
func (e *countEngine[K, In, Acc, Out]) flush(entry *keytable.Entry[K, pane.Cell[Acc]]) {
	if e.spec.unfired(entry.Value.Seen()) {
		r, _ := nextWindow(e.spec, entry.Key, e.counter, &entry.Value)
		e.emitMany(1)[0] = r
	}
	e.counter.Free(&entry.Value)
}

func (e *countEngine[K, In, Acc, Out]) restart(entry *keytable.Entry[K, pane.Cell[Acc]]) {
	e.flush(entry)
	e.counter.Start(&entry.Value)
}

func (e *countEngine[K, In, Acc, Out]) remove(entry *keytable.Entry[K, pane.Cell[Acc]]) {
	e.flush(entry)
	e.forget(entry)
}

func (e *countEngine[K, In, Acc, Out]) expire() bool {
	id, tick, ok := e.nextTimer()
	if !ok {
		return false
	}
	if deadline := int64(*e.deadlines.At(id)); deadline > tick {
		e.schedule(id, deadline)
	} else {
		e.remove(e.table.At(id))
	}
	return true
}

func (e *countEngine[K, In, Acc, Out]) current(key K) (Result[K, Out], bool) {
	entry := e.table.Find(key)
	if entry == nil {
		return Result[K, Out]{}, false
	}
	return nextWindow(e.spec, entry.Key, e.counter, &entry.Value)
}

func (e *countEngine[K, In, Acc, Out]) delete(key K) bool {
	entry := e.table.Find(key)
	if entry != nil {
		e.remove(entry)
	}
	return entry != nil
}

func (e *countEngine[K, In, Acc, Out]) close() {
	for entry := range e.table.All() {
		e.remove(entry)
		e.deliverIfFull()
	}
}
