package kernel

import "runtime"

// Idle spins for about the given number of CPU cycles. It reads no clock, which would
// stand still under testing/synctest, and touches no memory.
func Idle(cycles int) {
	for i := range cycles {
		runtime.KeepAlive(i)
	}
}
