package load

import (
	"strconv"
	"strings"
)

// Keyspace names the keys from 0 up.
type Keyspace[K comparable] struct {
	name  func(key int) K
	index func(name K) int
}

// IntKeyspace names each key by its number.
func IntKeyspace() Keyspace[int64] {
	return Keyspace[int64]{
		name:  func(key int) int64 { return int64(key) },
		index: func(name int64) int { return int(name) },
	}
}

// StringKeyspace gives each event's key bytes of its own, next to those of the event
// before. A service has just decoded a key too, so it is no cache miss there.
func StringKeyspace() Keyspace[string] {
	const prefix, size = "user-", len("user-00000000")
	var arena strings.Builder
	return Keyspace[string]{
		name: func(key int) string {
			if arena.Cap()-arena.Len() < size {
				arena.Reset()
				arena.Grow(1 << 20)
			}
			var digits [16]byte
			arena.WriteString(prefix)
			arena.Write(strconv.AppendInt(digits[:0], 1e8+int64(key), 10)[1:]) // padded with zeros
			return arena.String()[arena.Len()-size:]
		},
		index: func(name string) (key int) {
			for _, digit := range []byte(name[len(prefix):]) {
				key = key*10 + int(digit-'0')
			}
			return key
		},
	}
}

// Workload is what is aggregated, and how its results are weighed for the check.
type Workload[In, Out any] struct {
	Value func(key int) In
	// A result's weight is the sum of its events' weights, which go by key.
	WeightOf func(key int) int64
	Weigh    func(*Out) int64
}
