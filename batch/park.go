package batch

import (
	"time"

	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/pause"
	"github.com/sash/sash/window"
)

const (
	// Each look at the queue takes its cache lines from the senders, so a shard idles
	// for pollDelay cycles between looks.
	pollDelay = 800
	// A round of at least burstEvents means a fast sender. The shard then idles for
	// burstDelay cycles, to let enough events gather for the next round.
	burstEvents = 12
	burstDelay  = 16_000

	// Waking a parked shard costs a sender microseconds, so a shard polls before it
	// parks: up to maxPolls times while that finds work, and less and less if not.
	minPolls, maxPolls = 8, 256

	// Timers stop while a machine sleeps, so a shard that waits for the clock
	// looks at it this often.
	longestSleep = time.Second
)

// waitForWork returns when there may be work for another round. It is given the
// number of events in the last one.
func (s *shard) waitForWork(events int) {
	if s.core.multicore {
		if events >= burstEvents && events < maxBatchLen {
			kernel.Idle(burstDelay)
		}
		// A sender that was just given room may need this processor.
		if s.core.blockedSenders.Load() == 0 && s.poll() {
			return
		}
	}
	s.park()
}

// poll looks for work for a short while, and reports whether it found any.
func (s *shard) poll() bool {
	for range max(s.pollLimit, minPolls) {
		if s.hasWork() {
			s.pollLimit = maxPolls
			return true
		}
		kernel.Idle(pollDelay)
	}
	s.pollLimit /= 4
	return false
}

// hasWork reports whether a round would do anything. It does not read the clock.
func (s *shard) hasWork() bool {
	hasEvents := s.queue.pushed() != s.queue.taken()
	if hasEvents || s.mailbox.posted.Load() != s.received || s.core.life.finishing.Load() {
		return true
	}
	due, hasDue := s.due()
	return hasDue && s.core.watermark.value.load() >= due
}

// due returns the watermark at which the engine next has work: a window to fire, or
// memory to give back.
func (s *shard) due() (window.Time, bool) {
	due, ok := s.engine.NextWork()
	return window.Time(due), ok
}

// park sleeps until [shard.wake] is called, or the clock makes something due. It
// may return early.
//
// The shard says that it is parked and then looks for work; a sender adds work and
// then looks whether the shard is parked. So one of them always sees the other.
func (s *shard) park() {
	if pause.Enabled {
		pause.At("shard about to park")
	}
	s.parked.Store(true)
	defer s.parked.Store(false)

	sleep, needsTimer := s.requestWakeup()
	if s.hasWork() {
		return
	}
	if pause.Enabled {
		pause.At("shard found no work")
	}
	if !needsTimer {
		<-s.wakeup
		return
	}
	s.timer.Reset(min(sleep, longestSleep))
	defer s.timer.Stop()
	select {
	case <-s.wakeup:
	case <-s.timer.C:
	}
}

// requestWakeup asks to be woken when the watermark reaches the shard's next window
// or combiner. If the clock alone could take it there, no sender may come to do the
// waking, so it also returns how long the shard may sleep.
func (s *shard) requestWakeup() (sleep time.Duration, needsTimer bool) {
	due, hasDue := s.due()
	if len(s.collector.pending) > 0 {
		due, hasDue = min(due, s.collector.deadline), true
	}
	if !hasDue {
		return 0, false
	}
	c := s.core
	c.watermark.alarm.lower(due)
	switch {
	case c.options.Time.mode == processingTime:
		return due.Sub(c.now()), true
	case c.options.FeedIdleTimeout > 0:
		return c.untilFeedIdles()
	}
	return 0, false
}

// wake makes the shard look for work, which the caller has added before. It is
// small enough to inline, and costs one load while the shard is awake.
func (s *shard) wake() {
	if s.parked.Load() {
		s.wakeSlow()
	}
}

// wakeSlow lets only the first of several senders pay for the channel operation.
func (s *shard) wakeSlow() {
	if s.parked.CompareAndSwap(true, false) {
		if pause.Enabled {
			pause.At("sender about to wake")
		}
		signal(s.wakeup)
	}
}

func (c *core) wakeAll() {
	for _, s := range c.shards {
		s.wake()
	}
}
