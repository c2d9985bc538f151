package rolling

import (
	"runtime"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/pause"
)

// claimed is a series whose accumulator does not fit a word. A record claims a
// stripe, and owns its accumulator until it stores the word again. It never
// waits for a stripe that is taken, but tries the next.
type claimed[In, Acc, Out any] struct{ series[In, Acc, Out] }

const (
	taken  = 1 << turnBits
	filled = taken << 1 // the accumulator holds records; otherwise it awaits Init
)

func (c *claimed[In, Acc, Out]) record(at stamp, v In) error {
	if !at.byCaller {
		at.time = c.clock.Now()
	}
	for try := range probes {
		s := c.stripes.pick(try)
		word := s.word.Load()
		if !c.admits(at.time) {
			break
		}
		if pause.Enabled {
			pause.At("rolling admitted")
		}
		if word&taken != 0 || !s.word.CompareAndSwap(word, word|taken) {
			c.stripes.collided()
			continue
		}
		if pause.Enabled {
			pause.At("rolling claimed")
		}
		if word&filled == 0 {
			c.kind.Init(&s.acc)
		}
		s.value[0] = v
		c.kind.Add(&s.acc, s.value[:])
		s.word.Store(word | filled) // hands the stripe back
		return nil
	}
	return c.addLocked(at, v)
}

// claiming is the kind of a claimed series.
type claiming[In, Acc, Out any] struct {
	aggregate.Mergeable[In, Acc, Out]
}

func (k claiming[In, Acc, Out]) drain(acc *Acc, from *stripe[In, Acc], turns uint64) {
	const spins = 64 // a record takes nanoseconds, unless its goroutine was preempted
	for try := 0; ; try++ {
		word := from.word.Load()
		if turns == 0 && word&filled == 0 {
			return
		}
		if word&taken == 0 && from.word.CompareAndSwap(word, word|taken) {
			if word&filled != 0 {
				k.Merge(acc, &from.acc)
			}
			from.word.Store(emptied(word, turns))
			return
		}
		if try >= spins {
			runtime.Gosched()
		}
	}
}
