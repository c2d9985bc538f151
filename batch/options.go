package batch

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/sash/sash/internal/engine"
	"github.com/sash/sash/ring"
	"github.com/sash/sash/window"
)

// The limits of [Options].
const (
	MaxShards    = 256
	MaxQueueSize = 1 << 24
	MaxFeeds     = 1024 // each send looks at them all
)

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

// resolve checks the options for a pipeline whose queued events take eventSize
// bytes each, and returns them with the defaults filled in.
func (o Options) resolve(eventSize uintptr) (Options, error) {
	if err := o.validate(); err != nil {
		return Options{}, err
	}
	o = o.withDefaults()
	if err := o.checkMemory(eventSize); err != nil {
		return Options{}, err
	}
	return o, nil
}

func (o Options) withDefaults() Options {
	o.Shards = cmp.Or(o.Shards, min(max(1, runtime.GOMAXPROCS(0)/2), MaxShards))
	o.QueueSize = cmp.Or(o.QueueSize, 8192)
	o.Feeds = slices.Clone(o.Feeds) // the caller may go on to change its slice
	return o
}

// validate checks all but IdleTimeout and MaxKeys, which the engines check.
func (o Options) validate() error {
	err := cmp.Or(
		checkRange("Shards", o.Shards, MaxShards),
		checkRange("QueueSize", o.QueueSize, MaxQueueSize),
		checkRange("the number of Feeds", len(o.Feeds), MaxFeeds),
		checkRange("lag", o.Time.policy.Lag, window.MaxDuration),
		checkRange("tolerance", o.Time.policy.Tolerance, window.MaxDuration),
		checkRange("FeedIdleTimeout", o.FeedIdleTimeout, window.MaxDuration),
	)
	if err != nil {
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

// checkMemory refuses queues and pools that would exhaust memory.
func (o Options) checkMemory(eventSize uintptr) error {
	const queueAndPool = 5 // a shard's pool holds four times as many events as its queue
	need := queueAndPool * float64(o.Shards) * float64(o.QueueSize) * float64(eventSize)
	if need > ring.MaxBytes {
		return fmt.Errorf("batch: QueueSize %d with Shards %d needs %.0f bytes, above the limit of %d",
			o.QueueSize, o.Shards, need, uint64(ring.MaxBytes))
	}
	return nil
}

func checkRange[T int | time.Duration](field string, value, limit T) error {
	if value < 0 || value > limit {
		return fmt.Errorf("batch: %s %v is out of range: want 0 to %v", field, value, limit)
	}
	return nil
}

// configure checks the options that are the engines', and puts them in their config.
func (o Options) configure(config *engine.Config, spec window.Spec) error {
	config.IdleTimeout = o.IdleTimeout
	config.MaxKeys = o.MaxKeys
	return window.Options{IdleTimeout: o.IdleTimeout, MaxKeys: o.MaxKeys}.Validate(spec)
}
