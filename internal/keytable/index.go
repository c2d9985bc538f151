package keytable

import (
	"math/bits"
	"unsafe"

	"github.com/sash/sash/internal/kernel"
)

const (
	bucketSlots    = 6
	segmentBuckets = 256 // a uint8 position wraps round the segment by itself

	// A segment splits when it holds this many keys. A small table stays
	// sparse, so that nearly every key is in its home bucket.
	sparseLoad = segmentBuckets * bucketSlots / 4
	denseLoad  = segmentBuckets * bucketSlots * 3 / 4

	lowBits     = 0x0101_0101_0101
	highBits    = 0x8080_8080_8080
	oneOverflow = 1 << (8 * bucketSlots)
)

// bucket is half a cache line.
type bucket struct {
	// tags has a byte a slot: 0 if empty, else 7 bits of the hash under a set
	// high bit. The top 16 bits count the keys that found this bucket full and
	// went on, so a probe knows when to stop and deletion needs no tombstone.
	tags uint64
	ids  [bucketSlots]uint32 // 0 in an empty slot
}

func tag(hash uint64) uint64 { return hash&0x7f | 0x80 }

// match returns the high bit of each slot that may hold hash.
func (b *bucket) match(hash uint64) uint64 {
	x := b.tags ^ tag(hash)*lowBits
	return (x - lowBits) &^ x & highBits
}

// likeliest returns the id in the first slot that matches, else in the last.
func (b *bucket) likeliest(hash uint64) uint32 {
	return b.ids[first(b.match(hash)|oneOverflow>>1)]
}

func (b *bucket) overflowed() bool { return b.tags >= oneOverflow }

func first(slots uint64) uint { return uint(bits.TrailingZeros64(slots)) / 8 }

type segment [segmentBuckets]bucket

// segmentLoad stands apart so that a segment is exactly an allocator size class.
type segmentLoad struct {
	keys  int
	depth uint8 // the segment holds the hashes that share this many top bits
}

// index maps hashes to ids by extendible hashing.
type index struct {
	segments []*segment // by the top bits of the hash; neighbours may be the same
	loads    []*segmentLoad
	shift    uint8 // 64 − log₂ len(segments)
}

func newIndex() index {
	s, load := new(segment), new(segmentLoad)
	return index{segments: []*segment{s, s}, loads: []*segmentLoad{load, load}, shift: 63}
}

func (x *index) home(hash uint64) (*segment, uint8) {
	return x.segments[hash>>(x.shift&63)], uint8(hash >> 8)
}

// candidate returns the next id that may be hash's, or 0. The search starts at
// from, which counts 8 for a bucket past the home one, and goes on at next.
func (x *index) candidate(hash uint64, from uint) (id uint32, next uint) {
	for buckets, home := x.home(hash); from < 8*segmentBuckets; from = from | 7 + 1 {
		b := &buckets[home+uint8(from/8)]
		if slots := b.match(hash) >> (from % 8 * 8); slots != 0 {
			from += first(slots)
			return b.ids[from%8], from + 1
		}
		if !b.overflowed() {
			break
		}
	}
	return 0, 0
}

func (x *index) guessOne(hash uint64) uint32 {
	buckets, at := x.home(hash)
	return buckets[at].likeliest(hash)
}

// guess sets ids[i] to the likeliest id for hashes[i].
func (x *index) guess(ids []uint32, hashes []uint64) {
	segments, shift, ids := x.segments, x.shift&63, ids[:len(hashes)]
	for i, hash := range hashes {
		ids[i] = segments[hash>>shift][uint8(hash>>8)].likeliest(hash)
	}
}

func (x *index) prefetchHomes(scratch []unsafe.Pointer, hashes []uint64) {
	scratch = scratch[:len(hashes)]
	for i, hash := range hashes {
		buckets, at := x.home(hash)
		scratch[i] = unsafe.Add(unsafe.Pointer(buckets), uintptr(at)*unsafe.Sizeof(bucket{})) // indexing would load, to check for nil
	}
	kernel.Prefetch(scratch, 0)
}

func (x *index) load(hash uint64) *segmentLoad { return x.loads[hash>>(x.shift&63)] }

func (x *index) crowded(hash uint64, tableLen int) bool {
	keys := x.load(hash).keys
	return keys >= denseLoad || keys >= sparseLoad && tableLen < cachedLen
}

func (x *index) link(hash uint64, id uint32) {
	x.load(hash).keys++
	for buckets, at := x.home(hash); ; at++ {
		b := &buckets[at]
		if empty := ^b.tags & highBits; empty != 0 {
			slot := first(empty)
			b.tags |= tag(hash) << (8 * slot)
			b.ids[slot] = id
			return
		}
		b.tags += oneOverflow
	}
}

func (x *index) unlink(hash uint64, id uint32) {
	x.load(hash).keys--
	for buckets, at := x.home(hash); ; at++ {
		b := &buckets[at]
		for slots := b.match(hash); slots != 0; slots &= slots - 1 {
			if slot := first(slots); b.ids[slot] == id {
				b.tags &^= 0xff << (8 * slot)
				b.ids[slot] = 0
				return
			}
		}
		b.tags -= oneOverflow
	}
}

// divide turns hash's segment into two empty ones, and appends the ids that
// the caller must link again.
func (x *index) divide(hash uint64, ids []uint32) []uint32 {
	lower, _ := x.home(hash)
	load := x.load(hash)
	for i := range lower {
		for slots := lower[i].tags & highBits; slots != 0; slots &= slots - 1 {
			ids = append(ids, lower[i].ids[first(slots)])
		}
	}
	if load.depth == 64-x.shift {
		x.segments, x.loads, x.shift = doubled(x.segments), doubled(x.loads), x.shift-1
	}
	*lower, *load = segment{}, segmentLoad{depth: load.depth + 1}
	upper, upperLoad := new(segment), &segmentLoad{depth: load.depth}
	half := uint64(1) << (64 - x.shift - load.depth)
	start := hash>>x.shift&^(half-1) | half
	for i := range half {
		x.segments[start+i], x.loads[start+i] = upper, upperLoad
	}
	return ids
}

func doubled[T any](s []T) []T {
	twice := make([]T, 2*len(s))
	for i := range twice {
		twice[i] = s[i/2]
	}
	return twice
}
