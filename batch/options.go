package batch

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/sash/sash/internal/progress"
	"github.com/sash/sash/ring"
	"github.com/sash/sash/window"
)

// The limits of [Options].
const (
	MaxShards    = 256
	MaxQueueSize = 1 << 24
	MaxFeeds     = 1024 // each send looks at them all
)

// DefaultTolerance is how far ahead of the clock an event may be stamped and
// still move the watermark.
const DefaultTolerance = progress.DefaultTolerance

// Options tunes a [Pipeline]. The zero value suits a live service.
type Options struct {
	// Time says where timestamps come from. The zero value is processing time.
	Time Time
	// Shards is the number of goroutines that own windows. The default is half
	// of GOMAXPROCS, since senders need cores too.
	Shards int
	// QueueSize is how many single events a shard holds before senders wait:
	// 8192 by default. Batches have about four times that room. The room
	// of all shards together may take at most [ring.MaxBytes].
	QueueSize int
	// ConcurrentSink lets shards call the sink at the same time. One key's
	// results still come in order.
	ConcurrentSink bool
	// IdleTimeout is as in [window.Options], on the chosen kind of time.
	IdleTimeout time.Duration
	// MaxKeys is as in [window.Options], for all shards together.
	MaxKeys int
	// Feeds names the sources of an event-time pipeline, if they may run apart.
	// Events are then sent through [Pipeline.Feed], and the slowest feed that
	// is not idle sets the watermark.
	Feeds []string
	// FeedIdleTimeout makes a feed idle once it has sent nothing for that long
	// on the clock. Without it, a silent feed holds every window open.
	FeedIdleTimeout time.Duration
}

// Time is a kind of time. The zero value is processing time: the pipeline stamps
// each event as it accepts it, and windows fire by the clock.
type Time struct {
	mode   mode
	policy progress.Policy
}

type mode uint8

const (
	processing mode = iota
	eventTime
	manual
)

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
func Manual() Time { return Time{mode: manual} }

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

func (o Options) withDefaults() Options {
	o.Shards = cmp.Or(o.Shards, min(max(1, runtime.GOMAXPROCS(0)/2), MaxShards))
	o.QueueSize = cmp.Or(o.QueueSize, 8192)
	o.Feeds = slices.Clone(o.Feeds)
	return o
}

func (o Options) engine() window.Options {
	return window.Options{IdleTimeout: o.IdleTimeout, MaxKeys: o.MaxKeys}
}

func (o Options) validate() error {
	if err := cmp.Or(
		checkRange("Shards", o.Shards, MaxShards),
		checkRange("QueueSize", o.QueueSize, MaxQueueSize),
		checkRange("the number of Feeds", len(o.Feeds), MaxFeeds),
		checkRange("lag", o.Time.policy.Lag, window.MaxDuration),
		checkRange("tolerance", o.Time.policy.Tolerance, window.MaxDuration),
		checkRange("FeedIdleTimeout", o.FeedIdleTimeout, window.MaxDuration),
	); err != nil {
		return err
	}
	switch {
	case o.Time.mode != eventTime && o.Time != (Time{mode: o.Time.mode}):
		return fmt.Errorf("batch: Recorded and WithTolerance need EventTime, not %v", o.Time.mode)
	case o.Time.mode != eventTime && len(o.Feeds) > 0:
		return fmt.Errorf("batch: Feeds %q need EventTime, not %v", o.Feeds, o.Time.mode)
	case o.FeedIdleTimeout > 0 && len(o.Feeds) == 0:
		return fmt.Errorf("batch: FeedIdleTimeout %v needs Feeds", o.FeedIdleTimeout)
	}
	for i, name := range o.Feeds {
		if slices.Contains(o.Feeds[:i], name) {
			return fmt.Errorf("batch: Feeds has %q twice", name)
		}
	}
	return nil
}

// checkRoom refuses queues and pools that would exhaust memory.
func (o Options) checkRoom(eventSize uintptr) error {
	const queueAndPool = 5
	if need := queueAndPool * float64(o.Shards) * float64(o.QueueSize) * float64(eventSize); need > ring.MaxBytes {
		return fmt.Errorf("batch: QueueSize %d with Shards %d needs %.0f bytes, above the limit of %d", o.QueueSize, o.Shards, need, uint64(ring.MaxBytes))
	}
	return nil
}

func checkRange[T int | time.Duration](field string, value, limit T) error {
	if value < 0 || value > limit {
		return fmt.Errorf("batch: %s %v is out of range: want 0 to %v", field, value, limit)
	}
	return nil
}
