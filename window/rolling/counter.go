package rolling

import (
	"iter"
	"time"

	"github.com/sash/sash/window"
)

// Counter is a sum and a rate over a duration. The sum wraps as an int64 does.
type Counter struct{ series packed }

// NewCounter returns an empty Counter. The spec is a duration whose slide, the
// width of a bucket, divides its size.
func NewCounter(spec window.Spec) (*Counter, error) { return build[Counter](spec) }

func (c *Counter) init(in *setting) error { return c.series.init(in, tallying{}) }
func (c *Counter) tenant() tenant         { return &c.series.series }

// Add adds n, which may be negative, at the present time.
func (c *Counter) Add(n int64) {
	_ = c.series.record(byClock, n) // only a caller's time is refused
}

// AddAt adds n at t. It refuses a time that is out of range, expired or in the future.
func (c *Counter) AddAt(t window.Time, n int64) error {
	return c.series.record(stamp{int64(t), true}, n)
}

// Sum returns the sum over the window, or false if it has no data.
func (c *Counter) Sum() (int64, bool) { return c.series.result(byClock) }

// SumAt is [Counter.Sum] at t.
func (c *Counter) SumAt(t window.Time) (int64, bool) { return c.series.result(readAt(t)) }

// Rate returns the sum a second, over the time that the window covers, or false
// if it has no data or covers no time. Time before the Counter was made or reset
// does not count. If the caller's times are not the present, nor does time before
// the earliest of them. A Counter that is a moment old makes a high rate of one
// record, so hold a limit against [Counter.Sum].
func (c *Counter) Rate() (float64, bool) { return c.rate(byClock) }

// RateAt is [Counter.Rate] at t.
func (c *Counter) RateAt(t window.Time) (float64, bool) { return c.rate(readAt(t)) }

func (c *Counter) rate(at stamp) (rate float64, ok bool) {
	c.series.read(at, func(total *tally, watched time.Duration) {
		if ok = watched > 0; ok {
			rate = float64(total.sum) / watched.Seconds()
		}
	})
	return rate, ok
}

// Buckets yields the start and the sum of each bucket that has data, oldest first.
func (c *Counter) Buckets() iter.Seq2[window.Time, int64] { return c.series.each(byClock) }

// BucketsAt is [Counter.Buckets] at t.
func (c *Counter) BucketsAt(t window.Time) iter.Seq2[window.Time, int64] {
	return c.series.each(readAt(t))
}

// Reset makes c as if it were new.
func (c *Counter) Reset() { c.series.reset() }
