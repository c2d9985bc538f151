package kernel

import "unsafe"

// golden is 2⁶⁴ divided by the golden ratio, an odd multiplier that mixes bits well.
const golden = 0x9e3779b97f4a7c15

// Scramble is a seeded permutation of 64-bit words in which each bit of x affects
// every bit of the result. The seed is offset and multiplier, which must be odd.
func Scramble(x, offset, multiplier uint64) uint64 {
	x = (x ^ offset) * multiplier
	x = (x ^ x>>32) * golden
	return x ^ x>>32
}

// ScrambleAll sets dst[i] to [Scramble] of src[i]. dst must be at least as long as src.
func ScrambleAll(dst, src []uint64, offset, multiplier uint64) {
	dst = dst[:len(src)]
	for i := scrambleVectors(dst, src, offset, multiplier); i < len(src); i++ {
		dst[i] = Scramble(src[i], offset, multiplier)
	}
}

// Part divides all hashes into the given number of equal ranges, and returns the
// index of the range that holds hash.
func Part(hash uint64, parts int) int { return int(((hash >> 32) * uint64(parts)) >> 32) }

// Partition sorts the indexes of hashes by [Part], stably: part p gets
// order[ends[p]:ends[p+1]]. The number of parts is len(ends)−1, and must be from 2
// to 256. The number of hashes must fit a uint16, and order must have room for
// [PartitionSlack] more than that.
func Partition(order []uint32, ends []uint16, hashes []uint64) {
	if done := partitionVectors(order[:len(hashes)+PartitionSlack], ends, hashes); !done {
		partition(order, ends, hashes)
	}
}

// PartitionSlack is how far past its results Partition may write.
const PartitionSlack = 16

// partition is the portable twin of Partition: a counting sort.
func partition(order []uint32, ends []uint16, hashes []uint64) {
	var next [256]uint16 // for each part, first its size, and then its next index in order
	parts := len(ends) - 1
	for _, hash := range hashes {
		next[uint8(Part(hash, parts))]++
	}
	ends[0] = 0
	for p := range parts {
		start, size := ends[p], next[p]
		next[p] = start
		ends[p+1] = start + size
	}
	for i, hash := range hashes {
		at := &next[uint8(Part(hash, parts))]
		order[*at] = uint32(i)
		*at++
	}
}

// Table describes the memory of a key table to [Guess].
type Table struct {
	Segments  unsafe.Pointer // the start of a slice of pointers to the segments of the index
	Pages     unsafe.Pointer // the start of a slice of pointers to the pages of entries
	HashShift uint64         // a hash, shifted right by this, is an index in Segments
	PageShift uint64         // log₂ of the number of entries in a page
	EntrySize uint64         // in bytes
}
