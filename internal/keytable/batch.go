package keytable

import (
	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/raw"
)

// MaxBatch is the most keys that one FindAll takes.
const MaxBatch = 256

// cachedLen is the size up to which a table is taken to fit the nearer caches.
const cachedLen = 1 << 14

// scratch is what the passes of FindAll hand on.
type scratch struct {
	hashes  [MaxBatch]uint64
	ids     [MaxBatch]uint32
	wrong   [MaxBatch]uint8
	targets [MaxBatch]raw.Pointer
}

// FindAll sets rows[i] to the row of keys[i], or to nil, and reports whether it
// found them all.
//
// It guesses each row from the index alone, compares the keys, and searches only
// where a guess was wrong. Each pass is a short loop without hard branches, and in
// a large table it prefetches for the next, so that many cache misses are in flight.
func (t *Table) FindAll(rows []raw.Pointer, keys raw.Slice) (all bool) {
	rows, hashes := rows[:keys.Len], t.hashes[:keys.Len]
	t.keys.hashAll(hashes, keys)
	if t.Large() {
		t.index.prefetchHomes(t.targets[:], hashes)
	}
	t.guessAll(rows, hashes)
	if t.Large() {
		t.prefetch(rows)
	}
	all = true
	for _, i := range t.keys.differing(t.wrong[:0], rows, t.keyOffset, t.noRow, keys) {
		rows[i], _ = t.search(keys.At(int(i)), hashes[i])
		all = all && rows[i] != nil
	}
	return all
}

// FindAgain returns the row of the i-th key of the last FindAll, or nil. It is for a
// key that may have been inserted since.
func (t *Table) FindAgain(key raw.Pointer, i int) raw.Pointer {
	row, _ := t.search(key, t.hashes[i])
	return row
}

// guessAll sets rows[i] to the likeliest row for hashes[i].
func (t *Table) guessAll(rows []raw.Pointer, hashes []uint64) {
	if !kernel.Guess(rows, hashes, t.layout()) {
		t.index.guessAll(t.ids[:], hashes)
		t.resolve(rows, t.ids[:len(hashes)])
	}
}

// layout tells the assembly where the table's parts are.
func (t *Table) layout() kernel.Table {
	pages, shift := t.rows.Pages()
	return kernel.Table{
		Segments: raw.Pointer(&t.index.segments[0]), Pages: raw.Pointer(&pages[0]),
		HashShift: uint64(t.index.shift), PageShift: uint64(shift), EntrySize: uint64(t.Row.Size),
	}
}

// resolve sets rows[i] to the row with the id ids[i].
func (t *Table) resolve(rows []raw.Pointer, ids []uint32) {
	rows = rows[:len(ids)]
	for i, id := range ids {
		rows[i] = t.rows.At(id)
	}
}

// prefetch starts to load rows, and then the strings of their keys.
func (t *Table) prefetch(rows []raw.Pointer) {
	kernel.Prefetch(rows, t.Row.Size-1)
	targets := t.targets[:len(rows)]
	for _, offset := range t.text.offsets {
		text := raw.Field[raw.Pointer](t.keyOffset + offset) // a string starts with its pointer
		for i, row := range rows {
			targets[i] = *text.Of(row)
		}
		kernel.Prefetch(targets, 0)
	}
}

// DropScratch forgets the addresses that lookups have left behind, which would keep
// pages alive that are given back.
func (t *Table) DropScratch() { clear(t.targets[:]) }
