package rolling

import "github.com/sash/sash/internal/pause"

// entry is a key of a Map, and the home of its statistic.
type entry[K comparable, V any] struct {
	value      V
	key        K
	tenant     tenant
	owner      *Map[K, V]
	next, prev *entry[K, V]
}

func (e *entry[K, V]) successor(create bool) tenant {
	found, _ := e.owner.entries.Load(e.key)
	if found == e || found == nil && create { // the eviction may be only half done
		found = e.owner.findLocked(e.key, create)
	}
	if found == nil {
		return nil
	}
	return found.tenant
}

func (e *entry[K, V]) advance(to stamp) {
	m := e.owner
	for newest := m.newest.Load(); to.byCaller && to.time > newest; newest = m.newest.Load() {
		m.newest.CompareAndSwap(newest, to.time)
	}
	if m.mu.TryLock() { // a record must not wait for other keys
		m.sweep(2)
		m.mu.Unlock()
	}
}

func (m *Map[K, V]) findLocked(key K, create bool) *entry[K, V] {
	m.mu.Lock()
	defer m.mu.Unlock()
	e, ok := m.entries.Load(key)
	if ok || !create {
		return e
	}
	m.sweep(2) // more than one, so that sweeping outruns adding
	if m.keys == m.maxKeys {
		return m.overflow
	}
	m.keys++
	e = &entry[K, V]{key: key, owner: m}
	e.tenant = m.build(&e.value, m.setting)
	if e.tenant.moveInto(e); m.turn == nil {
		m.turn, e.prev = e, e
	}
	e.next, e.prev = m.turn, m.turn.prev
	e.next.prev, e.prev.next = e, e
	m.entries.Store(key, e)
	return e
}

// sweepRun bounds the entries that one holding of the mutex sweeps.
const sweepRun = 256

// sweep evicts idle entries in turn, until it has passed some that are in use.
func (m *Map[K, V]) sweep(inUse int) {
	now := m.clock.Now()
	when := times{now, min(now, m.newest.Load())}
	for i := 0; i < sweepRun && inUse > 0 && m.turn != nil; i++ {
		if !m.evict(m.turn, when) {
			m.turn = m.turn.next
			inUse--
		}
	}
}

// sweepAll lets go of the mutex now and then, so that new keys are not held up.
func (m *Map[K, V]) sweepAll() {
	for left := m.entries.Size(); left > 0; left -= sweepRun {
		m.mu.Lock()
		m.sweep(min(left, sweepRun))
		m.mu.Unlock()
	}
}

// evict removes e if it is idle at the given times.
func (m *Map[K, V]) evict(e *entry[K, V], when times) bool {
	if !e.tenant.evict(when) {
		return false
	}
	if pause.Enabled {
		pause.At("rolling evicted")
	}
	m.entries.Delete(e.key)
	m.keys--
	if e.next == e {
		m.turn = nil
	} else if m.turn == e {
		m.turn = e.next
	}
	e.prev.next, e.next.prev = e.next, e.prev
	e.next, e.prev = nil, nil // whoever holds the statistic must not keep other keys alive
	return true
}
