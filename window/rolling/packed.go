package rolling

import "github.com/sash/sash/internal/pause"

// A countSum is a number of records and the sum of their values.
type countSum struct{ count, sum int64 }

// A packedSeries is the series of a Counter or a Ratio. Its stripes hold their
// countSum in the word itself, so that a record is one compare-and-swap. It is
// initialized with a packedAggregator, and recorded to with recordPacked.
type packedSeries = series[int64, countSum, int64]

// A packedWord is the word of a stripe in a packedSeries:
//
//	 63                 24 23      12 11         0
//	+---------------------+----------+------------+
//	|     sum, signed     |  count   | generation |
//	+---------------------+----------+------------+
type packedWord uint64

const (
	countBits  = 12
	countShift = generationBits
	countMask  = (1<<countBits - 1) << countShift
	sumShift   = countShift + countBits
)

// pack returns c as a word of generation 0. Adding that to another word adds the
// counts and the sums, provided that both results fit.
func (c countSum) pack() packedWord {
	return packedWord(c.sum)<<sumShift + packedWord(c.count)<<countShift
}

func (w packedWord) unpack() countSum {
	return countSum{count: int64((w & countMask) >> countShift), sum: int64(w) >> sumShift}
}

// hasRoomFor reports whether the count and the sum would still fit after a record of n.
func (w packedWord) hasRoomFor(n int64) bool {
	sum := w.unpack().sum + n
	return w&countMask != countMask && (sum<<sumShift)>>sumShift == sum
}

// recordPacked adds n to s. No goroutine ever owns a packed stripe: a record
// belongs to the stripe from its compare-and-swap until a drain swaps it out.
func recordPacked(s *packedSeries, at timestamp, n int64) error {
	if !at.byCaller {
		at.time = s.clock.Now()
	}
	for probe := range maxProbes {
		stripe := s.stripes.pick(probe)
		word := packedWord(stripe.word.Load()) // this must come before inOpenBucket
		if !s.inOpenBucket(at.time) || !word.hasRoomFor(n) {
			break
		}
		if pause.Enabled {
			pause.At("rolling found the bucket open")
		}
		next := word + countSum{count: 1, sum: n}.pack()
		if stripe.word.CompareAndSwap(uint64(word), uint64(next)) {
			return nil
		}
		s.stripes.collided()
	}
	return s.recordSlow(at, n)
}

// packedAggregator is the stripeAggregator of a packedSeries. Its result is the sum.
type packedAggregator struct{}

func (packedAggregator) Init(acc *countSum) { *acc = countSum{} }

func (a packedAggregator) Add(acc *countSum, values []int64) {
	for _, n := range values {
		a.Merge(acc, &countSum{count: 1, sum: n})
	}
}

func (packedAggregator) Merge(acc, later *countSum) {
	acc.count += later.count
	acc.sum += later.sum
}

func (packedAggregator) Result(acc *countSum) int64 { return acc.sum }

func (a packedAggregator) drain(acc *countSum, from *stripe[int64, countSum], step generationStep) {
	word := from.word.Load()
	if step == sameGeneration && word <= generationMask {
		return // the stripe is empty, so its cache line need not be written
	}
	// Records may change the word before the swap, but not its generation: only
	// the holder of the series' mutex does that.
	old := from.word.Swap(emptyWord(word, step))
	records := packedWord(old).unpack()
	a.Merge(acc, &records)
}
