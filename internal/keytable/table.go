// Package keytable maps keys to rows, and looks up a batch of keys at a time so
// that their cache misses overlap.
//
// A row holds a key and its owner's state, side by side. Rows sit in a slab, and
// an index over them maps hashes to their ids. Neither holds a pointer of its own.
package keytable

import (
	"slices"

	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slab"
)

// MaxLen is the most keys that a table holds. The caller enforces it.
const MaxLen = 1 << 30

// Table is a hash table for one goroutine. Its keys must have passed [Keys.Check].
type Table struct {
	index index
	// oldIndex is nil unless the table is shrinking. Then it has the rows that
	// Relocate has yet to move to index, which started afresh.
	oldIndex *index

	keys      Keys
	Row       *raw.Type // the state, and then the key
	keyOffset uintptr
	rows      *slab.Slab
	// noRow is row 0, which the index's empty slots name. It is never in use, but it
	// can be read, so a guess needs no branch.
	noRow raw.Pointer
	only  raw.Pointer // nil, or the table's only row, which can be found without a hash

	text         textStore
	refreshed    uint32 // the row whose strings were last copied afresh
	deletedBytes int64  // of strings, less those that were copied afresh
	scratch
}

// New returns an empty table. The address of a row is also that of its state.
func New(keys *Keys, state *raw.Type, group *slab.Group) *Table {
	row, offsets := raw.Struct(state, keys.Type)
	t := &Table{
		index: newIndex(), keys: *keys, Row: row, keyOffset: offsets[1],
		rows: slab.New(row, group), text: newTextStore(keys.Type.Go),
	}
	t.rows.Free(t.rows.Take()) // which allocates the page of row 0
	t.noRow = t.rows.At(0)
	return t
}

// Len returns the number of keys.
func (t *Table) Len() int { return t.rows.Len() }

// Large reports whether the table is too large for the nearer caches.
func (t *Table) Large() bool { return t.Len() > cachedLen }

// At returns the row with the given id.
func (t *Table) At(id uint32) raw.Pointer { return t.rows.At(id) }

// Key returns the key of a row.
func (t *Table) Key(row raw.Pointer) raw.Pointer { return raw.Offset(row, t.keyOffset) }

// Next returns the least id of a row that is above after, or 0 if there is none.
// Rows may be inserted and deleted between calls.
func (t *Table) Next(after uint32) uint32 { return t.rows.Next(after) }

// Find returns the row of key, or nil.
func (t *Table) Find(key raw.Pointer) raw.Pointer {
	if t.only != nil && (t.keys.Type.Size == 0 || t.hasKey(t.only, key)) {
		return t.only
	}
	// The cases are those of hash and hasKey, which are too large to be inlined.
	var hash uint64
	var row raw.Pointer
	var isRight bool
	switch {
	case t.keys.isWord:
		hash = t.keys.secret.Word(*(*uint64)(key))
		row = t.At(t.index.guess(hash))
		isRight = *(*uint64)(t.Key(row)) == *(*uint64)(key)
	case t.keys.isText:
		hash = t.keys.secret.Text(*(*string)(key))
		row = t.At(t.index.guess(hash))
		isRight = *(*string)(t.Key(row)) == *(*string)(key)
	default:
		hash = t.keys.hash(key)
		row = t.At(t.index.guess(hash))
		isRight = t.keys.Equal(t.Key(row), key)
	}
	if !isRight || row == t.noRow {
		row, _ = t.search(key, hash)
	}
	return row
}

func (t *Table) hash(key raw.Pointer) uint64 {
	switch {
	case t.keys.isWord:
		return t.keys.secret.Word(*(*uint64)(key))
	case t.keys.isText:
		return t.keys.secret.Text(*(*string)(key))
	}
	return t.keys.hash(key)
}

func (t *Table) hasKey(row, key raw.Pointer) bool {
	switch {
	case t.keys.isWord:
		return *(*uint64)(t.Key(row)) == *(*uint64)(key)
	case t.keys.isText:
		return *(*string)(t.Key(row)) == *(*string)(key)
	}
	return t.keys.Equal(t.Key(row), key)
}

// ID returns the id of a row: above 0, dense, and reused after Delete. It costs a
// lookup, which keeps four bytes out of every row.
func (t *Table) ID(row raw.Pointer) uint32 {
	_, id := t.search(t.Key(row), t.hashOf(row))
	return id
}

func (t *Table) hashOf(row raw.Pointer) uint64 { return t.hash(t.Key(row)) }

// search returns the row of key and its id, or nil and 0.
func (t *Table) search(key raw.Pointer, hash uint64) (raw.Pointer, uint32) {
	for _, x := range [...]*index{&t.index, t.oldIndex} {
		if x == nil {
			break
		}
		for id, next := x.candidate(hash, 0); id != 0; id, next = x.candidate(hash, next) {
			if row := t.At(id); t.hasKey(row, key) {
				return row, id
			}
		}
	}
	return nil, 0
}

// Insert adds a key that is absent, and returns its row, whose state is zero.
func (t *Table) Insert(key raw.Pointer) (row raw.Pointer, id uint32) {
	id = t.rows.Take()
	row = t.At(id)
	t.keys.Type.Copy(t.Key(row), key)
	t.text.own(t.Key(row))
	t.link(t.hash(key), id)
	t.only = nil
	if t.Len() == 1 {
		t.only = row
	}
	return row, id
}

// Delete removes a row, and drops the pointers in it.
func (t *Table) Delete(id uint32) {
	row := t.At(id)
	t.unlink(t.hashOf(row), id)
	t.deletedBytes += t.text.bytesIn(t.Key(row))
	t.Row.Clear(row)
	t.rows.Free(id)
	t.only = nil
	if t.deletedBytes > 0 {
		t.refreshText()
	}
}

// refreshText copies one row's strings afresh, so that a few lasting keys cannot pin
// every block that passing ones have filled. Only as many bytes are copied as have been
// deleted, so a long key does not make each deletion costly.
func (t *Table) refreshText() {
	t.refreshed = t.Next(t.refreshed)
	if t.refreshed != 0 {
		key := t.Key(t.At(t.refreshed))
		t.text.own(key)
		t.deletedBytes -= t.text.bytesIn(key)
	}
}

func (t *Table) link(hash uint64, id uint32) {
	for t.index.isCrowded(hash, t.Len()) {
		t.split(hash)
	}
	t.index.link(hash, id)
}

func (t *Table) unlink(hash uint64, id uint32) {
	if t.oldIndex != nil && t.oldIndex.has(hash, id) {
		t.oldIndex.unlink(hash, id)
	} else {
		t.index.unlink(hash, id)
	}
}

// split shares the keys of hash's segment with a new one.
func (t *Table) split(hash uint64) {
	var ids [denseLoad]uint32
	var rows [MaxBatch]raw.Pointer
	for batch := range slices.Chunk(t.index.divide(hash, ids[:0]), MaxBatch) {
		t.resolve(rows[:], batch)
		t.prefetch(rows[:len(batch)])
		for i, id := range batch {
			t.index.link(t.hashOf(rows[i]), id)
		}
	}
}
