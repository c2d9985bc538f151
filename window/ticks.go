package window

// NextEnd returns the first end of a duration window after t. For other kinds,
// and past the last window that can hold an event, it is [math.MaxInt64].
func (s Spec) NextEnd(t Time) Time {
	if s.slide == 0 {
		return never
	}
	_, end := s.windowAfter(t)
	return end
}

// windowAfter returns the first duration window that ends after t, and its NextEnd.
func (s *Spec) windowAfter(t Time) (window int64, end Time) {
	tick := s.tickAt(t)
	if s.timeOf(tick) > MaxTime.Add(s.span-s.slide) {
		return tick + 1, never
	}
	return tick + 1, s.timeOf(tick + 1)
}

// paneSpan is a pane of a duration window, and the windows that it is in.
type paneSpan struct {
	start, end  Time
	first, last int64
}

// locate sets pane to that of t.
func (s *Spec) locate(pane *paneSpan, t Time) {
	first, last := s.tickAt(t)+1, s.tickAt(t.Add(s.span))
	firstEnd, lastStart := s.timeOf(first), s.timeOf(last).Add(-s.span)
	pane.start, pane.end = max(firstEnd.Add(-s.slide), lastStart), min(firstEnd, lastStart.Add(s.slide))
	pane.first, pane.last = first, last
}

// tickAt returns the last tick at or before t. A duration window ticks once a
// slide, which keeps its timers on the wheel's lowest level; others tick in
// nanoseconds.
func (s *Spec) tickAt(t Time) int64 {
	if s.slide == 0 {
		return int64(t)
	}
	// No window ends outside these bounds, and inside them nothing overflows.
	since := int64(min(max(t, MinTime), MaxTime.Add(MaxDuration))) - int64(s.offset)
	tick := since / int64(s.slide)
	if since%int64(s.slide) < 0 {
		tick--
	}
	return tick
}

// timeOf returns the instant of a tick.
func (s *Spec) timeOf(tick int64) Time {
	if s.slide == 0 {
		return Time(tick)
	}
	return Time(tick*int64(s.slide) + int64(s.offset))
}
