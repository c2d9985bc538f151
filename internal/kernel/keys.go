package kernel

import "unsafe"

const golden = 0x9e3779b97f4a7c15

// Scramble is a seeded permutation of 64-bit words in which each bit of x moves
// all the others. The multiplier is odd.
func Scramble(x, offset, multiplier uint64) uint64 {
	x = (x ^ offset) * multiplier
	x = (x ^ x>>32) * golden
	return x ^ x>>32
}

// ScrambleAll sets dst[i] to Scramble of src[i].
func ScrambleAll(dst, src []uint64, offset, multiplier uint64) {
	dst = dst[:len(src)]
	for i := scrambleVectors(dst, src, offset, multiplier); i < len(src); i++ {
		dst[i] = Scramble(src[i], offset, multiplier)
	}
}

// Part returns which of so many equal ranges a hash is in.
func Part(hash uint64, parts int) int { return int(hash >> 32 * uint64(parts) >> 32) }

// Partition sorts the indexes of hashes by Part, stably: part p gets
// order[ends[p]:ends[p+1]]. There are len(ends)−1 parts, from 2 to 256, and
// order has PartitionSlack more room than there are hashes.
func Partition(order []uint32, ends []uint16, hashes []uint64) {
	if !partitionVectors(order[:len(hashes)+PartitionSlack], ends, hashes) {
		partition(order, ends, hashes)
	}
}

// PartitionSlack is how far past its results Partition may write.
const PartitionSlack = 16

func partition(order []uint32, ends []uint16, hashes []uint64) {
	var next [256]uint16
	parts := len(ends) - 1
	for _, hash := range hashes {
		next[uint8(Part(hash, parts))]++
	}
	ends[0] = 0
	for p := range parts {
		next[p], ends[p+1] = ends[p], ends[p]+next[p]
	}
	for i, hash := range hashes {
		at := &next[uint8(Part(hash, parts))]
		order[*at] = uint32(i)
		*at++
	}
}

// Table is where a keytable.Table keeps its parts, for Guess.
type Table struct {
	Segments, Pages                 unsafe.Pointer // each the first of a slice of pointers
	HashShift, PageShift, EntrySize uint64
}
