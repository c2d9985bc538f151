package batch

import (
	"errors"
	"sync/atomic"

	"github.com/sash/sash/internal/pause"
	"github.com/sash/sash/internal/progress"
	"github.com/sash/sash/window"
)

// sharedWatermark is the one watermark for all shards, in event time and manual
// time. In processing time the clock stands in for it.
//
// A sender raises it only after its events are with their shards. So a shard that
// reads it, and then takes in all that was accepted, misses no event that came before.
type sharedWatermark struct {
	value atomicTime // never falls
	// alarm is the earliest watermark for which a parked shard has asked to be woken.
	// Whoever raises value that far resets the alarm and wakes all shards, which ask
	// again when they next park.
	alarm atomicTime
	// allFeedsIdle asks the next feed that sends to wake the shards, since one is
	// parked with no timer for when that feed turns idle again.
	allFeedsIdle atomic.Bool
}

func (w *sharedWatermark) init() {
	w.value.store(minTime)
	w.alarm.store(maxTime)
}

// advance is [Pipeline.Advance].
func (c *core) advance(t window.Time) error {
	if c.options.Time.mode == processingTime {
		return errors.New("batch: Options.Time is processing time, which only the clock advances")
	}
	if err := c.refusal(); err != nil {
		return err
	}
	c.raiseWatermark(t)
	return nil
}

// currentWatermark returns how far a shard may advance, once it has taken in all
// that is accepted by now.
func (c *core) currentWatermark() window.Time {
	if c.followsClock {
		return c.now()
	}
	if c.options.FeedIdleTimeout > 0 {
		c.followFeeds(c.now()) // the slowest feed may have turned idle
	}
	return c.watermark.value.load()
}

// raiseWatermark moves the watermark up to t, and wakes the shards if one of them
// has asked for that.
func (c *core) raiseWatermark(t window.Time) {
	if pause.Enabled {
		pause.At("watermark about to rise")
	}
	w := &c.watermark
	raised := w.value.raise(t)
	if raised && t >= w.alarm.load() {
		w.alarm.store(maxTime)
		c.wakeAll()
	}
}

// beginProgress starts moved at the watermark that a send's first event meets. The
// sender works out there what its events do to the watermark, and nobody else sees
// that until publishProgress. The feed may be nil.
func (c *core) beginProgress(moved *progress.Progress, feed *feedState) {
	moved.Begin(&c.options.Time.policy, c.clock, int64(c.created), int64(c.watermark.value.load()))
	if feed != nil {
		own, others := feed.beginSend()
		moved.Own, moved.Others = int64(own), int64(others)
		moved.Watermark = max(moved.Watermark, min(moved.Own, moved.Others))
	}
}

// publishProgress raises the watermark for events that are now with their shards.
func (c *core) publishProgress(moved *progress.Progress, feed *feedState) {
	if moved.Future > 0 {
		c.future.Add(moved.Future)
	}
	if feed == nil {
		c.raiseWatermark(window.Time(moved.Watermark))
		return
	}
	if feed.watermark.raise(window.Time(moved.Own)) {
		c.followFeeds(feed.lastActive.load()) // recent enough, and saves reading the clock again
	}
}
