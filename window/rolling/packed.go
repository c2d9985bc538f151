package rolling

import "github.com/sash/sash/internal/pause"

// tally is a number of records and their sum.
type tally struct{ count, sum int64 }

// packed is a series whose stripes hold a tally in the word itself, above the
// turnovers, so that a record is one swap.
type packed struct{ series[int64, tally, int64] }

const (
	countBits = 12
	countMask = (1<<countBits - 1) << turnBits
	sumShift  = turnBits + countBits
)

func unpack(word uint64) tally {
	return tally{int64(word & countMask >> turnBits), int64(word) >> sumShift}
}

func (p *packed) record(at stamp, n int64) error {
	if !at.byCaller {
		at.time = p.clock.Now()
	}
	for try := range probes {
		s := p.stripes.pick(try)
		word := s.word.Load()
		sum := int64(word)>>sumShift + n
		if !p.admits(at.time) || word&countMask == countMask || sum<<sumShift>>sumShift != sum {
			break
		}
		if pause.Enabled {
			pause.At("rolling admitted")
		}
		if s.word.CompareAndSwap(word, word+uint64(n)<<sumShift+1<<turnBits) {
			return nil
		}
		p.stripes.collided()
	}
	return p.addLocked(at, n)
}

// tallying is the kind of a packed series.
type tallying struct{}

func (tallying) Init(acc *tally)         { *acc = tally{} }
func (tallying) Merge(acc, later *tally) { *acc = tally{acc.count + later.count, acc.sum + later.sum} }
func (tallying) Result(acc *tally) int64 { return acc.sum }

func (k tallying) Add(acc *tally, values []int64) {
	for _, n := range values {
		k.Merge(acc, &tally{1, n})
	}
}

func (k tallying) drain(acc *tally, from *stripe[int64, tally], turns uint64) {
	if word := from.word.Load(); turns > 0 || word > turnMask { // only the mutex's holder renumbers
		k.Merge(acc, new(unpack(from.word.Swap(emptied(word, turns)))))
	}
}
