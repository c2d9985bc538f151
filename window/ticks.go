package window

// NextEnd returns the first end of a duration window after t. For other kinds,
// and past the last window that can hold an event, it is [math.MaxInt64].
func (s Spec) NextEnd(t Time) Time {
	tick := s.tickAt(t)
	if s.slide == 0 || s.timeOf(tick) > MaxTime.Add(s.span-s.slide) {
		return never
	}
	return s.timeOf(tick + 1)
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
