// Package keyhash hashes keys of any comparable type with a random seed, so
// that nobody can choose keys that collide.
package keyhash

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"unsafe"
)

type class uint8

const (
	other   class = iota
	integer       // of any width
	text
)

// Hasher hashes keys of one type. Any goroutine may use it.
type Hasher[K comparable] struct {
	class     class
	irregular bool // K holds a float or an interface, so Check has work to do
	secret    [2]uint64
	seed      maphash.Seed
}

// New returns a Hasher with a seed of its own.
func New[K comparable]() Hasher[K] {
	t := reflect.TypeFor[K]()
	h := Hasher[K]{irregular: irregular(t), secret: [2]uint64{rand.Uint64(), rand.Uint64()}, seed: maphash.MakeSeed()}
	switch kind := t.Kind(); {
	case kind >= reflect.Int && kind <= reflect.Uintptr:
		h.class = integer
	case kind == reflect.String:
		h.class = text
	}
	return h
}

// Hash returns the hash of a key that has passed Check. All 64 bits are mixed.
func (h *Hasher[K]) Hash(key K) uint64 {
	switch h.class {
	case integer:
		return scramble(word(&key), h.secret[0], h.secret[1])
	case text:
		return h.hashText(*(*string)(unsafe.Pointer(&key)))
	}
	return maphash.Comparable(h.seed, key)
}

// HashAll sets dst[i] to the hash of keys[i].
func (h *Hasher[K]) HashAll(dst []uint64, keys []K) {
	dst = dst[:len(keys)]
	if h.class != integer {
		for i, key := range keys {
			dst[i] = h.Hash(key)
		}
		return
	}
	a, b := h.secret[0], h.secret[1]
	for i := range keys {
		dst[i] = scramble(word(&keys[i]), a, b)
	}
}

func (h *Hasher[K]) hashText(s string) uint64 { return maphash.Comparable(h.seed, s) }

// word returns an integer key's bits. The size is a constant in each instantiation.
func word[K comparable](key *K) uint64 {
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

// scramble is two rounds of multiply and fold; one leaves patterns in counters.
func scramble(x, a, b uint64) uint64 {
	hi, lo := bits.Mul64(x^a, x^b)
	hi, lo = bits.Mul64(hi^lo, 0x9e3779b97f4a7c15)
	return hi ^ lo
}
