package rolling

import (
	"iter"
	"time"

	"github.com/sash/sash/window"
)

// Counter is a sum and a rate over a duration. The sum wraps as an int64 does.
// A Counter is safe for concurrent use, and must not be copied.
type Counter struct{ series packedSeries }

// NewCounter returns an empty Counter. The spec is a duration whose slide, the
// width of a bucket, divides its size.
func NewCounter(spec window.Spec) (*Counter, error) { return newStatistic[Counter](spec) }

func (c *Counter) init(cfg *config) error { return c.series.init(cfg, packedAggregator{}) }
func (c *Counter) state() evictable       { return &c.series }

// Add adds n, which may be negative, at the present time.
func (c *Counter) Add(n int64) {
	_ = recordPacked(&c.series, byClock, n) // only a caller's time is refused
}

// AddAt adds n at t. It refuses a time that is out of range, expired or in the future.
func (c *Counter) AddAt(t window.Time, n int64) error {
	return recordPacked(&c.series, recordAt(t), n)
}

// Sum returns the sum over the window, or false if it has no data.
func (c *Counter) Sum() (int64, bool) { return c.series.result(byClock) }

// SumAt is [Counter.Sum] at t.
func (c *Counter) SumAt(t window.Time) (int64, bool) { return c.series.result(readAt(t)) }

// Rate returns the sum per second over the time that the window covers, or false
// if the window has no data or covers no time.
//
// Time before the Counter was made or reset does not count. If the caller's times
// are not the present, as in a replay, counting starts at the earliest of them.
// One record in a Counter that is a moment old is therefore a high rate, so
// enforce a limit with [Counter.Sum] instead.
func (c *Counter) Rate() (float64, bool) { return c.rate(byClock) }

// RateAt is [Counter.Rate] at t.
func (c *Counter) RateAt(t window.Time) (float64, bool) { return c.rate(readAt(t)) }

func (c *Counter) rate(at timestamp) (rate float64, ok bool) {
	c.series.read(at, func(total *countSum, covered time.Duration) {
		ok = covered > 0
		if ok {
			rate = float64(total.sum) / covered.Seconds()
		}
	})
	return rate, ok
}

// Buckets yields the start and the sum of each bucket that has data, oldest first.
func (c *Counter) Buckets() iter.Seq2[window.Time, int64] { return c.series.bucketResults(byClock) }

// BucketsAt is [Counter.Buckets] at t.
func (c *Counter) BucketsAt(t window.Time) iter.Seq2[window.Time, int64] {
	return c.series.bucketResults(readAt(t))
}

// Reset makes c as if it were new.
func (c *Counter) Reset() { c.series.reset() }
