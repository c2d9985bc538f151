// Package keyhash hashes keys of any comparable type with a random seed, so
// that nobody can choose keys that collide.
package keyhash

import (
	"hash/maphash"
	"math/rand/v2"
	"reflect"
	"unsafe"
)

// class says which hash function a type of key takes.
type class uint8

const (
	other   class = iota
	integer       // of any width
	text
)

// Hasher hashes keys of one type. Any goroutine may use it.
type Hasher[K comparable] struct {
	secret    Secret
	class     class
	irregular bool // K holds a float or an interface, so Check has work to do
}

// New returns a Hasher with a seed of its own.
func New[K comparable]() Hasher[K] {
	t := reflect.TypeFor[K]()
	h := Hasher[K]{irregular: irregular(t), secret: Secret{rand.Uint64(), rand.Uint64(), maphash.MakeSeed()}}
	switch kind := t.Kind(); {
	case kind >= reflect.Int && kind <= reflect.Uintptr || t.Size() == 0:
		h.class = integer
	case kind == reflect.String:
		h.class = text
	}
	return h
}

// Secret returns the plain part of the hasher, whose Word and Text agree with Hash.
func (h *Hasher[K]) Secret() Secret { return h.secret }

// Hash returns the hash of a key that has passed Check. All 64 bits are mixed.
func (h *Hasher[K]) Hash(key K) uint64 {
	switch h.class {
	case integer:
		return h.secret.Word(bitsOf(&key))
	case text:
		return h.secret.Text(*(*string)(unsafe.Pointer(&key)))
	}
	return maphash.Comparable(h.secret.seed, key)
}

// HashAll sets dst[i] to the hash of keys[i].
func (h *Hasher[K]) HashAll(dst []uint64, keys []K) {
	dst = dst[:len(keys)]
	switch first := unsafe.Pointer(unsafe.SliceData(keys)); {
	case h.class == text:
		h.secret.texts(dst, unsafe.Slice((*string)(first), len(keys)))
	case h.class == integer && unsafe.Sizeof(keys[0]) == 8:
		h.secret.words(dst, unsafe.Slice((*uint64)(first), len(keys)))
	case h.class == integer:
		for i := range keys {
			dst[i] = bitsOf(&keys[i])
		}
		h.secret.words(dst, dst)
	default:
		for i, key := range keys {
			dst[i] = maphash.Comparable(h.secret.seed, key)
		}
	}
}

// bitsOf returns an integer key's bits. The size is a constant in each instantiation.
func bitsOf[K comparable](key *K) uint64 {
	switch p := unsafe.Pointer(key); unsafe.Sizeof(*key) {
	case 8:
		return *(*uint64)(p)
	case 4:
		return uint64(*(*uint32)(p))
	case 2:
		return uint64(*(*uint16)(p))
	case 1:
		return uint64(*(*uint8)(p))
	}
	return 0
}
