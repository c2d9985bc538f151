// Package progress works out the watermark as events move it.
package progress

import (
	"math"
	"time"

	"github.com/sash/sash/internal/clock"
	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/window"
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
	Mark   window.Time // the whole stream's
	Own    window.Time // that of the sender's feed alone
	Others window.Time // that of the slowest other feed
	Future uint64      // events beyond the tolerance

	policy    *Policy
	clock     *clock.Clock
	now       window.Time // a past reading, or once clockRead the present one
	clockRead bool
}

// Begin starts a batch of the only feed. The clock has passed earlier.
func (g *Progress) Begin(policy *Policy, c *clock.Clock, earlier, mark window.Time) {
	*g = Progress{Mark: mark, Own: mark, Others: math.MaxInt64, policy: policy, clock: c, now: earlier}
}

// Step takes in an event stamped t.
func (g *Progress) Step(t window.Time) {
	if g.aheadOfClock(t) {
		if g.beyondTolerance(t) {
			g.Future++
			return
		}
		t = g.now
	}
	g.Own = max(g.Own, t.Add(-g.policy.Lag))
	g.Mark = max(g.Mark, min(g.Own, g.Others))
}

func (g *Progress) aheadOfClock(t window.Time) bool {
	return t > g.now && !g.policy.Recorded && t > g.readClock()
}

func (g *Progress) beyondTolerance(t window.Time) bool {
	return g.aheadOfClock(t) && t > g.now.Add(g.policy.Tolerance)
}

func (g *Progress) readClock() window.Time {
	if !g.clockRead {
		g.now, g.clockRead = window.Time(g.clock.Now()), true
	}
	return g.now
}

// Walk takes in at least one event, and sets marks to the watermark before each.
func (g *Progress) Walk(marks, times []window.Time) {
	_, newest := kernel.Bounds(times)
	g.walk(marks, times, newest)
}

// Take is Walk for events whose newest time is known. It returns their marks, in
// room, or none if no event can be judged differently for those before it.
func (g *Progress) Take(spec *window.Spec, room, times []window.Time, newest window.Time) (marks []window.Time) {
	mark, own, future := g.Mark, g.Own, g.Future
	g.Step(newest)
	if g.Future == future && (g.Mark == mark || spec.Kind() == window.KindDuration && g.Mark < spec.NextEnd(mark)) {
		return nil
	}
	g.Mark, g.Own, g.Future = mark, own, future
	g.walk(room, times, newest)
	return room[:len(times)]
}

// TakePunctual takes in events, and reports true, if none is stamped behind the
// watermark that it meets or beyond the tolerance.
func (g *Progress) TakePunctual(times []window.Time, newest window.Time) bool {
	mark, lag := g.Mark, g.policy.Lag
	for _, t := range times {
		if t < mark {
			return false
		}
		mark = max(mark, t.Add(-lag))
	}
	if g.beyondTolerance(newest) {
		return false
	}
	g.Step(newest)
	return true
}

func (g *Progress) walk(marks, times []window.Time, newest window.Time) {
	marks = marks[:len(times)]
	if g.aheadOfClock(newest) {
		for i, t := range times {
			marks[i] = g.Mark
			g.Step(t)
		}
		return
	}
	mark, others, lag := g.Mark, g.Others, g.policy.Lag
	for i, t := range times {
		marks[i], mark = mark, max(mark, min(t.Add(-lag), others))
	}
	g.Step(newest)
}
