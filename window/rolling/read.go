package rolling

import (
	"iter"
	"time"

	"github.com/sash/sash/window"
)

// readAt returns the timestamp of a read at t. A read stores no time, so it refuses
// none; t is only clamped, so that arithmetic on it cannot overflow.
func readAt(t window.Time) timestamp {
	return timestamp{time: int64(min(max(t, window.MinTime), window.MaxTime.Add(window.MaxDuration))), byCaller: true}
}

// visitWindow calls visit with each bucket that has data in the window at the given
// time, oldest first. It returns how much time the window covers since the origin.
// The caller holds the mutex.
func (s *series[In, Acc, Out]) visitWindow(at timestamp, visit func(*bucket[Acc])) (covered time.Duration) {
	if s.newest == nil {
		return 0
	}
	if !at.byCaller {
		at.time = s.clock.Now() // read under the mutex, so that no turnover can overtake it
	}
	t := max(at.time, s.newest.start) // the window never goes back
	start, index := s.grid.locate(t)
	windowStart := s.grid.windowStart(start)
	s.drainStripes(sameGeneration)

	// The oldest bucket follows that of t in the ring.
	for _, part := range [...][]bucket[Acc]{s.buckets[index+1:], s.buckets[:index+1]} {
		for i := range part {
			if part[i].start >= windowStart {
				visit(&part[i])
			}
		}
	}
	return time.Duration(t - max(windowStart, s.origin.time.Load()))
}

// read merges the buckets of the window at the given time, and calls use with their
// total and the time that they cover. If the window has no data, it returns false
// instead. The mutex is held while use runs, and use must not keep total.
func (s *series[In, Acc, Out]) read(at timestamp, use func(total *Acc, covered time.Duration)) (ok bool) {
	s = s.lockCurrent(false)
	if s == nil {
		return false
	}
	defer s.mu.Unlock()
	s.agg.Init(&s.total)
	covered := s.visitWindow(at, func(b *bucket[Acc]) {
		s.agg.Merge(&s.total, &b.acc)
		ok = true
	})
	if ok {
		use(&s.total, covered)
	}
	return ok
}

// result returns the aggregator's result for the window at the given time, or false
// if the window has no data.
func (s *series[In, Acc, Out]) result(at timestamp) (out Out, ok bool) {
	ok = s.read(at, func(total *Acc, _ time.Duration) { out = s.agg.Result(total) })
	return out, ok
}

// bucketResults yields the start and the result of each bucket that has data. It
// copies them and unlocks the mutex first, so that the loop's body may record and read.
func (s *series[In, Acc, Out]) bucketResults(at timestamp) iter.Seq2[window.Time, Out] {
	return func(yield func(window.Time, Out) bool) {
		current := s.lockCurrent(false)
		if current == nil {
			return
		}
		var results []bucket[Out]
		current.visitWindow(at, func(b *bucket[Acc]) {
			results = append(results, bucket[Out]{start: b.start, acc: current.agg.Result(&b.acc)})
		})
		current.mu.Unlock()

		for _, r := range results {
			if !yield(window.Time(r.start), r.acc) {
				return
			}
		}
	}
}
