// Package clock gives processing time: Unix nanoseconds that start from the
// wall clock and run on the monotonic one.
package clock

import (
	"sync/atomic"
	"time"
)

const (
	// jumpAbove is how far the wall clock may get ahead before a Clock jumps to it.
	// The monotonic clock stops while a machine sleeps, and a greater lead is taken
	// to mean that it has slept.
	jumpAbove = int64(time.Second)
	// checkEvery is how often the wall clock is read. Reading it each time would
	// double the cost of Now.
	checkEvery = int64(time.Millisecond)
)

// A Clock never goes back, and jumps forward to a wall clock that gets over a
// second ahead. It is safe for concurrent use, and must not be copied.
type Clock struct {
	start   time.Time // used only for its monotonic reading
	wall    func() time.Time
	base    atomic.Int64 // the time at start plus all jumps; it only increases
	checked atomic.Int64 // the time elapsed since start when the wall clock was last read
}

// New returns a clock that follows wall, which is time.Now outside tests.
func New(wall func() time.Time) *Clock {
	c := &Clock{wall: wall}
	c.base.Store(wall().UnixNano())
	c.start = time.Now()
	return c
}

// Now returns the time in Unix nanoseconds.
func (c *Clock) Now() int64 {
	elapsed := int64(time.Since(c.start))
	if elapsed-c.checked.Load() > checkEvery {
		elapsed = c.check()
	}
	return c.base.Load() + elapsed
}

// check is the slow path of Now. It jumps to the wall clock if that is too far ahead,
// and returns a fresh reading of the time elapsed since start.
func (c *Clock) check() (elapsed int64) {
	// In this order, a pause between the readings cannot look like a jump.
	wall := c.wall().UnixNano()
	elapsed = int64(time.Since(c.start))
	if base := c.base.Load(); wall-elapsed > base+jumpAbove {
		c.base.CompareAndSwap(base, wall-elapsed) // if this fails, another goroutine has made the jump
	}
	c.checked.Store(elapsed)
	return elapsed
}
