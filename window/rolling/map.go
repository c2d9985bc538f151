package rolling

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/puzpuzpuz/xsync/v3"

	"github.com/sash/sash/internal/clock"
	"github.com/sash/sash/internal/keyhash"
	"github.com/sash/sash/window"
)

// Map has a [Counter], [Stats], [Histogram] or [Ratio] for each key, and forgets
// a key whose window has emptied. Finding a key takes no lock. Adding one takes
// the map's mutex, and allocates.
//
// Idle keys are swept out a few at a time as keys are added and buckets turn
// over, and all at once by [Map.Len] and [Map.All]. A key that is recorded to at
// the caller's times is judged by the newest such time in the map, or by the
// clock if that is earlier.
//
// A Map is safe for concurrent use, and must not be copied.
type Map[K comparable, V any] struct {
	// entries is read without a lock, but changed only under mu. An eviction is done
	// whole under mu, so the holder of mu finds no evicted entry here.
	entries *xsync.MapOf[K, *entry[K, V]]
	clock   *clock.Clock
	// initValue calls the methods of Statistic, which V's constraint does not have.
	initValue func(v *V, cfg *config) evictable
	// newestCallerTime is the newest time given to AddAt that caused a turnover, or minTime.
	newestCallerTime atomic.Int64

	maxKeys  int          // math.MaxInt if there is no cap
	overflow *entry[K, V] // in neither entries nor the sweep list, so it is never evicted

	// mu guards the fields below. It is taken before the mutex of any statistic.
	mu       sync.Mutex
	config   *config
	cursor   *entry[K, V] // the next entry to visit in the circular sweep list; nil if that is empty
	keyCount int          // the length of the sweep list, which holds all of entries
}

// MapOptions tunes a [Map].
type MapOptions struct {
	// IdleTimeout is how long a [Ratio] of the last N calls is kept after its last
	// call. It is needed with a count spec, and refused with a duration.
	IdleTimeout time.Duration
	// MaxKeys caps the keys held at once, unless it is 0. Keys that find no room
	// share [Map.Overflow], so a flood of new ones pushes out none that is in use.
	MaxKeys int
}

// validate checks the options against the spec that they are used with.
func (o MapOptions) validate(spec window.Spec) error {
	byCount := spec.Kind() == window.KindCount
	switch {
	case o.MaxKeys < 0:
		return fmt.Errorf("rolling: MaxKeys is %d, want 0 or more", o.MaxKeys)
	case byCount && o.IdleTimeout <= 0:
		return fmt.Errorf("rolling: IdleTimeout is %v, want above 0 with the count spec %q", o.IdleTimeout, spec)
	case !byCount && o.IdleTimeout != 0:
		return fmt.Errorf("rolling: IdleTimeout is %v, want 0: a key of %q goes when its window is empty",
			o.IdleTimeout, spec)
	}
	return nil
}

// NewMap returns an empty map, as in NewMap[string, Counter](spec). It takes at
// most one MapOptions. It refuses a key type that holds a float or an interface,
// since such a key can be unequal to itself.
func NewMap[K comparable, V any, P Statistic[V]](spec window.Spec, options ...MapOptions) (*Map[K, V], error) {
	if len(options) > 1 {
		return nil, fmt.Errorf("rolling: got %d MapOptions, want at most one", len(options))
	}
	var o MapOptions
	if len(options) == 1 {
		o = options[0]
	}
	cfg := newConfig(spec)
	cfg.idleTimeout = o.IdleTimeout

	// Making the overflow statistic also checks that the spec suits V.
	overflow := new(entry[K, V])
	if err := P(&overflow.value).init(cfg); err != nil {
		return nil, err
	}
	hasher := keyhash.New[K]()
	if !hasher.Regular() {
		return nil, fmt.Errorf("rolling: key type %v holds a float or an interface", reflect.TypeFor[K]())
	}
	if err := o.validate(spec); err != nil {
		return nil, err
	}

	hash := func(key K, _ uint64) uint64 { return hasher.Hash(key) }
	m := &Map[K, V]{
		entries: xsync.NewMapOfWithHasher[K, *entry[K, V]](hash),
		clock:   cfg.clock,
		initValue: func(v *V, cfg *config) evictable {
			_ = P(v).init(cfg) // it cannot fail, since the overflow accepted the same spec
			return P(v).state()
		},
		maxKeys:  cmp.Or(o.MaxKeys, math.MaxInt),
		overflow: overflow,
		config:   cfg,
	}
	m.newestCallerTime.Store(minTime)
	overflow.parent = m
	overflow.state = P(&overflow.value).state()
	overflow.state.attach(overflow) // so that its records, too, advance time and set off sweeps
	return m, nil
}

// Get returns the statistic of key, adding the key if need be. The result stays
// valid if the key is forgotten: its calls then go to the key's next statistic,
// at the cost of a lookup. For a key that finds no room, it is [Map.Overflow].
func (m *Map[K, V]) Get(key K) *V {
	if e, ok := m.entries.Load(key); ok {
		return &e.value
	}
	return &m.findSlow(key, true).value
}

// Lookup is [Map.Get] without adding the key.
func (m *Map[K, V]) Lookup(key K) (*V, bool) {
	if e, ok := m.entries.Load(key); ok {
		return &e.value, true
	}
	return nil, false
}

// Overflow returns the statistic of all the keys that MaxKeys has left no room
// for. It is not a key: [Map.Len] and [Map.All] leave it out.
func (m *Map[K, V]) Overflow() *V { return &m.overflow.value }

// Len returns the number of keys that are not idle.
func (m *Map[K, V]) Len() int {
	m.sweepAll()
	return m.entries.Size()
}

// All yields each key that is not idle, in no set order. The loop's body may use
// the map; a key that is added or forgotten meanwhile may or may not be yielded.
func (m *Map[K, V]) All() iter.Seq2[K, *V] {
	return func(yield func(K, *V) bool) {
		m.sweepAll()
		m.entries.Range(func(key K, e *entry[K, V]) bool { return yield(key, &e.value) })
	}
}

// Delete forgets key and its data, and reports whether the map had it.
func (m *Map[K, V]) Delete(key K) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	e, ok := m.entries.Load(key)
	return ok && m.evictIfIdle(e, atMaxTime)
}

// Reset makes m as if it were new.
func (m *Map[K, V]) Reset() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for m.cursor != nil {
		m.evictIfIdle(m.cursor, atMaxTime)
	}
	m.overflow.state.reset()
	m.config.origin = newOrigin(m.clock.Now())
	m.newestCallerTime.Store(minTime)
}
