package rolling

import (
	"time"

	"github.com/sash/sash/window"
)

// Ratio is the share of calls that failed, over a duration or among the last N
// calls, as a circuit breaker needs it.
type Ratio struct {
	series packed
	last   *lastCalls // stands in for series under a count spec
}

// Outcomes is what a [Ratio] holds.
type Outcomes struct {
	Calls, Failures int64
	Ratio           float64 // Failures / Calls
}

// NewRatio returns an empty Ratio. The spec is as for [NewCounter], or else
// window.SlidingCount(n, 1) for the last n calls, where n is at most [MaxCalls].
func NewRatio(spec window.Spec) (*Ratio, error) { return build[Ratio](spec) }

func (r *Ratio) init(in *setting) (err error) {
	if in.spec.Kind() != window.KindCount {
		return r.series.init(in, tallying{})
	}
	r.last, err = newLastCalls(in)
	return err
}

func (r *Ratio) tenant() tenant {
	if r.last != nil {
		return r.last
	}
	return &r.series.series
}

func failures(failed bool) int64 {
	if failed {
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
	_ = r.series.record(byClock, failures(failed)) // only a caller's time is refused
}

// AddAt records a call at t. It refuses a time that is out of range, expired
// or in the future, except under a count spec, where time plays no part.
func (r *Ratio) AddAt(t window.Time, failed bool) error {
	if r.last != nil {
		r.last.add(failed)
		return nil
	}
	return r.series.record(stamp{int64(t), true}, failures(failed))
}

// Outcomes returns those of the window, or false if it has no call.
func (r *Ratio) Outcomes() (Outcomes, bool) { return r.outcomes(byClock) }

// OutcomesAt is [Ratio.Outcomes] at t.
func (r *Ratio) OutcomesAt(t window.Time) (Outcomes, bool) { return r.outcomes(readAt(t)) }

func (r *Ratio) outcomes(at stamp) (Outcomes, bool) {
	var calls tally
	if r.last != nil {
		calls = r.last.read()
	} else {
		r.series.read(at, func(total *tally, _ time.Duration) { calls = *total })
	}
	if calls.count == 0 {
		return Outcomes{}, false
	}
	return Outcomes{calls.count, calls.sum, float64(calls.sum) / float64(calls.count)}, true
}

// Reset makes r as if it were new.
func (r *Ratio) Reset() {
	if r.last != nil {
		r.last.reset()
	} else {
		r.series.reset()
	}
}
