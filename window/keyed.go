package window

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/keyhash"
	"github.com/sash/sash/internal/snapshot"
	"github.com/sash/sash/ring"
)

// ErrClosed is the error of adding to an engine after Close.
var ErrClosed = errors.New("window: closed")

// Keyed keeps windows of any [Spec] for each key. It belongs to one goroutine,
// starts none, takes no lock and reads no clock.
//
// Results and hooks are called before the call that caused them returns. They
// may call the Keyed in turn; what that causes is delivered after they return.
type Keyed[K comparable, In, Out any] struct {
	core[K, In, Out]
	engine     engine[K, In, Out]
	newEngine  func(*core[K, In, Out]) engine[K, In, Out]
	aggregator string // its name
	hasher     keyhash.Hasher[K]
	keyCodec   *snapshot.Codec[K] // made by the first snapshot
	timed      bool               // events need timestamps
	follows    bool               // and they move the watermark
	closed     bool

	// What goes to the engine is staged here, since a local would escape.
	chunk events[In]
	marks []Time // for an engine without a horizon, if events move the watermark
	one   struct {
		time   [1]Time
		value  [1]In
		events events[In]
	}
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
// results come in order of end. It takes at most one Options.
func NewKeyed[K comparable, In, Acc, Out any](spec Spec, agg aggregate.Aggregator[In, Acc, Out], emit func(Result[K, Out]), options ...Options) (*Keyed[K, In, Out], error) {
	var o Options
	if len(options) > 1 {
		return nil, fmt.Errorf("window: got %d Options, want at most one", len(options))
	} else if len(options) == 1 {
		o = options[0]
	}
	if err := o.Validate(spec); err != nil {
		return nil, err
	}
	if err := fold.Check[In, Acc, Out](agg); err != nil {
		return nil, fmt.Errorf("window: %w", err)
	}
	if emit == nil {
		return nil, errors.New("window: emit is nil")
	}
	template := Keyed[K, In, Out]{
		core:       core[K, In, Out]{spec: spec, options: o, keysHeld: new(atomic.Int64)},
		aggregator: fold.Name[In, Acc, Out](agg),
		newEngine:  func(c *core[K, In, Out]) engine[K, In, Out] { return newEngine(c, agg) },
	}
	return template.Shard(emit), nil
}

// Shard returns an empty engine like k, for another goroutine and other keys.
// The two share nothing but the cap on keys.
func (k *Keyed[K, In, Out]) Shard(emit func(Result[K, Out])) *Keyed[K, In, Out] {
	shard := &Keyed[K, In, Out]{
		core:       core[K, In, Out]{spec: k.spec, options: k.options, keysHeld: k.keysHeld, watermark: dawn},
		aggregator: k.aggregator,
		newEngine:  k.newEngine,
		hasher:     keyhash.New[K](),
		timed:      k.spec.kind != KindCount || k.options.IdleTimeout > 0,
	}
	shard.follows = shard.timed && k.options.Watermark.follows
	if shard.follows && k.spec.kind != KindDuration {
		shard.marks = make([]Time, maxRun)
	}
	shard.one.events = events[In]{times: shard.one.time[:], values: shard.one.value[:]}
	shard.results.receive, shard.results.flat = emit, fold.PointerFree[Result[K, Out]]()
	shard.empty()
	return shard
}

// empty gives k a new engine and timers.
func (k *Keyed[K, In, Out]) empty() {
	k.timers, k.due = ring.NewWheel(), never
	k.engine = k.newEngine(&k.core)
}

// OnLate sets the hook for events that come after all their windows have fired.
func (k *Keyed[K, In, Out]) OnLate(hook func(Event[K, In])) { k.late.receive = hook }

// OnOverCap sets the hook for events that [Options.MaxKeys] turns away.
func (k *Keyed[K, In, Out]) OnOverCap(hook func(Event[K, In])) { k.overCap.receive = hook }

// Stats returns the counts so far.
func (k *Keyed[K, In, Out]) Stats() Stats {
	return Stats{
		Aggregated: k.accepted - k.late.total - k.overCap.total,
		Late:       k.late.total,
		OverCap:    k.overCap.total,
		Results:    k.results.total,
		Keys:       k.engine.len(),
	}
}

// Watermark returns how far time has moved: [math.MinInt64] until it has.
func (k *Keyed[K, In, Out]) Watermark() Time { return k.watermark }

// Due returns a watermark before which Advance emits nothing, for a caller
// that sleeps until then. It returns false if nothing waits on time.
func (k *Keyed[K, In, Out]) Due() (Time, bool) { return k.due, k.due != never && k.engine.len() > 0 }

// Advance moves the watermark to t, unless it is there already, and emits the
// windows that end by then, in order of end.
func (k *Keyed[K, In, Out]) Advance(t Time) {
	k.watermark = max(k.watermark, t)
	if k.watermark >= k.due {
		k.expire()
	}
}

func (k *Keyed[K, In, Out]) expire() {
	for k.engine.expire() {
		k.deliverIfFull()
	}
	k.deliver()
}

// Current returns the key's next window due, as far as it has filled, marked
// Partial. It returns false if that window holds no event.
func (k *Keyed[K, In, Out]) Current(key K) (Result[K, Out], bool) {
	if k.hasher.Check(key) != nil {
		return Result[K, Out]{}, false
	}
	k.Advance(k.watermark) // called from emit, windows may still be due
	return k.engine.current(key)
}

// Delete emits the key's open windows as Close would, and forgets the key. It
// reports whether the key was held.
func (k *Keyed[K, In, Out]) Delete(key K) bool {
	if k.hasher.Check(key) != nil {
		return false
	}
	k.Advance(k.watermark)
	held := k.engine.delete(key)
	k.deliver()
	return held
}

// Close emits, marked Partial, every window that holds events and is not yet
// due. Of a count window that is the next one due, if any event came since the
// last. Later adds get [ErrClosed].
func (k *Keyed[K, In, Out]) Close() {
	if k.closed {
		return
	}
	k.closed = true
	k.Advance(k.watermark)
	k.closing = true
	k.engine.close()
	k.expire()
}
