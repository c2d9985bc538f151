//go:build !purego && !race

package kernel

import (
	"sync/atomic"
	"unsafe"
)

// Publish stores v with release order, which on amd64 is a plain store and not
// the full fence of sync/atomic. It also prefetches the cache lines at next and
// next2 for writing. Those addresses need not be valid.
func Publish(to *atomic.Uint32, v uint32, next, next2 uintptr) {
	publish((*uint32)(unsafe.Pointer(to)), v, next, next2)
}
