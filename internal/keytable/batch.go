package keytable

import (
	"unsafe"

	"github.com/sash/sash/internal/kernel"
)

// MaxBatch is the most keys that one FindAll takes.
const MaxBatch = 256

// cachedLen is the size up to which a table is taken to fit the nearer caches.
const cachedLen = 1 << 14

// scratch is what the passes of FindAll hand on.
type scratch struct {
	hashes  [MaxBatch]uint64
	ids     [MaxBatch]uint32
	misses  [MaxBatch]uint8
	targets [MaxBatch]unsafe.Pointer
}

// FindAll sets found[i] to the entry of keys[i], or to nil, and reports whether
// it found them all.
//
// It goes in short passes without calls or hard branches, and in a large table
// each pass prefetches for the next, so that many cache misses are in flight.
func (t *Table[K, V]) FindAll(found []*Entry[K, V], keys []K) (all bool) {
	found, hashes, large := found[:len(keys)], t.hashes[:len(keys)], t.Large()
	t.hasher.HashAll(hashes, keys)
	if large {
		t.prefetchHomes(t.targets[:], hashes)
	}
	if !kernel.Guess(untyped(found), hashes, t.layout()) {
		t.guess(t.ids[:], hashes)
		t.resolve(found, t.ids[:len(keys)])
	}
	if large {
		t.prefetch(found)
	}
	all = true
	for _, i := range t.misses[:wrongGuesses(&t.misses, found, keys)] {
		found[i] = t.probe(keys[i], hashes[i])
		all = all && found[i] != nil
	}
	return all
}

func (t *Table[K, V]) layout() kernel.Table {
	pages, shift := t.entries.Pages()
	return kernel.Table{
		Segments: unsafe.Pointer(&t.segments[0]), Pages: unsafe.Pointer(&pages[0]),
		HashShift: uint64(t.shift), PageShift: uint64(shift), EntrySize: uint64(unsafe.Sizeof(*pages[0])),
	}
}

func untyped[T any](pointers []*T) []unsafe.Pointer {
	return unsafe.Slice((*unsafe.Pointer)(unsafe.Pointer(unsafe.SliceData(pointers))), len(pointers))
}

func (t *Table[K, V]) resolve(found []*Entry[K, V], ids []uint32) {
	entries, found := t.entries, found[:len(ids)]
	for i, id := range ids {
		found[i] = entries.At(id)
	}
}

func (t *Table[K, V]) prefetch(found []*Entry[K, V]) {
	var e Entry[K, V]
	kernel.Prefetch(untyped(found), unsafe.Sizeof(e)-1)
	for _, offset := range t.text.offsets {
		targets := t.targets[:len(found)]
		for i, e := range found {
			targets[i] = unsafe.Pointer(unsafe.StringData(*stringAt(&e.Key, offset)))
		}
		kernel.Prefetch(targets, 0)
	}
}

// wrongGuesses is kept apart so that its loop has the registers to itself.
//
//go:noinline
func wrongGuesses[K comparable, V any](wrong *[MaxBatch]uint8, found []*Entry[K, V], keys []K) (n int) {
	keys = keys[:len(found)]
	for i := 0; i < len(found); i++ {
		for i < len(found) && found[i].Key == keys[i] && found[i].id != 0 {
			i++
		}
		if i < len(found) {
			wrong[uint8(n)] = uint8(i)
			n++
		}
	}
	return n
}

// Values returns the entries as pointers to their values, without a copy.
func Values[K comparable, V any](entries []*Entry[K, V]) []*V {
	return unsafe.Slice((**V)(unsafe.Pointer(unsafe.SliceData(entries))), len(entries))
}
