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
type Map[K comparable, V any] struct {
	entries *xsync.MapOf[K, *entry[K, V]]
	clock   *clock.Clock
	build   func(v *V, in *setting) tenant
	newest  atomic.Int64 // of the callers' times

	maxKeys  int
	overflow *entry[K, V] // in no ring, so never evicted

	// Entries come and go only under mu, so there each has a live tenant.
	mu      sync.Mutex
	setting *setting
	turn    *entry[K, V] // the next to be swept, in a ring of them all
	keys    int          // in that ring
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

// NewMap returns an empty map, as in NewMap[string, Counter](spec). It takes at
// most one MapOptions. It refuses a key type that holds a float or an interface,
// since such a key can be unequal to itself.
func NewMap[K comparable, V any, P Statistic[V]](spec window.Spec, options ...MapOptions) (*Map[K, V], error) {
	var o MapOptions
	if len(options) > 1 {
		return nil, fmt.Errorf("rolling: got %d MapOptions, want at most one", len(options))
	} else if len(options) == 1 {
		o = options[0]
	}
	in, hasher, overflow := newSetting(spec), keyhash.New[K](), new(entry[K, V])
	in.idle = o.IdleTimeout
	switch err, byCount := P(&overflow.value).init(in), spec.Kind() == window.KindCount; {
	case err != nil:
		return nil, err
	case !hasher.Regular():
		return nil, fmt.Errorf("rolling: key type %v holds a float or an interface", reflect.TypeFor[K]())
	case o.MaxKeys < 0:
		return nil, fmt.Errorf("rolling: MaxKeys is %d, want 0 or more", o.MaxKeys)
	case byCount && in.idle <= 0:
		return nil, fmt.Errorf("rolling: IdleTimeout is %v, want above 0 with the count spec %q", in.idle, spec)
	case !byCount && in.idle != 0:
		return nil, fmt.Errorf("rolling: IdleTimeout is %v, want 0: a key of %q goes when its window is empty", in.idle, spec)
	}
	m := &Map[K, V]{
		entries: xsync.NewMapOfWithHasher[K, *entry[K, V]](func(key K, _ uint64) uint64 { return hasher.Hash(key) }),
		clock:   in.clock, setting: in, maxKeys: cmp.Or(o.MaxKeys, math.MaxInt), overflow: overflow,
		build: func(v *V, in *setting) tenant {
			_ = P(v).init(in) // the same setting passed above
			return P(v).tenant()
		},
	}
	m.newest.Store(never)
	overflow.owner, overflow.tenant = m, P(&overflow.value).tenant()
	overflow.tenant.moveInto(overflow) // so that its records, too, move time and sweep
	return m, nil
}

// Get returns the statistic of key, adding the key if need be. The result stays
// good if the key is forgotten: its calls then go to the key's next statistic,
// at the cost of a lookup. For a key that finds no room, it is [Map.Overflow].
func (m *Map[K, V]) Get(key K) *V {
	if e, ok := m.entries.Load(key); ok {
		return &e.value
	}
	return &m.findLocked(key, true).value
}

// Lookup is [Map.Get] without adding the key.
func (m *Map[K, V]) Lookup(key K) (*V, bool) {
	if e, ok := m.entries.Load(key); ok {
		return &e.value, true
	}
	return nil, false
}

// Overflow returns the statistic of all the keys that MaxKeys has left no room
// for. It is no key: [Map.Len] and [Map.All] leave it out.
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
	return ok && m.evict(e, endOfTime)
}

// Reset makes m as if it were new.
func (m *Map[K, V]) Reset() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for m.turn != nil {
		m.evict(m.turn, endOfTime)
	}
	m.overflow.tenant.reset()
	m.setting.origin = newOrigin(m.clock.Now())
	m.newest.Store(never)
}
