package load

import (
	"math/bits"
	"time"
)

// schedule says when each event of an open loop is due. It never looks at the
// pipeline, so a stall makes events late instead of fewer.
type schedule struct{ rate, burst int64 }

// due returns the time from the start at which event i is due.
func (s schedule) due(i int64) time.Duration {
	if s.burst > 1 {
		i -= i % s.burst
	}
	return time.Duration(mulDiv(i, int64(time.Second), s.rate))
}

// dueBy returns how many events are due at or before t.
func (s schedule) dueBy(t time.Duration) int64 {
	if t < 0 {
		return 0
	}
	hi, lo := bits.Mul64(uint64(t+1), uint64(s.rate))
	lo, borrow := bits.Sub64(lo, 1, 0)
	last, _ := bits.Div64(hi-borrow, lo, uint64(time.Second))
	return (int64(last)/s.burst + 1) * s.burst
}

func mulDiv(a, b, c int64) int64 {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	quotient, _ := bits.Div64(hi, lo, uint64(c))
	return int64(quotient)
}
