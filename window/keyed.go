package window

import (
	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/engine"
	"github.com/sash/sash/internal/raw"
)

// ErrClosed is the error of adding to an engine after Close.
var ErrClosed = engine.ErrClosed

// Keyed keeps windows of any [Spec] for each key. It belongs to one goroutine,
// starts none, takes no lock and reads no clock.
//
// Results and hooks are called before the call that caused them returns. They
// may call the Keyed in turn; what that causes is delivered after they return.
// Such a call first fires every window that is due, and holds those results until then.
type Keyed[K comparable, In, Out any] struct {
	engine *engine.Engine
	// staged holds the arguments of a call while it lasts. The engine takes their
	// addresses, which would move the arguments themselves to the heap.
	staged arguments[K, In]
}

type arguments[K comparable, In any] struct {
	key   K
	value In
}

// Stats counts what became of the events that an engine accepted.
type Stats struct {
	Aggregated uint64 // joined a window
	Late       uint64 // came after all their windows had fired
	OverCap    uint64 // needed a key past Options.MaxKeys
	Results    uint64
	Keys       int // held now
}

// NewKeyed returns an engine that calls emit with each result. One key's
// results come in order of end, or under a count-or-duration spec as they fire.
// It takes at most one Options.
func NewKeyed[K comparable, In, Acc, Out any](
	spec Spec, agg aggregate.Aggregator[In, Acc, Out], emit func(Result[K, Out]), options ...Options,
) (*Keyed[K, In, Out], error) {
	config, err := engine.Configure[K, In, Acc, Out](spec, agg)
	if err != nil {
		return nil, err
	}
	e, err := newEngine(config, spec, options, engine.Receiver(emit))
	if err != nil {
		return nil, err
	}
	return &Keyed[K, In, Out]{engine: e}, nil
}

// OnLate sets the hook for events that come after all their windows have fired.
func (k *Keyed[K, In, Out]) OnLate(hook func(Event[K, In])) { k.engine.OnLate(engine.Receiver(hook)) }

// OnOverCap sets the hook for events that [Options.MaxKeys] turns away.
func (k *Keyed[K, In, Out]) OnOverCap(hook func(Event[K, In])) {
	k.engine.OnOverCap(engine.Receiver(hook))
}

// Add adds one event. A count window without an idle timeout ignores t.
//
// The error is for a time out of range, a key unequal to itself or a closed
// engine. An event that is late or over the cap is no error: see [Keyed.Stats].
func (k *Keyed[K, In, Out]) Add(key K, t Time, value In) error {
	k.staged.key = key
	k.staged.value = value
	err := k.engine.Add(raw.Pointer(&k.staged.key), int64(t), raw.Pointer(&k.staged.value))
	k.staged = arguments[K, In]{}
	return err
}

// AddBatch adds events in order, as Add would, or refuses them all. There is a
// time for each event or one for all; a count window without an idle timeout
// needs none. The slices are not kept. If emit closes the Keyed, the error says how
// many events were left.
func (k *Keyed[K, In, Out]) AddBatch(keys []K, times []Time, values []In) error {
	return k.engine.AddBatch(raw.SliceOf(keys), raw.SliceOf(values), raw.Int64s(times), nil)
}

// Stats returns the counts so far.
func (k *Keyed[K, In, Out]) Stats() Stats { return Stats(k.engine.Stats()) }

// Watermark returns how far time has moved: [math.MinInt64] until it has.
func (k *Keyed[K, In, Out]) Watermark() Time { return Time(k.engine.Watermark()) }

// Due returns a watermark before which Advance emits nothing, for a caller
// that sleeps until then. It returns false if nothing waits on time.
func (k *Keyed[K, In, Out]) Due() (Time, bool) {
	due, ok := k.engine.Due()
	return Time(due), ok
}

// Advance moves the watermark to t, unless it is there already, and emits the
// windows that end by then, in order of end.
func (k *Keyed[K, In, Out]) Advance(t Time) { k.engine.Advance(int64(t)) }

// Current returns the key's next window due, as far as it has filled, marked
// Partial. It returns false if that window holds no event.
func (k *Keyed[K, In, Out]) Current(key K) (result Result[K, Out], ok bool) {
	k.staged.key = key
	ok = k.engine.Current(raw.Borrow(raw.Pointer(&result)), raw.Pointer(&k.staged.key))
	k.staged = arguments[K, In]{}
	return result, ok
}

// Delete emits the key's open windows as Close would, and forgets the key. It
// reports whether the key was held.
func (k *Keyed[K, In, Out]) Delete(key K) bool {
	k.staged.key = key
	held := k.engine.Delete(raw.Pointer(&k.staged.key))
	k.staged = arguments[K, In]{}
	return held
}

// Close emits, marked Partial, every window that holds events and is not yet
// due. Of a count window that is the next one due, if any event came since the
// last. Later adds get [ErrClosed].
func (k *Keyed[K, In, Out]) Close() { k.engine.Close() }
