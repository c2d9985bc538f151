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

	index *entryIndex[T] `cbor:"-"`
}

// entryIndex finds entries by linear probing. It is built only when a list is
// searched that is too long to scan, so a copied or restored list needs none.
type entryIndex[T comparable] struct {
	hasher *keyhash.Hasher[T]
	slots  []slot // empty unless it covers every entry; at most half full
	held   int    // entries at the last reset: the next window is likely as large
}

type slot struct {
	hash  uint32
	entry uint32 // its place, from 1; 0 is a free slot
}

const scannedEntries = 8

// same is ==, except that values unequal to themselves, as a NaN is, are all one.
func same[T comparable](a, b T) bool { return a == b || a != a && b != b }

func (x *entryIndex[T]) hash(v T) uint32 {
	if v != v {
		return 0
	}
	return uint32(x.hasher.Hash(v))
}

func (m *Multiset[T]) isIndexed() bool { return m.index != nil && len(m.index.slots) > 0 }

func (m *Multiset[T]) reset() {
	if m.index != nil {
		m.index.slots, m.index.held = m.index.slots[:0], len(m.Entries)
	}
	clear(m.Entries)
	m.Entries = m.Entries[:0]
}

func (m *Multiset[T]) reindex(hasher *keyhash.Hasher[T]) {
	if m.index == nil {
		m.index = &entryIndex[T]{hasher: hasher}
	}
	x, size := m.index, max(64, 2<<bits.Len(uint(max(len(m.Entries), m.index.held))))
	x.slots = slices.Grow(x.slots[:0], size)[:size]
	clear(x.slots)
	for i := range m.Entries {
		hash := x.hash(m.Entries[i].Value)
		at := int(hash) & (size - 1)
		for x.slots[at].entry != 0 {
			at = (at + 1) & (size - 1)
		}
		x.slots[at] = slot{hash, uint32(i + 1)}
	}
}

// probe returns the slot of v, or else the free one that it would take.
func (m *Multiset[T]) probe(v T) (at int, hash uint32) {
	slots, hash := m.index.slots, m.index.hash(v)
	for at = int(hash); ; at++ {
		at &= len(slots) - 1
		if s := slots[at]; s.entry == 0 || s.hash == hash && same(m.Entries[s.entry-1].Value, v) {
			return at, hash
		}
	}
}

func (m *Multiset[T]) add(hasher *keyhash.Hasher[T], v T, n int64) {
	if !m.isIndexed() && len(m.Entries) <= scannedEntries {
		for i := range m.Entries {
			if same(m.Entries[i].Value, v) {
				m.Entries[i].Count += n
				return
			}
		}
		m.Entries = append(m.Entries, Frequency[T]{v, n})
		return
	}
	if m.index == nil || 2*len(m.Entries) >= len(m.index.slots) {
		m.reindex(hasher)
	}
	at, hash := m.probe(v)
	if s := &m.index.slots[at]; s.entry != 0 {
		m.Entries[s.entry-1].Count += n
	} else {
		m.Entries = append(m.Entries, Frequency[T]{v, n})
		*s = slot{hash, uint32(len(m.Entries))}
	}
}

// remove takes out one v, if there is one.
func (m *Multiset[T]) remove(hasher *keyhash.Hasher[T], v T) {
	if !m.isIndexed() {
		m.reindex(hasher)
	}
	at, _ := m.probe(v)
	entry, last := m.index.slots[at].entry, len(m.Entries)-1
	if entry == 0 {
		return
	}
	if m.Entries[entry-1].Count--; m.Entries[entry-1].Count > 0 {
		return
	}
	moved, _ := m.probe(m.Entries[last].Value)
	m.index.slots[moved].entry = entry
	m.Entries[entry-1] = m.Entries[last]
	m.Entries[last] = Frequency[T]{}
	m.Entries = m.Entries[:last]
	m.index.free(at)
}

// free empties a slot, and moves back those that probing would no longer reach.
func (x *entryIndex[T]) free(hole int) {
	mask := len(x.slots) - 1
	for at := (hole + 1) & mask; x.slots[at].entry != 0; at = (at + 1) & mask {
		if (at-int(x.slots[at].hash))&mask >= (at-hole)&mask {
			x.slots[hole], hole = x.slots[at], at
		}
	}
	x.slots[hole] = slot{}
}
