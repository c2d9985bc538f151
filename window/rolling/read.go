package rolling

import (
	"iter"
	"time"

	"github.com/sash/sash/window"
)

// readAt is the time of a read. Any time will do, since none is kept.
func readAt(t window.Time) stamp {
	return stamp{int64(min(max(t, window.MinTime), window.MaxTime.Add(window.MaxDuration))), true}
}

// walk calls visit with each bucket that has data in the window at a time,
// oldest first, and returns how long that window has been watched.
func (s *series[In, Acc, Out]) walk(at stamp, visit func(*bucket[Acc])) time.Duration {
	if s.newest == nil {
		return 0
	}
	if !at.byCaller { // under the mutex, so that no bucket is newer
		at.time = s.clock.Now()
	}
	t := max(at.time, s.newest.start)
	start, place := s.locate(t)
	oldest := s.oldest(start)
	s.drain(0)
	for _, part := range [...][]bucket[Acc]{s.buckets[place+1:], s.buckets[:place+1]} {
		for i := range part {
			if part[i].start >= oldest {
				visit(&part[i])
			}
		}
	}
	return time.Duration(t - max(oldest, s.origin.at.Load()))
}

// read lends use the merged buckets of the window at a time, and how long that
// has been watched. It reports false instead if they are empty.
func (s *series[In, Acc, Out]) read(at stamp, use func(total *Acc, watched time.Duration)) (ok bool) {
	if s = s.lock(false); s == nil {
		return false
	}
	defer s.mu.Unlock()
	s.kind.Init(&s.total)
	watched := s.walk(at, func(b *bucket[Acc]) {
		s.kind.Merge(&s.total, &b.acc)
		ok = true
	})
	if ok {
		use(&s.total, watched)
	}
	return ok
}

func (s *series[In, Acc, Out]) result(at stamp) (out Out, ok bool) {
	ok = s.read(at, func(total *Acc, _ time.Duration) { out = s.kind.Result(total) })
	return out, ok
}

// each yields each bucket's start and result. It copies them first, so that the
// loop's body may record and read.
func (s *series[In, Acc, Out]) each(at stamp) iter.Seq2[window.Time, Out] {
	return func(yield func(window.Time, Out) bool) {
		var results []bucket[Out]
		if s := s.lock(false); s != nil {
			s.walk(at, func(b *bucket[Acc]) { results = append(results, bucket[Out]{b.start, s.kind.Result(&b.acc)}) })
			s.mu.Unlock()
		}
		for _, r := range results {
			if !yield(window.Time(r.start), r.acc) {
				return
			}
		}
	}
}
