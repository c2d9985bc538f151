package window

import (
	"fmt"
	"time"

	"github.com/sash/sash/internal/keytable"
)

// MaxKeys bounds the keys of one engine, and so [Options.MaxKeys].
const MaxKeys = keytable.MaxLen

// Options tunes a [Keyed] or a [Duration]. With the zero value the caller alone
// moves time, and keys are neither capped nor timed out.
type Options struct {
	// Watermark says how events move time.
	Watermark Watermark
	// IdleTimeout deletes a count window's key once the watermark is that far
	// past its last event. A time window's key goes with its last window.
	IdleTimeout time.Duration
	// MaxKeys caps the keys held at once. An event that needs one more is
	// counted in [Stats] and handed to the hook of [Keyed.OnOverCap].
	MaxKeys int
}

// Watermark says how events move time. With the zero value they do not.
type Watermark struct {
	follows bool
	lag     time.Duration
}

// Lag keeps the watermark at the newest timestamp seen minus lag, so an event
// may come that much out of order and still join all its windows.
func Lag(lag time.Duration) Watermark { return Watermark{follows: true, lag: lag} }

// Validate returns an error that names the first field of spec or o that is
// out of range, or that does not fit the other.
func (o Options) Validate(spec Spec) error {
	if err := spec.Validate(); err != nil {
		return err
	}
	for _, err := range [...]error{
		checkRange("lag", o.Watermark.lag, 0, MaxDuration),
		checkRange("IdleTimeout", o.IdleTimeout, 0, MaxDuration),
		checkRange("MaxKeys", o.MaxKeys, 0, MaxKeys),
	} {
		if err != nil {
			return fmt.Errorf("window: %w", err)
		}
	}
	if o.IdleTimeout != 0 && spec.kind != KindCount {
		return fmt.Errorf("window: IdleTimeout %v needs a count window: the keys of %q go with their last window", o.IdleTimeout, spec)
	}
	return nil
}
