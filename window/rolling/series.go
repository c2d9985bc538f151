package rolling

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/clock"
	"github.com/sash/sash/internal/pause"
	"github.com/sash/sash/window"
)

// series is a ring of buckets, of which the newest is fed through stripes.
//
//  1. A record loads its stripe's word, then sees its time in the open bucket, then
//     swaps the word. If any step fails, it goes through the mutex instead.
//  2. A turnover shuts the gate, drains and renumbers every stripe, and then opens
//     the gate on the new bucket. So a swap that succeeds is of the right bucket.
//  3. A bucket's first record goes through the mutex, so a bucket in use has data.
type series[In, Acc, Out any] struct {
	gate atomic.Int64 // the start of the newest bucket, or never while shut
	grid
	clock   *clock.Clock
	kind    kind[In, Acc, Out]
	stripes stripes[In, Acc]
	tenancy
	evicted atomic.Bool // set under the mutex, with the gate shut for good

	mu      sync.Mutex
	buckets []bucket[Acc]
	newest  *bucket[Acc] // nil until the first record
	moved   stamp        // the record that started it, or the clock when there was none
	origin  *origin
	value   [1]In
	total   Acc
}

type bucket[Acc any] struct {
	start int64 // never, if it is not in use
	acc   Acc
}

// A kind is an aggregator whose order does not matter, and its use of stripes.
type kind[In, Acc, Out any] interface {
	aggregate.Mergeable[In, Acc, Out]
	// drain moves a stripe's records to acc, and renumbers it by turns.
	drain(acc *Acc, from *stripe[In, Acc], turns uint64)
}

// setting is what a statistic is made from. A Map's keys share one.
type setting struct {
	spec   window.Spec
	clock  *clock.Clock
	origin *origin
	idle   time.Duration
}

func newSetting(spec window.Spec) *setting {
	c := clock.New(time.Now)
	return &setting{spec: spec, clock: c, origin: newOrigin(c.Now())}
}

func (s *series[In, Acc, Out]) init(in *setting, k kind[In, Acc, Out]) (err error) {
	if s.grid, err = newGrid(in.spec); err != nil {
		return err
	}
	s.clock, s.kind, s.buckets = in.clock, k, make([]bucket[Acc], s.count)
	s.gate.Store(never)
	s.empty(in.origin)
	return nil
}

// admits reports whether t is in the newest bucket, with the gate open.
func (s *series[In, Acc, Out]) admits(t int64) bool {
	start := s.gate.Load()
	return uint64(t-start) < uint64(s.width) && start != never
}

// addLocked is the slow path of a record.
func (s *series[In, Acc, Out]) addLocked(at stamp, v In) error {
	if err := window.Time(at.time).Validate(); err != nil && at.byCaller {
		return err
	}
	if pause.Enabled {
		pause.At("rolling stamped")
	}
	s = s.lock(true)
	turned, err := s.add(at, v)
	s.mu.Unlock()
	if turned && s.home != nil {
		s.home.advance(at)
	}
	return err
}

func (s *series[In, Acc, Out]) add(at stamp, v In) (turned bool, err error) {
	start, place := s.locate(at.time)
	b := &s.buckets[place]
	switch turned = s.newest == nil || start > s.newest.start; {
	case turned && at.byCaller && start > s.clock.Now()+s.tolerance():
		return false, ErrFuture
	case turned:
		s.shut()
		s.newest, s.moved = b, at
	case start >= s.oldest(s.newest.start):
	case at.byCaller:
		return false, ErrExpired
	default: // it was held up after it read the clock, and is happening now
		b, start, at.time = s.newest, s.newest.start, s.newest.start
	}
	if b.start != start {
		b.start = start
		s.kind.Init(&b.acc)
	}
	if s.origin.note(at.time, s.clock.Now); turned {
		s.open()
	} else if b == s.newest { // a full stripe may be what sent it here
		s.drain(0)
	}
	s.value[0] = v
	s.kind.Add(&b.acc, s.value[:])
	return turned, nil
}

func (s *series[In, Acc, Out]) shut() {
	s.gate.Store(never)
	if pause.Enabled {
		pause.At("rolling shut")
	}
	s.drain(1)
	if pause.Enabled {
		pause.At("rolling drained")
	}
}

// open leaves the gate shut on a bucket at an end of time, whose records need checking.
func (s *series[In, Acc, Out]) open() {
	if start := s.newest.start; start >= int64(window.MinTime) && start+s.width <= int64(window.MaxTime) {
		s.gate.Store(start)
	}
}

func (s *series[In, Acc, Out]) drain(turns uint64) {
	if s.newest != nil {
		for from := range s.stripes.all {
			s.kind.drain(&s.newest.acc, from, turns)
		}
	}
}

func (s *series[In, Acc, Out]) reset() {
	if s = s.lock(false); s != nil {
		defer s.mu.Unlock()
		s.shut()
		s.empty(newOrigin(s.clock.Now()))
	}
}

func (s *series[In, Acc, Out]) empty(since *origin) {
	for i := range s.buckets {
		s.buckets[i].start = never
	}
	s.newest, s.moved, s.origin = nil, stamp{time: s.clock.Now()}, since
}

// lock locks and returns s or, if a Map has evicted it, what now stands for its
// key. It returns nil if nothing does and create is false.
func (s *series[In, Acc, Out]) lock(create bool) *series[In, Acc, Out] {
	for {
		if !s.evicted.Load() {
			if s.mu.Lock(); !s.evicted.Load() {
				return s
			}
			s.mu.Unlock()
		}
		if s, _ = s.home.successor(create).(*series[In, Acc, Out]); s == nil {
			return nil
		}
	}
}

func (s *series[In, Acc, Out]) evict(when times) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if start, _ := s.locate(s.moved.time); when.of(s.moved) < start+s.count*s.width {
		return false
	}
	s.shut()
	s.evicted.Store(true)
	return true
}
