//go:build !purego

package kernel

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

func scrambleVectors(dst, src []uint64, offset, multiplier uint64) int {
	n := min(len(src), maxCall) &^ 7
	if n == 0 || !hasAVX512 {
		return 0
	}
	scramble(dst, src[:n], offset, multiplier, golden)
	return n
}

// partitionVectors makes a pass for each part, which pays while there are few.
func partitionVectors(order []uint32, ends []uint16, hashes []uint64) bool {
	parts, whole := len(ends)-1, len(hashes)&^63
	if !hasAVX512 || parts > 16 || parts*(len(hashes)-whole) > 2*len(hashes) {
		return false
	}
	first := func(part int) uint64 { return (uint64(part)<<32 + uint64(parts) - 1) / uint64(parts) << 32 }
	n := 0
	for part := range parts {
		ends[part] = uint16(n)
		low, width := first(part), first(part+1)-first(part)
		n += inRange(order[n:], hashes[:whole], low, width)
		for i := whole; i < len(hashes); i++ {
			if order[n] = uint32(i); hashes[i]-low < width {
				n++
			}
		}
	}
	ends[parts] = uint16(n)
	return true
}

// Guess sets found[i] to the likeliest entry for hashes[i], if it can: the
// portable twin is keytable's own. It stores pointers without telling the
// collector, so found must only ever point into memory that is kept anyway.
func Guess(found []unsafe.Pointer, hashes []uint64, t Table) bool {
	if !hasAVX2 || !cpu.X86.HasBMI1 || !cpu.X86.HasBMI2 {
		return false
	}
	found = found[:len(hashes)]
	guess((*uintptr)(unsafe.Pointer(unsafe.SliceData(found))), hashes, (*byte)(t.Segments), (*byte)(t.Pages), t.HashShift, t.PageShift, t.EntrySize)
	return true
}
