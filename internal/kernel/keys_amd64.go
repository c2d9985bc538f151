//go:build !purego

package kernel

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// scrambleVectors scrambles as many leading values as it has a kernel for, and returns how many.
func scrambleVectors(dst, src []uint64, offset, multiplier uint64) int {
	n := min(len(src), maxCall) &^ 7
	if n == 0 || !hasAVX512 {
		return 0
	}
	scramble(dst, src[:n], offset, multiplier, golden)
	return n
}

// partitionVectors does the work of Partition, or does nothing and returns false. It
// makes a pass over the hashes for each part, which pays only if there are few parts,
// and few hashes are left over from the kernel's steps of 64.
func partitionVectors(order []uint32, ends []uint16, hashes []uint64) bool {
	parts := len(ends) - 1
	whole := len(hashes) &^ 63
	if !hasAVX512 || parts > 16 || parts*(len(hashes)-whole) > 2*len(hashes) {
		return false
	}
	// leastHash inverts Part. Past the last part it wraps to 0, which still gives the right width.
	leastHash := func(part int) uint64 { return ((uint64(part)<<32 + uint64(parts) - 1) / uint64(parts)) << 32 }
	n := 0
	for part := range parts {
		ends[part] = uint16(n)
		low := leastHash(part)
		width := leastHash(part+1) - low
		n += inRange(order[n:], hashes[:whole], low, width)
		for i := whole; i < len(hashes); i++ {
			order[n] = uint32(i) // written either way, so that no branch is needed
			if hashes[i]-low < width {
				n++
			}
		}
	}
	ends[parts] = uint16(n)
	return true
}

// Guess sets found[i] to the entry of t that is likeliest to have hashes[i]. The caller
// must still compare the keys. If the CPU lacks the instructions, Guess does nothing
// and returns false; the portable twin is in package keytable.
//
// It stores pointers without a write barrier, so found must only ever point into
// memory that something else keeps alive.
func Guess(found []unsafe.Pointer, hashes []uint64, t Table) bool {
	if !hasAVX2 || !cpu.X86.HasBMI1 || !cpu.X86.HasBMI2 {
		return false
	}
	found = found[:len(hashes)]
	dst := (*uintptr)(unsafe.Pointer(unsafe.SliceData(found)))
	guess(dst, hashes, (*byte)(t.Segments), (*byte)(t.Pages), t.HashShift, t.PageShift, t.EntrySize)
	return true
}
