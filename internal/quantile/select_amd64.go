//go:build !purego

package quantile

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var hasAVX2, hasAVX512 = cpu.X86.HasAVX2, cpu.X86.HasAVX512F

func addPage(to, from *[PageSize]uint64) {
	switch {
	case hasAVX512:
		addPageAVX512(to, from)
	case hasAVX2:
		addPageAVX2(to, from)
	default:
		addPagePortable(to, from)
	}
}

// placeVectors places leading values, a vector at a time, for as long as they
// are ordinary numbers on recent pages. It returns how many.
func (t *Table) placeVectors(places []int32, values []float64) int {
	if !hasAVX512 || len(values) < lanes {
		return 0
	}
	return placesAVX512(&places[:len(values)][0], values, (*uint32)(unsafe.Pointer(&t.recent)))
}
