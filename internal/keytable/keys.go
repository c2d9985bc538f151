package keytable

import (
	"reflect"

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

	// Most keys are eight-byte integers or strings, which Find handles without these calls.
	isWord, isText bool
	secret         keyhash.Secret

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
		secret:  hasher.Secret(),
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
	k.classify()
	if !hasher.Regular() {
		k.Check = func(keys raw.Slice) (int, error) { return hasher.CheckAll(raw.Values[K](keys)) }
	}
	return k
}

func (k *Keys) classify() {
	kind := k.Type.Go.Kind()
	k.isWord = kind >= reflect.Int && kind <= reflect.Uintptr && k.Type.Size == 8
	k.isText = kind == reflect.String
}

// Borrows reports whether a key in a table may point to anything but the table's own
// copies of strings.
func (k *Keys) Borrows() bool { return newTextStore(k.Type.Go).borrows }
