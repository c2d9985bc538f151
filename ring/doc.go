// Package ring holds the preallocated structures that windows are built on: a
// ring [Buffer], a many-producer [Queue] and a hierarchical timer [Wheel].
package ring

import (
	"fmt"
	"math"
)

// The limits of a Buffer or Queue.
const (
	// MaxCapacity is the most values that one may hold.
	MaxCapacity = 1 << 30
	// MaxBytes is the most memory that its slots may take: 4 GiB, or 1 GiB on a 32-bit platform.
	MaxBytes = min(1<<32, math.MaxInt/2+1)
)

func checkCapacity(capacity int) error {
	if capacity < 1 || capacity > MaxCapacity {
		return fmt.Errorf("ring: capacity %d is out of range: want 1 to %d", capacity, MaxCapacity)
	}
	return nil
}

// checkBytes refuses an allocation so large that make would panic or exhaust memory.
// It multiplies floats, which cannot overflow here.
func checkBytes(capacity, slots int, slotSize uintptr) error {
	if need := float64(slots) * float64(slotSize); need > MaxBytes {
		return fmt.Errorf("ring: capacity %d needs %.0f bytes, above the limit of %d", capacity, need, uint64(MaxBytes))
	}
	return nil
}
