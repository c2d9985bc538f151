package batch

import (
	"github.com/sash/sash/internal/clock"
	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/window"
)

// progress is the watermark as one send moves it, event by event. The sender
// works it out, so an event's fate does not depend on which shard it goes to.
type progress struct {
	*Time
	mark   window.Time // the pipeline's
	own    window.Time // that of the sender's feed alone
	others window.Time // that of the slowest other feed

	clock     *clock.Clock
	now       window.Time // a past reading, or once clockRead the present one
	clockRead bool
	future    uint64 // events beyond the tolerance
}

// step takes in an event stamped t.
func (g *progress) step(t window.Time) {
	if t > g.now && !g.recorded {
		if g.readClock(); t > g.now.Add(g.tolerance) {
			g.future++
			return
		}
		t = min(t, g.now)
	}
	g.own = max(g.own, t.Add(-g.lag))
	g.mark = max(g.mark, min(g.own, g.others))
}

func (g *progress) readClock() {
	if !g.clockRead {
		g.now, g.clockRead = window.Time(g.clock.Now()), true
	}
}

// walk takes in events, and sets marks to the watermark before each.
func (g *progress) walk(marks, times []window.Time) {
	for i, t := range times {
		marks[i] = g.mark
		g.step(t)
	}
}

// leap takes in events at once, and reports true, if none of them can be judged
// differently for those before it. That spares most batches a column of marks.
func (g *progress) leap(spec window.Spec, times []window.Time) bool {
	_, newest := kernel.Bounds(times)
	after := *g
	if after.step(newest); after.future > g.future {
		return false
	}
	if after.mark > g.mark && (spec.Kind() != window.KindDuration || spec.NextEnd(g.mark) <= after.mark) {
		return false
	}
	*g = after
	return true
}
