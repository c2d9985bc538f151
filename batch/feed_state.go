package batch

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/sash/sash/window"
)

// feedState is how far a [Feed] has got, and when it last sent. Any goroutine may
// use it.
type feedState struct {
	core       *core
	name       string
	watermark  atomicTime   // the one that the feed's events alone would give
	lastActive atomicTime   // the clock at its last send; kept up only under a FeedIdleTimeout
	waiters    atomic.Int32 // its senders that wait for room
	_          cpu.CacheLinePad
}

func newFeedState(c *core, name string) *feedState {
	f := &feedState{core: c, name: name}
	f.watermark.store(minTime)
	f.lastActive.store(c.created)
	return f
}

// feedIndex returns the index in c.feeds of the feed of that name.
func (c *core) feedIndex(name string) (int, error) {
	i := slices.Index(c.options.Feeds, name)
	if i < 0 {
		return 0, fmt.Errorf("batch: feed %q is not among Options.Feeds %q", name, c.options.Feeds)
	}
	return i, nil
}

// beginSend notes that the feed is active. It returns the feed's watermark, and
// that of the slowest other feed that is not idle.
func (f *feedState) beginSend() (own, others window.Time) {
	now := f.noteActive()
	others, _ = f.core.slowestFeed(now, f)
	return f.watermark.load(), others
}

// addWaiters counts a sender of the feed in or out of waiting for room.
func (f *feedState) addWaiters(delta int32) {
	f.noteActive() // first, so that the feed is not idle for an instant after a long wait
	f.waiters.Add(delta)
}

// noteActive restarts the feed's idle timeout, and returns the clock. If feeds
// never turn idle, it reads no clock and returns zero.
func (f *feedState) noteActive() window.Time {
	c := f.core
	if c.options.FeedIdleTimeout == 0 {
		return 0
	}
	now := c.now()
	f.lastActive.raise(now)
	// The load spares the usual send a write to a shared cache line.
	if c.watermark.allFeedsIdle.Load() && c.watermark.allFeedsIdle.Swap(false) {
		c.wakeAll()
	}
	return now
}

// idleAt returns when the feed turns idle if it sends no more, or maxTime if the
// timeout is zero. A feed that the pipeline holds up counts as active.
func (f *feedState) idleAt(now window.Time, timeout time.Duration) window.Time {
	if timeout == 0 {
		return maxTime
	}
	if f.waiters.Load() > 0 {
		return now.Add(timeout)
	}
	return f.lastActive.load().Add(timeout)
}

// slowestFeed returns the least watermark of the feeds that are not idle, and when
// the first of them turns idle. It leaves out except, which may be nil. Both results
// are maxTime if there is no such feed.
func (c *core) slowestFeed(now window.Time, except *feedState) (watermark, nextIdle window.Time) {
	watermark, nextIdle = maxTime, maxTime
	for _, f := range c.feeds {
		idleAt := f.idleAt(now, c.options.FeedIdleTimeout)
		if f != except && idleAt > now {
			watermark = min(watermark, f.watermark.load())
			nextIdle = min(nextIdle, idleAt)
		}
	}
	return watermark, nextIdle
}

// followFeeds raises the watermark to the slowest feed's, or to the newest one's if
// all are idle. It returns when the next feed turns idle, or maxTime.
func (c *core) followFeeds(now window.Time) (nextIdle window.Time) {
	watermark, nextIdle := c.slowestFeed(now, nil)
	if watermark == maxTime {
		watermark = minTime
		for _, f := range c.feeds {
			watermark = max(watermark, f.watermark.load())
		}
	}
	c.raiseWatermark(watermark)
	return nextIdle
}

// untilFeedIdles returns how long a parked shard may sleep before the next feed
// turns idle, or false if all are idle. The next feed to send then wakes the shard.
func (c *core) untilFeedIdles() (time.Duration, bool) {
	now := c.now()
	nextIdle := c.followFeeds(now)
	if nextIdle == maxTime {
		c.watermark.allFeedsIdle.Store(true)
		nextIdle = c.followFeeds(now) // a feed may have sent too early to see the flag
	}
	return nextIdle.Sub(now), nextIdle != maxTime
}
