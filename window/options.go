package window

import (
	"errors"
	"fmt"
	"time"

	"github.com/sash/sash/internal/engine"
	"github.com/sash/sash/internal/keytable"
	"github.com/sash/sash/internal/raw"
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
		const format = "window: IdleTimeout %v needs a count window: the keys of %q go with their last window"
		return fmt.Errorf(format, o.IdleTimeout, spec)
	}
	return nil
}

// newEngine checks the arguments of NewKeyed that have no type parameter, and returns its engine.
func newEngine(config engine.Config, spec Spec, options []Options, emit func(raw.Pointer)) (*engine.Engine, error) {
	var o Options
	if len(options) > 1 {
		return nil, fmt.Errorf("window: got %d Options, want at most one", len(options))
	} else if len(options) == 1 {
		o = options[0]
	}
	if err := o.Validate(spec); err != nil {
		return nil, err
	}
	if emit == nil {
		return nil, errors.New("window: emit is nil")
	}
	config.HasLag = o.Watermark.follows
	config.Lag = o.Watermark.lag
	config.IdleTimeout = o.IdleTimeout
	config.MaxKeys = o.MaxKeys
	return engine.New(config, emit), nil
}
