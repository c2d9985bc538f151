package batch

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/sash/sash/internal/pause"
	"github.com/sash/sash/internal/progress"
	"github.com/sash/sash/window"
)

// watermark is the one for all shards, in event time and manual time. A sender
// raises it only after its events are in their queues, so a shard that reads it
// and then empties its queue misses none that came before.
type watermark struct {
	value atomic.Int64
	alarm atomic.Int64 // no parked shard has a window due before this
	// allIdle asks the next feed that sends to rouse the shards, since one is
	// parked with no timer for when that feed turns idle again.
	allIdle atomic.Bool
}

func (p *Pipeline[K, In, Out]) initWatermark() {
	p.value.Store(int64(dawn))
	p.alarm.Store(int64(never))
	for _, name := range p.options.Feeds {
		p.feeds = append(p.feeds, newFeed(p, name))
	}
}

// Advance moves the watermark to t, unless it is there already, after all that
// has been accepted. It does not wait for the results: Flush does. Processing
// time refuses it.
func (p *Pipeline[K, In, Out]) Advance(t window.Time) error {
	if p.options.Time.mode == processing {
		return errors.New("batch: Options.Time is processing time, which only the clock advances")
	}
	if err := p.refusal(); err != nil {
		return err
	}
	p.raiseMark(t)
	return nil
}

func (p *Pipeline[K, In, Out]) mark() window.Time { return window.Time(p.value.Load()) }

// time returns how far a shard may move its windows, once it has taken in all
// that is accepted by now.
func (p *Pipeline[K, In, Out]) time() window.Time {
	if p.stamps {
		return p.now()
	}
	if p.options.FeedIdleTimeout > 0 {
		p.followFeeds(p.now())
	}
	return p.mark()
}

// untilClockMatters returns how long a shard may sleep, or false for ever.
func (p *Pipeline[K, In, Out]) untilClockMatters(due window.Time, waits bool) (time.Duration, bool) {
	if waits && p.options.Time.mode == processing {
		return due.Sub(p.now()), true
	}
	if waits && p.options.FeedIdleTimeout > 0 {
		return p.untilFeedIdles()
	}
	return 0, false
}

func (p *Pipeline[K, In, Out]) raiseMark(t window.Time) {
	if pause.Enabled {
		pause.At("watermark about to rise")
	}
	if raise(&p.value, t) && int64(t) >= p.alarm.Load() {
		p.alarm.Store(int64(never))
		p.rouseAll()
	}
}

// wakeAt asks for the parked shards to be roused when the watermark reaches due.
func (w *watermark) wakeAt(due window.Time) {
	for old := w.alarm.Load(); int64(due) < old && !w.alarm.CompareAndSwap(old, int64(due)); {
		old = w.alarm.Load()
	}
}

func raise(v *atomic.Int64, t window.Time) (raised bool) {
	for old := v.Load(); int64(t) > old; old = v.Load() {
		if v.CompareAndSwap(old, int64(t)) {
			return true
		}
	}
	return false
}

func (p *Pipeline[K, In, Out]) beginProgress(g *progress.Progress, feed *Feed[K, In, Out]) {
	if g.Begin(&p.options.Time.policy, p.clock, p.created, p.mark()); feed != nil {
		g.Own, g.Others = feed.begin()
		g.Mark = max(g.Mark, min(g.Own, g.Others))
	}
}

// publish makes known the progress of events that are in their queues.
func (p *Pipeline[K, In, Out]) publish(g *progress.Progress, feed *Feed[K, In, Out]) {
	if g.Future > 0 {
		p.future.Add(g.Future)
	}
	if feed == nil {
		p.raiseMark(g.Mark)
	} else if raise(&feed.mark, g.Own) {
		p.followFeeds(window.Time(feed.active.Load()))
	}
}
