package pane

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// preferHugePages asks for huge pages under memory that is still all zero. In a
// ring of megabytes, the slowest Add is the one that meets a new page.
func preferHugePages[T any](zeroed []T) {
	const hugePage = 2 << 20
	all := unsafe.Slice((*byte)(unsafe.Pointer(&zeroed[0])), uintptr(len(zeroed))*unsafe.Sizeof(zeroed[0]))
	if len(all) < 2*hugePage {
		return
	}
	aligned := all[-uintptr(unsafe.Pointer(&all[0]))%hugePage:]
	aligned = aligned[:len(aligned)/hugePage*hugePage]
	if unix.Madvise(aligned, unix.MADV_HUGEPAGE) == nil {
		// This drops any small pages that zeroing has left; the memory still reads as zero.
		_ = unix.Madvise(aligned, unix.MADV_DONTNEED)
	}
}
