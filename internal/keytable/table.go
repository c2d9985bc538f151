// Package keytable maps keys to entries that never move, and probes for a
// batch of keys at a time so that their cache misses overlap.
//
// Entries sit in a slab. The index over them is a directory of small segments,
// chosen by the top bits of a seeded hash; a full segment splits alone, so
// growth has no long pause. Neither part holds a pointer of its own.
package keytable

import (
	"iter"
	"slices"

	"github.com/sash/sash/internal/keyhash"
	"github.com/sash/sash/internal/slab"
)

// MaxLen is the most keys that a table holds. The caller enforces it.
const MaxLen = 1 << 30

// Entry is a key and its state.
type Entry[K comparable, V any] struct {
	Value V // first, so that a pointer to the entry is one to its value
	Key   K
	id    uint32 // its own index while live, else that of the next free entry
	// Word is the owner's, and zero in a new entry. It stands here, not in
	// Value, because it fills what would be padding.
	Word uint32
}

// ID returns the entry's number: above 0, dense, and reused after Delete.
func (e *Entry[K, V]) ID() uint32 { return e.id }

// Table is a hash table for one goroutine. Keys must have passed keyhash's Check.
type Table[K comparable, V any] struct {
	index
	hasher  keyhash.Hasher[K]
	entries slab.Array[Entry[K, V]] // entry 0 is what empty slots name; it is never live
	last    uint32                  // the highest id so far
	free    uint32                  // the first free entry, or 0
	len     int
	text    textStore[K]
	sweep   uint32 // the entry whose strings were last copied afresh
	scratch
}

// New returns an empty table.
func New[K comparable, V any]() *Table[K, V] {
	t := &Table[K, V]{index: newIndex(), hasher: keyhash.New[K](), text: newTextStore[K]()}
	t.entries.Reach(1)
	return t
}

// Len returns the number of keys.
func (t *Table[K, V]) Len() int { return t.len }

// Large reports whether the table is too large for the nearer caches.
func (t *Table[K, V]) Large() bool { return t.len > cachedLen }

// OwnsKeys reports whether keys point to nothing but the table's copies of strings.
func (t *Table[K, V]) OwnsKeys() bool { return !t.text.borrows }

// At returns the live entry with the given id.
func (t *Table[K, V]) At(id uint32) *Entry[K, V] { return t.entries.At(id) }

// All yields the live entries. The caller may insert and delete meanwhile.
func (t *Table[K, V]) All() iter.Seq[*Entry[K, V]] {
	return func(yield func(*Entry[K, V]) bool) {
		for id := uint32(1); id <= t.last; id++ {
			if e := t.At(id); e.id == id && !yield(e) {
				return
			}
		}
	}
}

// Find returns the entry of key, or nil.
func (t *Table[K, V]) Find(key K) *Entry[K, V] {
	if e := t.entries.At(1); t.last == 1 && e.Key == key && e.id == 1 { // the only key needs no hash
		return e
	}
	hash := t.hasher.Hash(key)
	if e := t.entries.At(t.guessOne(hash)); e.Key == key && e.id != 0 {
		return e
	}
	return t.probe(key, hash)
}

func (t *Table[K, V]) probe(key K, hash uint64) *Entry[K, V] {
	for id, from := t.candidate(hash, 0); id != 0; id, from = t.candidate(hash, from) {
		if e := t.At(id); e.Key == key {
			return e
		}
	}
	return nil
}

// Insert adds a key that is absent. The entry's Value is zero, or as its last
// owner left it, which lets an accumulator keep its capacity.
func (t *Table[K, V]) Insert(key K) *Entry[K, V] {
	hash := t.hasher.Hash(key)
	for t.crowded(hash, t.len) {
		t.split(hash)
	}
	id := t.free
	if id != 0 {
		t.free = t.At(id).id
		t.refreshText()
	} else {
		t.last++
		id = t.last
		t.entries.Reach(id)
	}
	e := t.At(id)
	e.Key, e.id, e.Word = key, id, 0
	t.text.own(&e.Key)
	t.link(hash, id)
	t.len++
	return e
}

// refreshText copies one live key's strings for each key that is replaced, so
// that a few lasting keys cannot pin every block that passing ones have filled.
func (t *Table[K, V]) refreshText() {
	if len(t.text.offsets) > 0 {
		t.sweep = t.sweep%t.last + 1
		t.text.own(&t.At(t.sweep).Key)
	}
}

// Delete removes a live entry. The caller drops the pointers in its Value.
func (t *Table[K, V]) Delete(e *Entry[K, V]) {
	t.unlink(t.hasher.Hash(e.Key), e.id)
	var none K
	e.Key, e.id, t.free = none, t.free, e.id
	t.len--
}

// split shares the keys of hash's segment with a new one.
func (t *Table[K, V]) split(hash uint64) {
	var buffer [denseLoad]uint32
	for ids := range slices.Chunk(t.divide(hash, buffer[:0]), MaxBatch) {
		var found [MaxBatch]*Entry[K, V]
		t.resolve(found[:], ids)
		t.prefetch(found[:len(ids)])
		for i, id := range ids {
			t.link(t.hasher.Hash(found[i].Key), id)
		}
	}
}

// FindAgain returns the entry of the i-th key of the last FindAll, or nil.
func (t *Table[K, V]) FindAgain(key K, i int) *Entry[K, V] { return t.probe(key, t.hashes[i]) }
