package keyhash

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"unsafe"

	"github.com/sash/sash/internal/kernel"
)

// Secret hashes integers and strings. Its loops are not generic on purpose:
// generic code is compiled in the user's package, which cannot inline the plain
// functions of a package that it does not import.
type Secret struct {
	a, b uint64
	seed maphash.Seed
}

// mix is two rounds of multiply and fold; one leaves patterns in counters.
func mix(x, y, length uint64) uint64 {
	hi, lo := bits.Mul64(x, y)
	hi, lo = bits.Mul64(hi^lo, 0x9e3779b97f4a7c15+2*length)
	return hi ^ lo
}

// Word returns the hash of an integer.
func (s *Secret) Word(x uint64) uint64 { return kernel.Scramble(x, s.a, s.b|1) }

func (s *Secret) words(dst, keys []uint64) { kernel.ScrambleAll(dst, keys, s.a, s.b|1) }

// Text returns the hash of a string. It takes most keys, those of 4 to 16 bytes, as two words that may overlap.
func (s *Secret) Text(key string) uint64 {
	var x, y uint64
	switch raw, n := unsafe.Slice(unsafe.StringData(key), len(key)), len(key); {
	case n > 16 || n < 4:
		return maphash.Bytes(s.seed, raw) // Comparable would allocate under the purego tag
	case n >= 8:
		x, y = binary.LittleEndian.Uint64(raw), binary.LittleEndian.Uint64(raw[n-8:])
	default:
		x, y = uint64(binary.LittleEndian.Uint32(raw)), uint64(binary.LittleEndian.Uint32(raw[n-4:]))
	}
	return mix(x^s.a, y^s.b, uint64(len(key)))
}

func (s *Secret) texts(dst []uint64, keys []string) {
	dst = dst[:len(keys)]
	for i, key := range keys {
		dst[i] = s.Text(key)
	}
}
