package keytable

import (
	"math/bits"

	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/raw"
)

const (
	bucketSlots    = 6
	bucketBytes    = 32  // half a cache line
	segmentBuckets = 256 // a uint8 position wraps round the segment by itself

	// A segment splits when it holds this many keys. A small table stays
	// sparse, so that nearly every key is in its home bucket.
	sparseLoad = segmentBuckets * bucketSlots / 4
	denseLoad  = segmentBuckets * bucketSlots * 3 / 4

	lowBits     = 0x0101_0101_0101 // the low bit of each tag
	highBits    = 0x8080_8080_8080 // the high bit of each tag
	oneOverflow = 1 << (8 * bucketSlots)
)

// bucket holds a few ids, each with a tag by which most of the wrong ones are
// passed over without reading their rows. kernel.Guess knows its layout.
type bucket struct {
	// tags has a byte for each slot, below a count:
	//
	//	63       48 47    40       15     8 7      0
	//	| overflow | slot 5 | ... | slot 1 | slot 0 |
	//
	// A slot's byte is 0 if it is empty, and otherwise 7 bits of the hash under a set
	// high bit. Overflow counts the keys that found this bucket full and went on to
	// the next, so a search knows when to stop and deletion needs no tombstone.
	tags uint64
	ids  [bucketSlots]uint32 // 0 in an empty slot
}

func tag(hash uint64) uint64 { return hash&0x7f | 0x80 }

// match returns the high bit of each slot that may hold hash. It looks for zero
// bytes in the difference, all at once.
func (b *bucket) match(hash uint64) uint64 {
	difference := b.tags ^ tag(hash)*lowBits
	return (difference - lowBits) &^ difference & highBits
}

// likeliest returns the id in the first slot that matches, or else in the last slot.
func (b *bucket) likeliest(hash uint64) uint32 {
	const lastSlot = oneOverflow >> 1
	return b.ids[firstSlot(b.match(hash)|lastSlot)]
}

func (b *bucket) overflowed() bool { return b.tags >= oneOverflow }

// firstSlot returns the first of the slots whose high bits are given.
func firstSlot(slots uint64) uint { return uint(bits.TrailingZeros64(slots)) / 8 }

// segment is a small hash table with linear probing, by bucket.
type segment [segmentBuckets]bucket

// segmentLoad stands apart from its segment, so that a segment is exactly one of
// the allocator's sizes.
type segmentLoad struct {
	keys  int
	depth uint8 // the segment holds the hashes that share this many top bits
}

// index maps hashes to ids by extendible hashing: the top bits of a hash choose a
// segment, and a full segment splits alone, so growth has no long pause.
type index struct {
	segments []*segment     // by the top bits of the hash; neighbours may be the same
	loads    []*segmentLoad // one for each of segments
	shift    uint8          // 64 − log₂ len(segments)
}

func newIndex() index {
	s, load := new(segment), new(segmentLoad)
	return index{segments: []*segment{s, s}, loads: []*segmentLoad{load, load}, shift: 63}
}

// home returns the segment of a hash, and the bucket where its search starts.
func (x *index) home(hash uint64) (*segment, uint8) {
	return x.segments[hash>>(x.shift&63)], uint8(hash >> 8)
}

// candidate returns the next id that may be hash's, or 0. The search starts at
// from, and can go on at next. Both count 8 for each bucket past the home one, and
// 1 for each slot.
func (x *index) candidate(hash uint64, from uint) (id uint32, next uint) {
	buckets, home := x.home(hash)
	for ; from < 8*segmentBuckets; from = from/8*8 + 8 {
		b := &buckets[home+uint8(from/8)]
		if slots := b.match(hash) >> (from % 8 * 8); slots != 0 {
			from += firstSlot(slots)
			return b.ids[from%8], from + 1
		}
		if !b.overflowed() {
			break
		}
	}
	return 0, 0
}

// has reports whether id is linked under hash.
func (x *index) has(hash uint64, id uint32) bool {
	found, next := x.candidate(hash, 0)
	for found != 0 && found != id {
		found, next = x.candidate(hash, next)
	}
	return found == id
}

// guess returns the likeliest id for hash, which may be 0.
func (x *index) guess(hash uint64) uint32 {
	buckets, at := x.home(hash)
	return buckets[at].likeliest(hash)
}

// guessAll sets ids[i] to the guess for hashes[i].
func (x *index) guessAll(ids []uint32, hashes []uint64) {
	segments, shift := x.segments, x.shift&63
	ids = ids[:len(hashes)]
	for i, hash := range hashes {
		ids[i] = segments[hash>>shift][uint8(hash>>8)].likeliest(hash)
	}
}

func (x *index) prefetchHomes(scratch []raw.Pointer, hashes []uint64) {
	scratch = scratch[:len(hashes)]
	for i, hash := range hashes {
		buckets, at := x.home(hash)
		// Indexing would read the segment, to check it for nil, and so wait for the miss.
		scratch[i] = raw.Offset(raw.Pointer(buckets), uintptr(at)*bucketBytes)
	}
	kernel.Prefetch(scratch, 0)
}

func (x *index) load(hash uint64) *segmentLoad { return x.loads[hash>>(x.shift&63)] }

// isCrowded reports whether hash's segment must split before it takes another key.
func (x *index) isCrowded(hash uint64, tableLen int) bool {
	keys := x.load(hash).keys
	return keys >= denseLoad || keys >= sparseLoad && tableLen < cachedLen
}

// link adds an id, in the first bucket from its home that has room.
func (x *index) link(hash uint64, id uint32) {
	x.load(hash).keys++
	for buckets, at := x.home(hash); ; at++ {
		b := &buckets[at]
		if empty := ^b.tags & highBits; empty != 0 {
			slot := firstSlot(empty)
			b.tags |= tag(hash) << (8 * slot)
			b.ids[slot] = id
			return
		}
		b.tags += oneOverflow
	}
}

// unlink undoes link.
func (x *index) unlink(hash uint64, id uint32) {
	x.load(hash).keys--
	for buckets, at := x.home(hash); ; at++ {
		b := &buckets[at]
		for slots := b.match(hash); slots != 0; slots &= slots - 1 {
			if slot := firstSlot(slots); b.ids[slot] == id {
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
			ids = append(ids, lower[i].ids[firstSlot(slots)])
		}
	}
	if load.depth == 64-x.shift { // no bit of the directory is left to tell the two apart
		x.segments = doubled(x.segments)
		x.loads = doubled(x.loads)
		x.shift--
	}
	*lower = segment{}
	*load = segmentLoad{depth: load.depth + 1}

	// The upper half of the directory's entries for the old segment go to the new one.
	upper, upperLoad := new(segment), &segmentLoad{depth: load.depth}
	half := uint64(1) << (64 - x.shift - load.depth)
	start := hash>>x.shift&^(half-1) | half
	for i := range half {
		x.segments[start+i] = upper
		x.loads[start+i] = upperLoad
	}
	return ids
}

// doubled returns s with each element twice.
func doubled[T any](s []T) []T {
	twice := make([]T, 2*len(s))
	for i := range twice {
		twice[i] = s[i/2]
	}
	return twice
}
