package aggregate

import (
	"math/bits"
	"slices"

	"github.com/sash/sash/internal/keyhash"
)

// Frequency is a value and the number of times that it came.
type Frequency[T comparable] struct {
	Value T
	Count int64
}

// Multiset is the accumulator of [Distinct] and [Top]. It is a list with an index
// rather than a map, which costs as much to empty or walk as it has ever held.
type Multiset[T comparable] struct {
	Entries []Frequency[T] // one for each distinct value, in no set order

	index *entryIndex `cbor:"-"`
}

// entryIndex finds entries by linear probing. It is built only when a list is
// searched that is too long to scan, so a copied or restored list needs none.
type entryIndex struct {
	slots []slot // empty unless it covers every entry; at most half full
	held  int    // entries at the last reset: the next window is likely as large

	wasRead bool     // by Top, since the last reset
	ranking *ranking // nil unless Top keeps the entries in order
}

type slot struct {
	hash  uint32
	entry uint32 // its index, plus 1; 0 is a free slot
}

// scannedEntries is the longest list that is searched without an index.
const scannedEntries = 8

// same is ==, except that values unequal to themselves, as a NaN is, are all one.
func same[T comparable](a, b T) bool { return a == b || a != a && b != b }

func hashOf[T comparable](hasher *keyhash.Hasher[T], v T) uint32 {
	if v != v {
		return 0
	}
	return uint32(hasher.Hash(v))
}

func (m *Multiset[T]) isIndexed() bool { return m.index != nil && len(m.index.slots) > 0 }

func (m *Multiset[T]) reset() {
	if m.index != nil {
		*m.index = entryIndex{slots: m.index.slots[:0], held: len(m.Entries)}
	}
	clear(m.Entries)
	m.Entries = m.Entries[:0]
}

// reindex builds the index anew, with room for more entries.
func (m *Multiset[T]) reindex(hasher *keyhash.Hasher[T]) {
	if m.index == nil {
		m.index = new(entryIndex)
	}
	m.index.clear(len(m.Entries))
	for i := range m.Entries {
		m.index.insert(slot{hashOf(hasher, m.Entries[i].Value), uint32(i + 1)})
	}
}

// probe returns the slot of v, or else the free one that it would take.
func (m *Multiset[T]) probe(hasher *keyhash.Hasher[T], v T) (at int, hash uint32) {
	slots := m.index.slots
	hash = hashOf(hasher, v)
	for at = int(hash); ; at++ {
		at &= len(slots) - 1
		if s := slots[at]; s.entry == 0 || s.hash == hash && same(m.Entries[s.entry-1].Value, v) {
			return at, hash
		}
	}
}

// scan returns the index of v's entry, or -1, if the list is short and has no index.
func (m *Multiset[T]) scan(v T) (entry int, ok bool) {
	if m.isIndexed() || len(m.Entries) > scannedEntries {
		return 0, false
	}
	for i := range m.Entries {
		if same(m.Entries[i].Value, v) {
			return i, true
		}
	}
	return -1, true
}

// add counts v n more times.
func (m *Multiset[T]) add(hasher *keyhash.Hasher[T], v T, n int64) {
	if entry, ok := m.scan(v); ok {
		if entry < 0 {
			m.Entries = append(m.Entries, Frequency[T]{v, n})
		} else {
			m.Entries[entry].Count += n
		}
		return
	}
	if m.index == nil || 2*len(m.Entries) >= len(m.index.slots) {
		m.reindex(hasher)
	}
	at, hash := m.probe(hasher, v)
	s, ranking := &m.index.slots[at], m.index.ranking
	if s.entry != 0 {
		m.Entries[s.entry-1].Count += n
		if ranking != nil {
			ranking.changed(s.entry - 1)
		}
		return
	}
	m.Entries = append(m.Entries, Frequency[T]{v, n})
	*s = slot{hash, uint32(len(m.Entries))}
	if ranking != nil {
		ranking.added()
	}
}

// remove counts v n times less, and drops its entry if that leaves none.
func (m *Multiset[T]) remove(hasher *keyhash.Hasher[T], v T, n int64) {
	if entry, ok := m.scan(v); ok {
		if entry >= 0 && m.Entries[entry].Count > n {
			m.Entries[entry].Count -= n
		} else if entry >= 0 {
			m.replaceByLast(entry)
		}
		return
	}
	if !m.isIndexed() {
		m.reindex(hasher)
	}
	x := m.index
	at, _ := m.probe(hasher, v)
	if x.slots[at].entry == 0 {
		return
	}
	entry := x.slots[at].entry - 1
	if m.Entries[entry].Count > n {
		m.Entries[entry].Count -= n
		if x.ranking != nil {
			x.ranking.changed(entry)
		}
		return
	}
	if x.ranking != nil {
		x.ranking.removing(entry)
	}
	last, _ := m.probe(hasher, m.Entries[len(m.Entries)-1].Value)
	x.slots[last].entry = entry + 1
	m.replaceByLast(int(entry))
	x.free(at)
}

// replaceByLast drops an entry, and moves the last one to its place.
func (m *Multiset[T]) replaceByLast(entry int) {
	last := len(m.Entries) - 1
	m.Entries[entry] = m.Entries[last]
	m.Entries[last] = Frequency[T]{}
	m.Entries = m.Entries[:last]
}

// clear makes all slots free, and enough for over so many entries.
func (x *entryIndex) clear(entries int) {
	const leastSlots = 64
	size := max(leastSlots, 2<<bits.Len(uint(max(entries, x.held))))
	x.slots = slices.Grow(x.slots[:0], size)[:size]
	clear(x.slots)
}

func (x *entryIndex) insert(s slot) {
	mask := len(x.slots) - 1
	at := int(s.hash) & mask
	for x.slots[at].entry != 0 {
		at = (at + 1) & mask
	}
	x.slots[at] = s
}

// free empties a slot, and moves back those that probing would no longer reach.
func (x *entryIndex) free(hole int) {
	mask := len(x.slots) - 1
	for at := (hole + 1) & mask; x.slots[at].entry != 0; at = (at + 1) & mask {
		fromHome, fromHole := (at-int(x.slots[at].hash))&mask, (at-hole)&mask
		if fromHome >= fromHole {
			x.slots[hole] = x.slots[at]
			hole = at
		}
	}
	x.slots[hole] = slot{}
}
