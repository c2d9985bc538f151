package rolling

import (
	"iter"
	"time"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/window"
)

// Histogram is the quantiles over a duration, with the error of
// [aggregate.Quantile]: under 1%, with no range to declare. It is safe for
// concurrent use, and must not be copied.
type Histogram[T aggregate.Number] struct {
	series series[T, aggregate.Sketch, aggregate.Distribution]
}

// NewHistogram returns an empty Histogram. The spec is as for [NewCounter].
func NewHistogram[T aggregate.Number](spec window.Spec) (*Histogram[T], error) {
	return newStatistic[Histogram[T]](spec)
}

func (h *Histogram[T]) state() evictable { return &h.series }

func (h *Histogram[T]) init(cfg *config) error {
	agg := tryLockAggregator[T, aggregate.Sketch, aggregate.Distribution]{aggregate.Percentiles[T]()}
	return h.series.init(cfg, agg)
}

// Add records v at the present time.
func (h *Histogram[T]) Add(v T) {
	_ = recordTryLock(&h.series, byClock, v) // only a caller's time is refused
}

// AddAt records v at t. It refuses a time that is out of range, expired or in the future.
func (h *Histogram[T]) AddAt(t window.Time, v T) error {
	return recordTryLock(&h.series, recordAt(t), v)
}

// Quantile returns the q-quantile of the window, or false if it has no data. The
// result is NaN unless q is from 0 to 1.
func (h *Histogram[T]) Quantile(q float64) (float64, bool) { return h.quantile(byClock, q) }

// QuantileAt is [Histogram.Quantile] at t.
func (h *Histogram[T]) QuantileAt(t window.Time, q float64) (float64, bool) {
	return h.quantile(readAt(t), q)
}

func (h *Histogram[T]) quantile(at timestamp, q float64) (v float64, ok bool) {
	ok = h.series.read(at, func(total *aggregate.Sketch, _ time.Duration) { v = total.Quantile(q) })
	return v, ok
}

// Percentiles returns the count and the usual five quantiles of the window in
// one read, or false if it has no data.
func (h *Histogram[T]) Percentiles() (aggregate.Distribution, bool) { return h.series.result(byClock) }

// PercentilesAt is [Histogram.Percentiles] at t.
func (h *Histogram[T]) PercentilesAt(t window.Time) (aggregate.Distribution, bool) {
	return h.series.result(readAt(t))
}

// Buckets yields the start and the percentiles of each bucket that has data, oldest first.
func (h *Histogram[T]) Buckets() iter.Seq2[window.Time, aggregate.Distribution] {
	return h.series.bucketResults(byClock)
}

// BucketsAt is [Histogram.Buckets] at t.
func (h *Histogram[T]) BucketsAt(t window.Time) iter.Seq2[window.Time, aggregate.Distribution] {
	return h.series.bucketResults(readAt(t))
}

// Reset makes h as if it were new.
func (h *Histogram[T]) Reset() { h.series.reset() }
