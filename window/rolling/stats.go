package rolling

import (
	"iter"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/window"
)

// Stats is the count, sum, minimum, maximum and mean over a duration, as
// [aggregate.Stats] computes them. It is safe for concurrent use, and must not be copied.
type Stats[T aggregate.Wide] struct {
	series series[T, aggregate.Tally, aggregate.Summary[T]]
}

// NewStats returns an empty Stats. The spec is as for [NewCounter].
func NewStats[T aggregate.Wide](spec window.Spec) (*Stats[T], error) {
	return newStatistic[Stats[T]](spec)
}

func (s *Stats[T]) state() evictable { return &s.series }

func (s *Stats[T]) init(cfg *config) error {
	return s.series.init(cfg, tryLockAggregator[T, aggregate.Tally, aggregate.Summary[T]]{aggregate.Stats[T]()})
}

// Add records v at the present time.
func (s *Stats[T]) Add(v T) {
	_ = recordTryLock(&s.series, byClock, v) // only a caller's time is refused
}

// AddAt records v at t. It refuses a time that is out of range, expired or in the future.
func (s *Stats[T]) AddAt(t window.Time, v T) error { return recordTryLock(&s.series, recordAt(t), v) }

// Summary returns the statistics of the window, or false if it has no data.
func (s *Stats[T]) Summary() (aggregate.Summary[T], bool) { return s.series.result(byClock) }

// SummaryAt is [Stats.Summary] at t.
func (s *Stats[T]) SummaryAt(t window.Time) (aggregate.Summary[T], bool) {
	return s.series.result(readAt(t))
}

// Buckets yields the start and the statistics of each bucket that has data, oldest first.
func (s *Stats[T]) Buckets() iter.Seq2[window.Time, aggregate.Summary[T]] {
	return s.series.bucketResults(byClock)
}

// BucketsAt is [Stats.Buckets] at t.
func (s *Stats[T]) BucketsAt(t window.Time) iter.Seq2[window.Time, aggregate.Summary[T]] {
	return s.series.bucketResults(readAt(t))
}

// Reset makes s as if it were new.
func (s *Stats[T]) Reset() { s.series.reset() }
