// Package ring holds the preallocated structures that windows are built on: a
// ring [Buffer], a many-producer [Queue] and a hierarchical timer [Wheel].
package ring

import "fmt"

// MaxCapacity bounds the capacity of a Buffer or Queue.
const MaxCapacity = 1 << 30

func checkCapacity(capacity int) error {
	if capacity < 1 || capacity > MaxCapacity {
		return fmt.Errorf("ring: capacity %d is out of range: want 1 to %d", capacity, MaxCapacity)
	}
	return nil
}
