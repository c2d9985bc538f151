package load

import (
	"fmt"

	"github.com/sash/sash/batch"
	"github.com/sash/sash/window"
)

// ledger is both sides of a run, for the check.
type ledger struct {
	spec window.Spec

	// What was sent, summed over keys by add.
	accepted, sentWeight    int64
	wantResults, wantWeight int64 // of a count window
	overdueWeight           int64 // see producer.overdue

	// What came out.
	results, weight, lateWeight int64
}

// add enters the events that one key had accepted, each of the given weight.
func (l *ledger) add(events, weight int64) {
	l.accepted += events
	l.sentWeight += events * weight
	if l.spec.Kind() == window.KindCount {
		size, slide := l.spec.Count()
		results, covered := countWindows(events, int64(size), int64(slide))
		l.wantResults += results
		l.wantWeight += covered * weight
	}
}

// countWindows returns the number of a key's windows, with the partial one, and
// the sum of their lengths.
func countWindows(events, size, slide int64) (results, covered int64) {
	results = events / slide
	growing := min(results, size/slide) // those that start at the first event
	covered = slide*(growing*(growing+1)/2) + (results-growing)*size
	if events%slide != 0 {
		results++
		covered += events - max(0, results*slide-size)
	}
	return results, covered
}

// check returns the first way in which the results differ from what was sent.
func (l *ledger) check(stats batch.Stats) error {
	low, high := l.weightBounds()
	switch {
	case int64(stats.Accepted) != l.accepted || stats.Aggregated+stats.Late != stats.Accepted:
		return fmt.Errorf("%d events were sent, but %d accepted, %d aggregated and %d late", l.accepted, stats.Accepted, stats.Aggregated, stats.Late)
	case low == high && l.weight != low:
		return fmt.Errorf("the results total %d, but the events sent make %d", l.weight, low)
	case l.weight < low || l.weight > high:
		return fmt.Errorf("the results total %d, but the events sent make from %d to %d", l.weight, low, high)
	case l.spec.Kind() == window.KindCount && l.results != l.wantResults:
		return fmt.Errorf("%d results came, but the events sent make %d", l.results, l.wantResults)
	case int64(stats.Delivered) != l.results || stats.Undelivered != 0:
		return fmt.Errorf("%d results came, but the pipeline made %d", l.results, stats.Delivered+stats.Undelivered)
	}
	return nil
}

// weightBounds returns what the results must total. The bounds differ only for
// sliding time windows: if the slide does not divide the size, the number of an
// event's windows depends on its stamp, and an overdue event may miss some.
func (l *ledger) weightBounds() (low, high int64) {
	kept := l.sentWeight - l.lateWeight
	switch l.spec.Kind() {
	case window.KindCount:
		return l.wantWeight, l.wantWeight
	case window.KindDuration:
		size, slide := l.spec.Duration()
		fewest, most := int64(size/slide), int64((size+slide-1)/slide)
		return kept + (fewest-1)*max(0, kept-l.overdueWeight), most * kept
	default:
		return kept, kept
	}
}
