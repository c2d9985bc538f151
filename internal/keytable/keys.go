package keytable

import (
	"github.com/sash/sash/internal/keyhash"
	"github.com/sash/sash/internal/raw"
)

// Keys is all that a table has to know about the type of its keys. It is the only
// part of a table that is compiled for each type. Any goroutine may use it.
type Keys struct {
	Type *raw.Type
	// Check returns the index of the first key that a table could never find again,
	// with the reason, or a nil error. It is nil if the type has no such keys.
	Check func(keys raw.Slice) (int, error)
	// Equal is Go's ==.
	Equal func(a, b raw.Pointer) bool

	word    *keyhash.Secret // nil unless a key is an eight-byte integer, which Find handles without a call
	hash    func(key raw.Pointer) uint64
	hashAll func(dst []uint64, keys raw.Slice)
	// differing fills dst with each i for which rows[i] is noRow, or has another key
	// than keys[i].
	differing func(dst []uint8, rows []raw.Pointer, keyOffset uintptr, noRow raw.Pointer, keys raw.Slice) []uint8
}

// KeysOf returns the Keys of K, with a hash seed of their own.
//
//go:noinline
func KeysOf[K comparable]() *Keys { // if it were inlined, the calls in its closures would not be
	hasher := keyhash.New[K]()
	k := &Keys{
		Type:    raw.TypeFor[K](),
		word:    hasher.WordSecret(),
		Equal:   func(a, b raw.Pointer) bool { return *(*K)(a) == *(*K)(b) },
		hash:    func(key raw.Pointer) uint64 { return hasher.Hash(*(*K)(key)) },
		hashAll: func(dst []uint64, keys raw.Slice) { hasher.HashAll(dst, raw.Values[K](keys)) },
	}
	k.differing = func(dst []uint8, rows []raw.Pointer, keyOffset uintptr, noRow raw.Pointer, keys raw.Slice) []uint8 {
		typed, inRow := raw.Values[K](keys)[:len(rows)], raw.Field[K](keyOffset)
		dst, n := dst[:len(rows)], 0
		for i, row := range rows {
			if *inRow.Of(row) != typed[i] || row == noRow {
				dst[n] = uint8(i)
				n++
			}
		}
		return dst[:n]
	}
	if !hasher.Regular() {
		k.Check = func(keys raw.Slice) (int, error) { return hasher.CheckAll(raw.Values[K](keys)) }
	}
	return k
}

// Borrows reports whether a key in a table may point to anything but the table's own
// copies of strings.
func (k *Keys) Borrows() bool { return newTextStore(k.Type.Go).borrows }
