package rolling

import (
	"time"

	"github.com/sash/sash/window"
)

// Ratio is the share of calls that failed, over a duration or among the last N
// calls, as a circuit breaker needs it. It is safe for concurrent use, and must not
// be copied.
type Ratio struct {
	series packedSeries // under a duration spec; a failure is recorded as 1, a success as 0
	last   *lastCalls   // under a count spec, and otherwise nil
}

// Outcomes is the result of reading a [Ratio].
type Outcomes struct {
	Calls, Failures int64
	Ratio           float64 // Failures / Calls
}

// NewRatio returns an empty Ratio. The spec is as for [NewCounter], or else
// window.SlidingCount(n, 1) for the last n calls, where n is at most [MaxCalls].
func NewRatio(spec window.Spec) (*Ratio, error) { return newStatistic[Ratio](spec) }

func (r *Ratio) init(cfg *config) (err error) {
	if cfg.spec.Kind() != window.KindCount {
		return r.series.init(cfg, packedAggregator{})
	}
	r.last, err = newLastCalls(cfg)
	return err
}

func (r *Ratio) state() evictable {
	if r.last != nil {
		return r.last
	}
	return &r.series
}

// oneIf returns 1 for true and 0 for false.
func oneIf(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// Add records a call at the present time.
func (r *Ratio) Add(failed bool) {
	if r.last != nil {
		r.last.add(failed)
		return
	}
	_ = recordPacked(&r.series, byClock, oneIf(failed)) // only a caller's time is refused
}

// AddAt records a call at t. It refuses a time that is out of range, expired
// or in the future, except under a count spec, where time plays no part.
func (r *Ratio) AddAt(t window.Time, failed bool) error {
	if r.last != nil {
		r.last.add(failed)
		return nil
	}
	return recordPacked(&r.series, recordAt(t), oneIf(failed))
}

// Outcomes returns the calls and failures in the window, or false if it has no call.
func (r *Ratio) Outcomes() (Outcomes, bool) { return r.outcomes(byClock) }

// OutcomesAt is [Ratio.Outcomes] at t.
func (r *Ratio) OutcomesAt(t window.Time) (Outcomes, bool) { return r.outcomes(readAt(t)) }

func (r *Ratio) outcomes(at timestamp) (Outcomes, bool) {
	var calls countSum
	if r.last != nil {
		calls = r.last.read()
	} else {
		r.series.read(at, func(total *countSum, _ time.Duration) { calls = *total })
	}
	if calls.count == 0 {
		return Outcomes{}, false
	}
	return Outcomes{Calls: calls.count, Failures: calls.sum, Ratio: float64(calls.sum) / float64(calls.count)}, true
}

// Reset makes r as if it were new.
func (r *Ratio) Reset() {
	if r.last != nil {
		r.last.reset()
	} else {
		r.series.reset()
	}
}
