package batch

import (
	"time"

	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/pause"
)

const (
	// Each look at the queue takes its cache lines from the senders. So a shard
	// idles between polls, for so many cycles, and longer behind a fast
	// sender, whose next run is then worth the trip.
	pollDelay  = 800
	burstDelay = 16_000
	burst      = 12 // events a round

	// Waking a parked shard costs a sender microseconds, so it polls first: for
	// longer while that pays, and hardly at all once it does not.
	minPatience, maxPatience = 8, 256

	// Timers stop while a machine sleeps, so a shard that waits for the clock
	// looks at it this often.
	longestSleep = time.Second
)

// rest returns when there may be work for another round.
func (s *shard[K, In, Out]) rest(events int) {
	if s.p.spins && events >= burst && events < maxParcelLen {
		kernel.Idle(burstDelay)
	}
	if s.p.spins && s.p.blocked.Load() == 0 { // a sender that was just given room may want this core
		for range max(s.patience, minPatience) {
			if s.hasWork() {
				s.patience = maxPatience
				return
			}
			kernel.Idle(pollDelay)
		}
		s.patience /= 4
	}
	s.park()
}

func (s *shard[K, In, Out]) hasWork() bool {
	if s.singles.Pushed() != s.singles.Released() || s.posted.Load() != s.taken || s.p.finishing.Load() {
		return true
	}
	due, ok := s.engine.Due()
	return ok && s.p.mark() >= due
}

// park sleeps until rouse or the clock. The shard says that it is parked and
// then looks for work; a sender adds work and then looks whether it is parked.
// So one of them always sees the other.
func (s *shard[K, In, Out]) park() {
	if pause.Enabled {
		pause.At("shard about to park")
	}
	s.parked.Store(true)
	defer s.parked.Store(false)
	due, waits := s.engine.Due()
	if len(s.owed) > 0 {
		due, waits = min(due, s.owedBy), true
	}
	if waits {
		s.p.wakeAt(due)
	}
	sleep, timed := s.p.untilClockMatters(due, waits)
	if s.hasWork() {
		return
	}
	if pause.Enabled {
		pause.At("shard found no work")
	}
	if !timed {
		<-s.wake
		return
	}
	s.timer.Reset(min(sleep, longestSleep))
	defer s.timer.Stop()
	select {
	case <-s.wake:
	case <-s.timer.C:
	}
}

func (s *shard[K, In, Out]) rouse() {
	if s.parked.Load() {
		s.unpark()
	}
}

func (s *shard[K, In, Out]) unpark() {
	if s.parked.CompareAndSwap(true, false) {
		if pause.Enabled {
			pause.At("sender about to wake")
		}
		signal(s.wake)
	}
}

func (p *Pipeline[K, In, Out]) rouseAll() {
	for _, s := range p.shards {
		s.rouse()
	}
}
