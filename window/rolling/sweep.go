package rolling

import "github.com/sash/sash/internal/pause"

// An entry is a key of a Map and its statistic.
type entry[K comparable, V any] struct {
	value  V
	key    K
	state  evictable // the state of value
	parent *Map[K, V]

	// These link the entry into the sweep list, under the Map's mutex. They are nil
	// in an evicted entry, and in the overflow entry.
	next, prev *entry[K, V]
}

func (e *entry[K, V]) current(create bool) evictable {
	found, _ := e.parent.entries.Load(e.key)
	// If the key still leads to e, its eviction is only half done. Taking the
	// Map's mutex waits for the rest.
	if found == e || (found == nil && create) {
		found = e.parent.findSlow(e.key, create)
	}
	if found == nil {
		return nil
	}
	return found.state
}

func (e *entry[K, V]) timeAdvanced(to timestamp) {
	m := e.parent
	newest := m.newestCallerTime.Load()
	for to.byCaller && to.time > newest {
		m.newestCallerTime.CompareAndSwap(newest, to.time)
		newest = m.newestCallerTime.Load()
	}
	if m.mu.TryLock() { // a record must not queue behind those of other keys
		m.sweep(sweepStep)
		m.mu.Unlock()
	}
}

// findSlow looks key up under the mutex. If the key is absent and create is false,
// it returns nil. If create is true, it adds the key, or returns the overflow entry
// if the map is full.
func (m *Map[K, V]) findSlow(key K, create bool) *entry[K, V] {
	m.mu.Lock()
	defer m.mu.Unlock()
	e, ok := m.entries.Load(key)
	if ok || !create {
		return e
	}
	m.sweep(sweepStep)
	if m.keyCount == m.maxKeys {
		return m.overflow
	}
	e = &entry[K, V]{key: key, parent: m}
	e.state = m.initValue(&e.value, m.config)
	e.state.attach(e)
	m.link(e)
	m.entries.Store(key, e) // this store shares the entry with other goroutines
	return e
}

const (
	// sweepStep is the number of keys in use that a new key or a turnover moves the
	// cursor past. It is more than one, so that sweeping outruns the adding of keys.
	sweepStep = 2

	// maxSweep is the most entries that one sweep visits, which bounds how long it
	// holds the mutex.
	maxSweep = 256
)

// sweep evicts idle entries from the cursor on, until it has passed inUse entries
// that are not idle. The caller holds the mutex.
func (m *Map[K, V]) sweep(inUse int) {
	clockTime := m.clock.Now()
	now := present{clock: clockTime, caller: min(clockTime, m.newestCallerTime.Load())}
	for i := 0; i < maxSweep && inUse > 0 && m.cursor != nil; i++ {
		if !m.evictIfIdle(m.cursor, now) {
			m.cursor = m.cursor.next
			inUse--
		}
	}
}

// sweepAll visits every entry. It unlocks the mutex between sweeps, so that new keys
// are not held up.
func (m *Map[K, V]) sweepAll() {
	for left := m.entries.Size(); left > 0; left -= maxSweep {
		m.mu.Lock()
		m.sweep(min(left, maxSweep))
		m.mu.Unlock()
	}
}

// evictIfIdle removes e if it is idle, and reports whether it did. The caller holds the mutex.
func (m *Map[K, V]) evictIfIdle(e *entry[K, V], now present) bool {
	if !e.state.evictIfIdle(now) {
		return false
	}
	if pause.Enabled {
		pause.At("rolling evicted")
	}
	m.entries.Delete(e.key)
	m.unlink(e)
	return true
}

// link adds e to the sweep list just behind the cursor, so that it is visited last.
func (m *Map[K, V]) link(e *entry[K, V]) {
	if m.cursor == nil {
		m.cursor = e
		e.prev = e
	}
	e.next, e.prev = m.cursor, m.cursor.prev
	e.next.prev = e
	e.prev.next = e
	m.keyCount++
}

// unlink removes e from the sweep list, and moves the cursor on if it is at e.
func (m *Map[K, V]) unlink(e *entry[K, V]) {
	if e.next == e {
		m.cursor = nil
	} else if m.cursor == e {
		m.cursor = e.next
	}
	e.prev.next = e.next
	e.next.prev = e.prev
	e.next, e.prev = nil, nil // a user who keeps the statistic must not keep other keys alive
	m.keyCount--
}
