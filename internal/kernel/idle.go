package kernel

import "runtime"

// Idle passes about so many cycles. It reads no clock, which would stand still
// under testing/synctest, and touches no memory.
func Idle(cycles int) {
	for i := range cycles {
		runtime.KeepAlive(i)
	}
}
