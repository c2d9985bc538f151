package batch

import (
	"runtime"

	"github.com/sash/sash/internal/pause"
)

// stagedLen is how many single events go to the engine at once.
const stagedLen = 256

// takeParcel adds the single events that come before a parcel, and then the parcel.
func (s *shard[K, In, Out]) takeParcel(c *parcel[K, In, Out]) {
	s.takeSingles(c.after)
	if s.advance(c.at); c.errand != nil {
		c.errand(s)
		return
	}
	s.add(c)
	// Parcels go back half a pool at a time, since each return may wake a sender.
	if s.spent = append(s.spent, c); len(s.spent) == cap(s.spent) {
		s.refillPool()
	}
}

// add gives a parcel's events to the engine, and empties it.
func (s *shard[K, In, Out]) add(c *parcel[K, In, Out]) {
	if n := len(c.marks); n > 0 {
		s.collectBy(c.marks[n-1])
	}
	// A mark behind the shard's time is raised to it, which was read while that
	// send was under way.
	raiseAll(c.marks, s.engine.Watermark())
	times := c.times
	if s.p.stamps {
		if times = c.marks; len(times) == 0 {
			times = append(times, s.engine.Watermark())
		}
	}
	if !s.p.halted() {
		mustSucceed(s.engine.AddMarked(c.keys, times, c.marks, c.values))
	}
	c.empty()
	s.deliver()
}

func (s *shard[K, In, Out]) refillPool() {
	for _, c := range s.spent {
		s.pool <- c
	}
	s.spent = s.spent[:0]
}

// takeSingles adds the queue's events up to the given position.
func (s *shard[K, In, Out]) takeSingles(end uint64) {
	for at := s.singles.Released(); at < end && !s.p.halted(); at = s.singles.Released() {
		run := s.singles.Peek(int(min(end-at, stagedLen)))
		if len(run) == 0 { // a sender has claimed the slot, and is about to fill it
			runtime.Gosched()
			continue
		}
		s.stage(run)
		s.singles.Release(len(run))
		if pause.Enabled {
			pause.At("shard made room")
		}
		s.offerRoom()
		s.add(&s.staged)
	}
}

// stage turns single events into columns.
func (s *shard[K, In, Out]) stage(run []single[K, In]) {
	keys, values := s.staged.keys[:len(run)], s.staged.values[:len(run)]
	for i := range run {
		keys[i], values[i] = run[i].key, run[i].value
	}
	if s.staged.keys, s.staged.values = keys, values; !s.p.timed {
		return
	}
	times, marks, mark := s.staged.times[:len(run)], s.staged.marks[:len(run)], dawn
	for i := range run {
		mark = max(mark, run[i].mark)
		times[i], marks[i] = run[i].time, mark
	}
	s.staged.times, s.staged.marks = times, marks
}

func (s *shard[K, In, Out]) offerRoom() {
	if s.waiters.Load() > 0 {
		signal(s.room)
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
