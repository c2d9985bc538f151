package rolling

import (
	"sync"
	"sync/atomic"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/clock"
	"github.com/sash/sash/internal/pause"
	"github.com/sash/sash/window"
)

// A series is the state of a statistic over a duration: a ring of buckets.
//
// The buckets belong to the holder of the mutex. So that most records need not take
// it, the newest bucket is open: its records go to stripes, which the holder of the
// mutex drains into it. A turnover replaces the newest bucket with a later one.
//
//  1. A record loads its stripe's word, then checks that its time is in the open
//     bucket, and then compares and swaps the word. If it cannot, it takes the mutex.
//  2. A turnover closes the bucket, then drains every stripe and changes its
//     generation, and only then opens the next bucket. So a compare-and-swap that
//     succeeds puts its record in the bucket that was checked.
//  3. A bucket's first record takes the mutex, so a bucket that is in use has data.
//
// The fast path of a record is recordPacked or recordTryLock, according to agg.
type series[In, Acc, Out any] struct {
	openStart atomic.Int64 // the start of the open bucket, or minTime if none is open; stored under mu
	grid      grid
	clock     *clock.Clock
	agg       stripeAggregator[In, Acc, Out]
	stripes   stripeSet[In, Acc]
	entry     anyEntry    // nil outside a Map
	evicted   atomic.Bool // set under mu; no bucket is opened afterwards

	mu           sync.Mutex // guards the fields below
	buckets      []bucket[Acc]
	newest       *bucket[Acc] // nil until the first record
	lastTurnover timestamp    // of the record that started newest, or else of creation or reset
	origin       *origin
	scratch      [1]In // the argument of Add; a slice of a local would escape to the heap
	total        Acc   // where a read merges the buckets, so that it allocates nothing
}

// A bucket is the records of one interval of the grid. A bucket that has left the
// window stays in the ring until it is overwritten, and is recognized by its start.
type bucket[Acc any] struct {
	start int64 // minTime if the bucket is not in use
	acc   Acc
}

// A stripeAggregator is an aggregator that also knows how its records are kept in
// stripes. Stripes lose the order of records, so its result must not depend on that.
type stripeAggregator[In, Acc, Out any] interface {
	aggregate.Mergeable[In, Acc, Out]
	// drain moves a stripe's records to acc, and adds step to its generation. The
	// caller holds the series' mutex.
	drain(acc *Acc, from *stripe[In, Acc], step generationStep)
}

func (s *series[In, Acc, Out]) init(cfg *config, agg stripeAggregator[In, Acc, Out]) error {
	g, err := newGrid(cfg.spec)
	if err != nil {
		return err
	}
	s.grid = g
	s.clock = cfg.clock
	s.agg = agg
	s.buckets = make([]bucket[Acc], g.count)
	s.openStart.Store(minTime)
	s.clearBuckets(cfg.origin)
	return nil
}

// inOpenBucket reports whether a bucket is open and holds t.
func (s *series[In, Acc, Out]) inOpenBucket(t int64) bool {
	start := s.openStart.Load()
	// The unsigned comparison checks both ends of the bucket at once.
	return uint64(t-start) < uint64(s.grid.width) && start != minTime
}

// recordSlow is the slow path of a record, which takes the mutex.
func (s *series[In, Acc, Out]) recordSlow(at timestamp, v In) error {
	if err := window.Time(at.time).Validate(); err != nil && at.byCaller {
		return err
	}
	if pause.Enabled {
		pause.At("rolling about to take the mutex")
	}
	s = s.lockCurrent(true)
	turnedOver, err := s.recordLocked(at, v)
	s.mu.Unlock()
	if turnedOver && s.entry != nil {
		s.entry.timeAdvanced(at)
	}
	return err
}

// recordLocked adds v straight to the bucket of its time, and reports whether that
// took a turnover. The caller holds the mutex.
func (s *series[In, Acc, Out]) recordLocked(at timestamp, v In) (turnedOver bool, err error) {
	start, index := s.grid.locate(at.time)
	b := &s.buckets[index]
	turnedOver = s.newest == nil || start > s.newest.start
	if turnedOver {
		if at.byCaller && start > s.clock.Now()+s.grid.tolerance() {
			return false, ErrFuture
		}
		s.closeBucket()
		s.newest = b
		s.lastTurnover = at
	} else if start < s.grid.windowStart(s.newest.start) {
		if at.byCaller {
			return false, ErrExpired
		}
		// The goroutine was held up for a whole window after it read the clock. Its
		// call is still in progress, so the record counts in the newest bucket.
		b = s.newest
		start = b.start
		at.time = b.start
	}

	if b.start != start { // the bucket is unused, or has left the window
		b.start = start
		s.agg.Init(&b.acc)
	}
	s.origin.observe(at.time, s.clock.Now)
	if turnedOver {
		s.openBucket()
	} else if b == s.newest {
		s.drainStripes(sameGeneration) // a full stripe may be what sent the record here
	}
	s.scratch[0] = v
	s.agg.Add(&b.acc, s.scratch[:])
	return turnedOver, nil
}

// closeBucket takes the newest bucket's records back from the stripes, and sends all
// further records to the slow path. The caller holds the mutex.
func (s *series[In, Acc, Out]) closeBucket() {
	s.openStart.Store(minTime)
	if pause.Enabled {
		pause.At("rolling closed the bucket")
	}
	s.drainStripes(nextGeneration)
	if pause.Enabled {
		pause.At("rolling drained")
	}
}

// openBucket lets records of the newest bucket use the stripes. A bucket that reaches
// outside the valid times stays closed, because only the slow path validates a time.
// The caller holds the mutex.
func (s *series[In, Acc, Out]) openBucket() {
	start := s.newest.start
	if start >= int64(window.MinTime) && start+s.grid.width <= int64(window.MaxTime) {
		s.openStart.Store(start)
	}
}

// drainStripes moves the stripes' records to the newest bucket. The caller holds the mutex.
func (s *series[In, Acc, Out]) drainStripes(step generationStep) {
	if s.newest != nil {
		for from := range s.stripes.all {
			s.agg.drain(&s.newest.acc, from, step)
		}
	}
}

// clearBuckets marks every bucket as unused, and starts again from the given origin.
// No bucket may be open.
func (s *series[In, Acc, Out]) clearBuckets(since *origin) {
	for i := range s.buckets {
		s.buckets[i].start = minTime
	}
	s.newest = nil
	s.lastTurnover = timestamp{time: s.clock.Now()}
	s.origin = since
}

// lockCurrent locks and returns s or, if a Map has evicted s, the current series of
// its key. If the key is absent, it adds the key if create is true, and otherwise
// returns nil with nothing locked.
func (s *series[In, Acc, Out]) lockCurrent(create bool) *series[In, Acc, Out] {
	for {
		if !s.evicted.Load() {
			s.mu.Lock()
			if !s.evicted.Load() {
				return s
			}
			s.mu.Unlock()
		}
		s, _ = s.entry.current(create).(*series[In, Acc, Out])
		if s == nil {
			return nil
		}
	}
}

func (s *series[In, Acc, Out]) attach(e anyEntry) { s.entry = e }

// evictIfIdle takes the series to be idle once its newest bucket has left the window.
func (s *series[In, Acc, Out]) evictIfIdle(now present) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	start, _ := s.grid.locate(s.lastTurnover.time)
	idleFrom := start + s.grid.count*s.grid.width
	if now.bySourceOf(s.lastTurnover) < idleFrom {
		return false
	}
	s.closeBucket()
	s.evicted.Store(true)
	return true
}

func (s *series[In, Acc, Out]) reset() {
	s = s.lockCurrent(false)
	if s == nil {
		return
	}
	defer s.mu.Unlock()
	s.closeBucket()
	s.clearBuckets(newOrigin(s.clock.Now()))
}
