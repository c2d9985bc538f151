package window

import (
	"math"
	"sync/atomic"

	"github.com/sash/sash/ring"
)

// core is what a Keyed shares with its engine: time, timers and what waits to
// be delivered.
type core[K comparable, In, Out any] struct {
	spec     Spec
	options  Options
	keysHeld *atomic.Int64 // by all shards; counted only under a cap

	watermark Time
	due       Time        // no timer is before it
	timers    *ring.Wheel // one a key, by its id in the key table
	closing   bool        // every timer is due, and what fires is partial

	accepted   uint64
	results    outbox[Result[K, Out]]
	late       outbox[Event[K, In]]
	overCap    outbox[Event[K, In]]
	waiting    int // in the three outboxes
	delivering bool
}

// schedule sets or moves a key's timer.
func (c *core[K, In, Out]) schedule(id uint32, tick int64) {
	c.timers.Schedule(id, tick)
	c.due = min(c.due, c.spec.timeOf(tick))
}

// nextTimer unsets and returns the earliest timer that is due. If there is none
// it sets due.
func (c *core[K, In, Out]) nextTimer() (id uint32, tick int64, ok bool) {
	now := int64(math.MaxInt64)
	if !c.closing {
		now = c.spec.tickAt(c.watermark)
	}
	if id, tick, ok = c.timers.Expire(now); !ok {
		c.due = never
		if tick, ok := c.timers.Next(); ok {
			c.due = c.spec.timeOf(tick)
		}
	}
	return id, tick, ok
}

// takeKey reports whether there is room for a key beside held, and takes it.
func (c *core[K, In, Out]) takeKey(held int) bool {
	if c.options.MaxKeys == 0 {
		return held < MaxKeys
	}
	for {
		n := c.keysHeld.Load()
		if n >= int64(c.options.MaxKeys) {
			return false
		}
		if c.keysHeld.CompareAndSwap(n, n+1) {
			return true
		}
	}
}

// countKeys adds n to the keys held, whatever the cap.
func (c *core[K, In, Out]) countKeys(n int) {
	if c.options.MaxKeys != 0 {
		c.keysHeld.Add(int64(n))
	}
}
