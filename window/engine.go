package window

import (
	"unsafe"

	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/keytable"
	"github.com/sash/sash/internal/pane"
	"github.com/sash/sash/internal/snapshot"
)

// engine is one kind of window behind a Keyed. It hides the accumulator's type.
//
// Timers go off only between adds. So that the watermark may move within an
// add all the same, an engine either names a horizon that it cannot see past,
// or fires a key's due windows when an event for that key comes.
type engine[K comparable, In, Out any] interface {
	// addRun adds events of one key, and addMixed at most keytable.MaxBatch
	// events of any keys. Every mark is before the horizon.
	addRun(key K, batch *events[In])
	addMixed(keys []K, batch *events[In])
	horizon() Time
	// expire does a short stretch of what is due. Once nothing is, it sets due
	// and returns false.
	expire() (more bool)
	current(key K) (Result[K, Out], bool)
	delete(key K) bool
	// close flushes the keys that no timer will.
	close()
	len() int
	storage[K]
}

func newEngine[K comparable, In, Acc, Out any](c *core[K, In, Out], agg fold.Aggregator[In, Acc, Out]) engine[K, In, Out] {
	ops := fold.New(agg)
	switch c.spec.kind {
	case KindCount:
		if lane := pane.LaneOf(agg, c.spec.shape()); lane != nil {
			return newCountEngine[K, In, uint64](c, lane)
		}
		return newCountEngine(c, pane.New(c.spec.shape(), ops))
	case KindCountOrDuration:
		return &batchEngine[K, In, Acc, Out]{timeEngine: newTimeEngine[K, batchState[Acc]](c, ops)}
	}
	// A tumbling window is one pane, so it keeps events only if the aggregator would.
	if ops.Merger == nil && (c.spec.slide != c.spec.span || ops.Traits.Verbatim) {
		return newMergingEngine(c, fold.NewReplay(ops), false)
	}
	return newMergingEngine(c, ops, true)
}

func newMergingEngine[K comparable, In, Acc, Out any](c *core[K, In, Out], ops *fold.Ops[In, Acc, Out], cheapMerge bool) engine[K, In, Out] {
	if c.spec.kind == KindSession {
		return &sessionEngine[K, In, Acc, Out]{timeEngine: newTimeEngine[K, session[Acc]](c, ops)}
	}
	return newDurationEngine(c, ops, cheapMerge)
}

// keyStore is an engine's keys, each with a state S.
type keyStore[K comparable, S, In, Out any] struct {
	*core[K, In, Out]
	table *keytable.Table[K, S]
	found [keytable.MaxBatch]*keytable.Entry[K, S]
}

func newKeyStore[K comparable, S, In, Out any](c *core[K, In, Out]) keyStore[K, S, In, Out] {
	return keyStore[K, S, In, Out]{core: c, table: keytable.New[K, S]()}
}

func (s *keyStore[K, S, In, Out]) len() int { return s.table.Len() }

func (s *keyStore[K, S, In, Out]) horizon() Time { return never }

func (s *keyStore[K, S, In, Out]) close() {}

// findAll returns each key's entry, or nil where there is none yet. No entry
// may be forgotten while they are in use.
func (s *keyStore[K, S, In, Out]) findAll(keys []K) (found []*keytable.Entry[K, S], all bool) {
	found = s.found[:len(keys)]
	return found, s.table.FindAll(found, keys)
}

// admit returns an entry for a new key, or nil if the cap leaves no room.
func (s *keyStore[K, S, In, Out]) admit(key K) *keytable.Entry[K, S] {
	if !s.takeKey(s.table.Len()) {
		return nil
	}
	return s.table.Insert(key)
}

func (s *keyStore[K, S, In, Out]) forget(e *keytable.Entry[K, S]) {
	s.timers.Cancel(e.ID())
	s.table.Delete(e)
	s.countKeys(-1)
}

// timeEngine is what the kinds of time window share. They pick an accumulator
// for each event of a mixed batch, and add the values in one call.
type timeEngine[K comparable, S, In, Acc, Out any] struct {
	keyStore[K, S, In, Out]
	ops     *fold.Ops[In, Acc, Out]
	codec   *snapshot.Codec[Acc] // made by the first snapshot
	pending []In                 // the values of the mixed batch in hand
	added   int                  // how many of them are dealt with
}

func newTimeEngine[K comparable, S, In, Acc, Out any](c *core[K, In, Out], ops *fold.Ops[In, Acc, Out]) timeEngine[K, S, In, Acc, Out] {
	return timeEngine[K, S, In, Acc, Out]{keyStore: newKeyStore[K, S](c), ops: ops}
}

// emitWindow emits the result of acc.
func (e *timeEngine[K, S, In, Acc, Out]) emitWindow(key K, start, end Time, acc *Acc, partial bool) {
	r := e.nextResult()
	e.ops.WriteResult(&r.Value, acc)
	e.emit(r, key, start, end, partial)
}

// targets is the found entries as accumulators. An S starts with the one that
// most events go to, and aim replaces an entry with any other.
func (e *timeEngine[K, S, In, Acc, Out]) targets() *[keytable.MaxBatch]*Acc {
	return (*[keytable.MaxBatch]*Acc)(unsafe.Pointer(&e.found))
}

// catchUp adds the pending values before index i to their targets. It comes
// before an accumulator is read or moved, and does nothing in a run.
func (e *timeEngine[K, S, In, Acc, Out]) catchUp(i int) {
	if e.pending != nil && e.added < i {
		e.ops.Scatter(e.targets()[e.added:i], e.pending[e.added:i])
		e.added = i
	}
}

// aim sets the target of pending value i, or passes the value over if acc is nil.
func (e *timeEngine[K, S, In, Acc, Out]) aim(i int, acc *Acc) {
	if e.targets()[i] = acc; acc == nil {
		e.catchUp(i)
		e.added++
	}
}

// finish adds what is still pending.
func (e *timeEngine[K, S, In, Acc, Out]) finish() {
	e.catchUp(len(e.pending))
	e.pending, e.added = nil, 0
}
