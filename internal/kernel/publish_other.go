//go:build !amd64 || purego || race

package kernel

import "sync/atomic"

// Publish stores v with release order. This form prefetches nothing. It is also used
// under the race detector, which cannot see a store that is made in assembly.
func Publish(to *atomic.Uint32, v uint32, _, _ uintptr) { to.Store(v) }
