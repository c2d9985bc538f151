//go:build !amd64 || purego || race

package kernel

import "sync/atomic"

// Publish stores v with release order.
func Publish(to *atomic.Uint32, v uint32, _, _ uintptr) { to.Store(v) }
