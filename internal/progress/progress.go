// Package progress works out the watermark as events move it. Times are Unix nanoseconds.
package progress

import (
	"math"
	"time"

	"github.com/sash/sash/internal/clock"
	"github.com/sash/sash/internal/grid"
	"github.com/sash/sash/internal/kernel"
)

// DefaultTolerance is how far ahead of the clock an event may be stamped and
// still move the watermark.
const DefaultTolerance = 5 * time.Minute

// Policy says how timestamps move the watermark.
type Policy struct {
	Lag, Tolerance time.Duration
	Recorded       bool // the clock plays no part
}

// Progress is the watermark through one batch. Its sender works it out, so an
// event's fate does not depend on which shard it goes to.
type Progress struct {
	Watermark int64  // the whole stream's
	Own       int64  // that of the sender's feed alone
	Others    int64  // that of the slowest other feed
	Future    uint64 // events beyond the tolerance

	policy *Policy
	clock  *clock.Clock
	// now is a past reading of the clock, which is enough for an event that is stamped
	// before it. Once clockRead is set, it is the present one.
	now       int64
	clockRead bool
}

// Begin starts a batch of the only feed. The clock has passed earlier.
func (p *Progress) Begin(policy *Policy, c *clock.Clock, earlier, watermark int64) {
	*p = Progress{Watermark: watermark, Own: watermark, Others: math.MaxInt64, policy: policy, clock: c, now: earlier}
}

// Step takes in an event stamped t.
func (p *Progress) Step(t int64) {
	if p.aheadOfClock(t) {
		if p.beyondTolerance(t) {
			p.Future++
			return
		}
		t = p.now
	}
	p.Own = max(p.Own, t-int64(p.policy.Lag))
	p.Watermark = max(p.Watermark, min(p.Own, p.Others))
}

func (p *Progress) aheadOfClock(t int64) bool {
	return t > p.now && !p.policy.Recorded && t > p.readClock()
}

func (p *Progress) beyondTolerance(t int64) bool {
	return p.aheadOfClock(t) && t > p.now+int64(p.policy.Tolerance)
}

// readClock reads the clock, once a batch at most.
func (p *Progress) readClock() int64 {
	if !p.clockRead {
		p.now = p.clock.Now()
		p.clockRead = true
	}
	return p.now
}

// Walk takes in at least one event, and sets watermarks to the one that each meets.
func (p *Progress) Walk(watermarks, times []int64) {
	_, newest := kernel.Bounds(times)
	p.walk(watermarks, times, newest)
}

// Take is Walk for events whose newest time is known. It reports whether it has set the
// watermarks. It leaves them out if the events all meet the same one, or as good as
// the same, since no end of a duration window lies between.
func (p *Progress) Take(windows *grid.Grid, watermarks, times []int64, newest int64) bool {
	before := *p
	p.Step(newest)
	isAsGood := p.Watermark == before.Watermark ||
		windows.Slide > 0 && p.Watermark < windows.NextEnd(before.Watermark)
	if p.Future == before.Future && isAsGood {
		return false
	}
	p.Watermark, p.Own, p.Future = before.Watermark, before.Own, before.Future
	p.walk(watermarks, times, newest)
	return true
}

// TakePunctual takes in events, and reports true, if none is stamped behind the
// watermark that it meets or beyond the tolerance.
func (p *Progress) TakePunctual(times []int64, newest int64) bool {
	watermark, lag := p.Watermark, int64(p.policy.Lag)
	for _, t := range times {
		if t < watermark {
			return false
		}
		watermark = max(watermark, t-lag)
	}
	if p.beyondTolerance(newest) {
		return false
	}
	p.Step(newest)
	return true
}

func (p *Progress) walk(watermarks, times []int64, newest int64) {
	watermarks = watermarks[:len(times)]
	if p.aheadOfClock(newest) {
		for i, t := range times {
			watermarks[i] = p.Watermark
			p.Step(t)
		}
		return
	}
	// No event is ahead of the clock, so this loop can do without Step's checks.
	watermark, others, lag := p.Watermark, p.Others, int64(p.policy.Lag)
	for i, t := range times {
		watermarks[i] = watermark
		watermark = max(watermark, min(t-lag, others))
	}
	p.Step(newest)
}
