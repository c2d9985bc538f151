package batch

import (
	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/keyhash"
	"github.com/sash/sash/internal/raw"
)

// columnOps is what the core needs done to columns of keys and values, whose
// types it does not know. Any goroutine may use it.
type columnOps interface {
	// allocate returns columns of n zero keys and values.
	allocate(n int) (keys, values raw.Slice)
	// forget clears the first n keys and values, if they could keep memory alive.
	forget(keys, values raw.Slice, n int)
	// shardAt returns the index of the shard that owns the key at an address.
	shardAt(key raw.Pointer) int
	// hash sets dst[i] to the hash of key i.
	hash(dst []uint64, keys raw.Slice)
	// seemsOneKey reports whether the first, the middle and the last key are equal.
	seemsOneKey(keys raw.Slice) bool
	// appendIndexed appends the keys and values at the indexes to dst, which has
	// room for them. The indexes are as for [gather].
	appendIndexed(dst *batch, keys, values raw.Slice, indexes []uint32)
	// appendOwned appends the keys that a shard owns, and their values, to dst until
	// that is full. It returns how many keys it has looked at.
	appendOwned(dst *batch, keys, values raw.Slice, shard int) int
}

// typedColumns is the columnOps for one type of key and value. It also says which
// shard owns a key.
type typedColumns[K comparable, In any] struct {
	hasher      keyhash.Hasher[K]
	shards      int
	hasPointers bool // in a key or a value
}

func newTypedColumns[K comparable, In any](shards int) typedColumns[K, In] {
	return typedColumns[K, In]{
		hasher:      keyhash.New[K](),
		shards:      shards,
		hasPointers: !raw.PointerFree[event[K, In]](),
	}
}

// shardOf returns the index of the shard that owns key. It agrees with [core.route].
func (t *typedColumns[K, In]) shardOf(key K) int {
	if t.shards == 1 {
		return 0
	}
	return kernel.Part(t.hasher.Hash(key), t.shards)
}

func (t *typedColumns[K, In]) shardAt(key raw.Pointer) int { return t.shardOf(*(*K)(key)) }

func (t *typedColumns[K, In]) allocate(n int) (keys, values raw.Slice) {
	return raw.SliceOf(make([]K, n)), raw.SliceOf(make([]In, n))
}

func (t *typedColumns[K, In]) forget(keys, values raw.Slice, n int) {
	if t.hasPointers {
		clear(raw.Values[K](keys)[:n])
		clear(raw.Values[In](values)[:n])
	}
}

func (t *typedColumns[K, In]) hash(dst []uint64, keys raw.Slice) {
	t.hasher.HashAll(dst, raw.Values[K](keys))
}

func (t *typedColumns[K, In]) seemsOneKey(keys raw.Slice) bool {
	all := raw.Values[K](keys)
	return all[0] == all[len(all)/2] && all[0] == all[len(all)-1]
}

func (t *typedColumns[K, In]) appendIndexed(dst *batch, keys, values raw.Slice, indexes []uint32) {
	gather(raw.Values[K](dst.keys)[dst.len:], raw.Values[K](keys), indexes)
	gather(raw.Values[In](dst.values)[dst.len:], raw.Values[In](values), indexes)
	dst.len += len(indexes)
}

func (t *typedColumns[K, In]) appendOwned(dst *batch, keys, values raw.Slice, shard int) int {
	dstKeys, dstValues := raw.Values[K](dst.keys), raw.Values[In](dst.values)
	srcValues := raw.Values[In](values)
	for i, key := range raw.Values[K](keys) {
		if t.shardOf(key) != shard {
			continue
		}
		if dst.len == len(dstKeys) {
			return i
		}
		dstKeys[dst.len], dstValues[dst.len] = key, srcValues[i]
		dst.len++
	}
	return keys.Len
}

// gather sets dst[i] to src[indexes[i]]. The indexes rise, so if there are as many
// as src has elements, it copies src without reading them.
//
// It is not inlined, so that its loop has the registers to itself.
//
//go:noinline
func gather[T any](dst, src []T, indexes []uint32) {
	dst = dst[:len(indexes)]
	if len(src) == len(indexes) {
		copy(dst, src)
		return
	}
	i := 0
	for ; i+4 <= len(indexes); i += 4 {
		to, at := (*[4]T)(dst[i:]), (*[4]uint32)(indexes[i:])
		to[0], to[1], to[2], to[3] = src[at[0]], src[at[1]], src[at[2]], src[at[3]]
	}
	for ; i < len(indexes); i++ {
		dst[i] = src[indexes[i]]
	}
}
