package stream

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/sash/sash/batch/store"
	"github.com/sash/sash/window"
)

// Options tunes a run. With the zero value it keeps no checkpoints.
type Options struct {
	// Store keeps checkpoints: the sources' positions, all window state and the
	// sink's commit mark, together. A run starts from the one that it finds, and
	// refuses one that is damaged or from another topology.
	Store store.Store
	// CheckpointEvery is the time between checkpoints: a second by default.
	CheckpointEvery time.Duration
	// Grace is how long the sink and the store get to finish once the run's
	// context has ended: five seconds by default. Sources read ahead by about as
	// much as the run gets through in a fifth of it.
	Grace time.Duration
}

// resolveOptions checks the optional argument of a sink method, and fills in its defaults.
func resolveOptions(options []Options) (Options, error) {
	var o Options
	if len(options) > 1 {
		return o, fmt.Errorf("stream: got %d Options, want at most one", len(options))
	}
	if len(options) == 1 {
		o = options[0]
	}
	if o.CheckpointEvery > 0 && o.Store == nil {
		return o, fmt.Errorf("stream: CheckpointEvery %v needs a Store", o.CheckpointEvery)
	}
	o.CheckpointEvery = cmp.Or(o.CheckpointEvery, time.Second)
	o.Grace = cmp.Or(o.Grace, 5*time.Second)
	return o, errors.Join(checkDuration("CheckpointEvery", o.CheckpointEvery), checkDuration("Grace", o.Grace))
}

func checkDuration(field string, d time.Duration) error {
	if d < 0 || d > window.MaxDuration {
		return fmt.Errorf("stream: %s %v is out of range: want 0 to %v", field, d, window.MaxDuration)
	}
	return nil
}
