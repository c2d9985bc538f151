package batch

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/sash/sash/window"
)

// Feed is one of the sources named in [Options.Feeds]. Any goroutine may use it.
type Feed[K comparable, In, Out any] struct {
	p       *Pipeline[K, In, Out]
	name    string
	mark    atomic.Int64 // the watermark that its events alone would give
	active  atomic.Int64 // the clock at its last send
	waiters atomic.Int32
	_       cpu.CacheLinePad
}

func newFeed[K comparable, In, Out any](p *Pipeline[K, In, Out], name string) *Feed[K, In, Out] {
	f := &Feed[K, In, Out]{p: p, name: name}
	f.mark.Store(int64(dawn))
	f.active.Store(p.started.Load())
	return f
}

// Feed returns the feed of that name.
func (p *Pipeline[K, In, Out]) Feed(name string) (*Feed[K, In, Out], error) {
	i := slices.IndexFunc(p.feeds, func(f *Feed[K, In, Out]) bool { return f.name == name })
	if i < 0 {
		return nil, fmt.Errorf("batch: feed %q is not among Options.Feeds %q", name, p.options.Feeds)
	}
	return p.feeds[i], nil
}

// SendAt is [Pipeline.SendAt] for this feed.
func (f *Feed[K, In, Out]) SendAt(ctx context.Context, key K, t window.Time, value In) error {
	return f.p.sendAt(ctx, true, f, key, t, value)
}

// TrySendAt is [Pipeline.TrySendAt] for this feed.
func (f *Feed[K, In, Out]) TrySendAt(key K, t window.Time, value In) error {
	return f.p.sendAt(context.Background(), false, f, key, t, value)
}

// SendBatchAt is [Pipeline.SendBatchAt] for this feed.
func (f *Feed[K, In, Out]) SendBatchAt(ctx context.Context, keys []K, times []window.Time, values []In) (int, error) {
	return f.p.sendBatch(ctx, true, f, keys, times, values)
}

// waiting counts a sender of f in or out of waiting for room. A feed that is
// held up by the pipeline is not idle.
func (f *Feed[K, In, Out]) waiting(delta int32) {
	if f != nil {
		f.touch()
		f.waiters.Add(delta)
	}
}

func (f *Feed[K, In, Out]) touch() (now window.Time) {
	if f.p.options.FeedIdleTimeout > 0 {
		now = f.p.now()
		if raise(&f.active, now); f.p.allIdle.Load() && f.p.allIdle.Swap(false) {
			f.p.rouseAll()
		}
	}
	return now
}

// begin starts a send. It returns the feed's watermark, and the slowest other's.
func (f *Feed[K, In, Out]) begin() (own, others window.Time) {
	others, _ = f.p.slowestFeed(f.touch(), f)
	return window.Time(f.mark.Load()), others
}

// slowestFeed returns the least watermark of the feeds that are not idle, but
// for one, and when the first of them will be. Both are never if there is none.
func (p *Pipeline[K, In, Out]) slowestFeed(now window.Time, except *Feed[K, In, Out]) (mark, nextIdle window.Time) {
	mark, nextIdle = never, never
	for _, f := range p.feeds {
		idle := never
		if timeout := p.options.FeedIdleTimeout; timeout > 0 && f.waiters.Load() > 0 {
			idle = now.Add(timeout)
		} else if timeout > 0 {
			idle = window.Time(f.active.Load()).Add(timeout)
		}
		if f != except && idle > now {
			mark, nextIdle = min(mark, window.Time(f.mark.Load())), min(nextIdle, idle)
		}
	}
	return mark, nextIdle
}

// followFeeds raises the watermark to the slowest feed's, or to the newest
// one's if all are idle. It returns when the next feed turns idle.
func (p *Pipeline[K, In, Out]) followFeeds(now window.Time) (nextIdle window.Time) {
	mark, nextIdle := p.slowestFeed(now, nil)
	if mark == never {
		mark = dawn
		for _, f := range p.feeds {
			mark = max(mark, window.Time(f.mark.Load()))
		}
	}
	p.raiseMark(mark)
	return nextIdle
}

// untilFeedIdles returns how long a parked shard may sleep before the next feed
// turns idle, or false if all are.
func (p *Pipeline[K, In, Out]) untilFeedIdles() (time.Duration, bool) {
	now := p.now()
	next := p.followFeeds(now)
	if next == never {
		p.allIdle.Store(true)
		next = p.followFeeds(now) // a feed may have sent too early to see the flag
	}
	return next.Sub(now), next != never
}
