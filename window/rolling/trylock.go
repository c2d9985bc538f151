package rolling

import (
	"runtime"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/pause"
)

// A lockWord is the word of a stripe whose accumulator is too large to be packed,
// as in a Stats or a Histogram:
//
//	 63    14      13         12     11         0
//	+--------+------------+--------+------------+
//	| unused | hasRecords | locked | generation |
//	+--------+------------+--------+------------+
//
// The goroutine whose compare-and-swap sets the locked bit owns the stripe. Nobody
// else changes the word until that goroutine hands the stripe back with a store.
type lockWord uint64

const (
	locked     lockWord = 1 << generationBits
	hasRecords lockWord = locked << 1 // without it, the accumulator is stale and needs Init
)

// recordTryLock adds v to s, which was initialized with a tryLockAggregator. It
// never waits for a stripe that is locked, but tries the next.
func recordTryLock[In, Acc, Out any](s *series[In, Acc, Out], at timestamp, v In) error {
	if !at.byCaller {
		at.time = s.clock.Now()
	}
	for probe := range maxProbes {
		stripe := s.stripes.pick(probe)
		word := lockWord(stripe.word.Load()) // this must come before inOpenBucket
		if !s.inOpenBucket(at.time) {
			break
		}
		if pause.Enabled {
			pause.At("rolling found the bucket open")
		}
		if word&locked != 0 || !stripe.word.CompareAndSwap(uint64(word), uint64(word|locked)) {
			s.stripes.collided()
			continue
		}

		// This goroutine now owns the stripe.
		if pause.Enabled {
			pause.At("rolling locked a stripe")
		}
		if word&hasRecords == 0 {
			s.agg.Init(&stripe.acc)
		}
		stripe.scratch[0] = v
		s.agg.Add(&stripe.acc, stripe.scratch[:])
		stripe.word.Store(uint64(word | hasRecords)) // this store hands the stripe back
		return nil
	}
	return s.recordSlow(at, v)
}

// tryLockAggregator makes a stripeAggregator of any aggregator whose result does not
// depend on the order of its values. It treats each stripe's word as a lockWord.
type tryLockAggregator[In, Acc, Out any] struct {
	aggregate.Mergeable[In, Acc, Out]
}

// drain waits for the stripe's lock if a record holds it. A record takes nanoseconds
// unless its goroutine was preempted, so drain spins at first, and then yields.
func (a tryLockAggregator[In, Acc, Out]) drain(acc *Acc, from *stripe[In, Acc], step generationStep) {
	const spins = 64
	for try := 0; ; try++ {
		word := lockWord(from.word.Load())
		if step == sameGeneration && word&hasRecords == 0 {
			return // no finished record is in the stripe
		}
		if word&locked == 0 && from.word.CompareAndSwap(uint64(word), uint64(word|locked)) {
			if word&hasRecords != 0 {
				a.Merge(acc, &from.acc)
			}
			from.word.Store(emptyWord(uint64(word), step)) // this store hands the stripe back
			return
		}
		if try >= spins {
			runtime.Gosched()
		}
	}
}
