package batch

import (
	"time"

	"github.com/sash/sash/internal/progress"
)

// DefaultTolerance is how far ahead of the clock an event may be stamped and
// still move the watermark.
const DefaultTolerance = progress.DefaultTolerance

// Time is a kind of time. The zero value is processing time: the pipeline stamps
// each event as it accepts it, and windows fire by the clock.
type Time struct {
	mode   mode
	policy progress.Policy // zero unless the mode is eventTime
}

// mode says where timestamps come from, and what moves the watermark.
type mode uint8

const (
	processingTime mode = iota
	eventTime
	manualTime
)

// String names the mode in errors and in snapshots, so the names must not change.
func (m mode) String() string { return [...]string{"processing time", "event time", "manual time"}[m] }

// EventTime takes timestamps from the sender, and keeps the watermark at the
// newest one minus lag.
//
// So that one bad stamp cannot make all later events late, the watermark never
// passes the clock minus lag, and an event over [DefaultTolerance] ahead of the
// clock is kept but does not move it.
func EventTime(lag time.Duration) Time {
	return Time{mode: eventTime, policy: progress.Policy{Lag: lag, Tolerance: DefaultTolerance}}
}

// Manual takes timestamps from the sender, and moves the watermark only by
// [Pipeline.Advance].
func Manual() Time { return Time{mode: manualTime} }

// WithTolerance replaces [DefaultTolerance] in an [EventTime].
func (t Time) WithTolerance(tolerance time.Duration) Time {
	t.policy.Tolerance = tolerance
	return t
}

// Recorded makes an [EventTime] ignore the clock, for events that are replayed
// or simulated.
func (t Time) Recorded() Time {
	t.policy.Recorded = true
	return t
}
