// Package clock gives processing time: Unix nanoseconds that start from the
// wall clock and run on the monotonic one.
package clock

import (
	"sync/atomic"
	"time"
)

const (
	// The monotonic clock stops while a machine sleeps. A wall clock this far
	// ahead is taken to mean that it has.
	jumpAbove = int64(time.Second)
	// Reading the wall clock too would double the cost of Now, so it is read
	// this often.
	checkEvery = int64(time.Millisecond)
)

// Clock never goes back, and jumps forward to a wall clock that gets over a
// second ahead. Any goroutine may read it.
type Clock struct {
	start   time.Time
	wall    func() time.Time
	base    atomic.Int64 // the time at start, jumps included
	checked atomic.Int64 // when, since start, the wall clock was last read
}

// New returns a clock that follows wall, which is time.Now outside tests.
func New(wall func() time.Time) *Clock {
	c := &Clock{wall: wall}
	c.base.Store(wall().UnixNano())
	c.start = time.Now()
	return c
}

// Now returns the time.
func (c *Clock) Now() int64 {
	elapsed := int64(time.Since(c.start))
	if elapsed-c.checked.Load() > checkEvery {
		elapsed = c.check()
	}
	return c.base.Load() + elapsed
}

func (c *Clock) check() (elapsed int64) {
	// In this order, a pause between the readings cannot look like a jump.
	wall := c.wall().UnixNano()
	elapsed = int64(time.Since(c.start))
	if base := c.base.Load(); wall-elapsed > base+jumpAbove {
		c.base.CompareAndSwap(base, wall-elapsed)
	}
	c.checked.Store(elapsed)
	return elapsed
}
