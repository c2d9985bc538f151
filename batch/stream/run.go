package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sash/sash/batch/store"
	"github.com/sash/sash/internal/clock"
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

func settle(options []Options) (o Options, err error) {
	if len(options) > 1 {
		return o, fmt.Errorf("stream: got %d Options, want at most one", len(options))
	} else if len(options) == 1 {
		o = options[0]
	}
	if o.CheckpointEvery > 0 && o.Store == nil {
		return o, fmt.Errorf("stream: CheckpointEvery %v needs a Store", o.CheckpointEvery)
	}
	o.CheckpointEvery, o.Grace = cmp.Or(o.CheckpointEvery, time.Second), cmp.Or(o.Grace, 5*time.Second)
	return o, errors.Join(checkDuration("CheckpointEvery", o.CheckpointEvery), checkDuration("Grace", o.Grace))
}

func checkDuration(field string, d time.Duration) error {
	if d < 0 || d > window.MaxDuration {
		return fmt.Errorf("stream: %s %v is out of range: want 0 to %v", field, d, window.MaxDuration)
	}
	return nil
}

// run is one execution of a topology. Its driver, the caller's goroutine, owns
// all state, so a checkpoint between two arrivals is consistent.
type run struct {
	options Options
	clock   *clock.Clock
	started window.Time
	caller  context.Context

	// These are filled in as the stages are built.
	readers  []*reader
	inlets   []inlet
	parts    []part
	sleepers []sleeper
	lostHook bool // OnLate was set where no Window follows

	// arrivals has each inlet at most once, and then nil when the readers have stopped.
	arrivals chan inlet
	drained  bool // the nil has come

	// An empty batch may be news about time. These are dawn for any other. They
	// stand in for the clock, which has also run while the driver was held up.
	tickAt   window.Time // the driver has taken all that was read before this
	silentAt window.Time // the source had caught up at this time, and nothing had come
	checkpoints
}

// inlet is where a source's values enter the driver.
type inlet interface {
	resume(ctx context.Context) error
	// arrive passes on what the source has given since the last time.
	arrive() error
	// tick passes on an empty batch, which tells the stages the time.
	tick(now window.Time, last bool) error
	ended() bool
}

// sleeper is a stage that waits for the clock, or for never.
type sleeper interface{ wakeAt() window.Time }

func (r *run) now() window.Time { return window.Time(r.clock.Now()) }

// outlet is where a run's values go.
type outlet[T any] struct {
	needs     needs
	committer transactions // nil for a plain sink
	write     func(context.Context, *batch[struct{}, T]) error
}

// execute runs s into out, whose context outlasts ctx by the grace.
func execute[T any](ctx context.Context, s Stream[T], options []Options, out outlet[T]) error {
	o, err := settle(options)
	if err != nil {
		return err
	}
	r := &run{options: o, clock: clock.New(time.Now), caller: ctx, tickAt: dawn, silentAt: dawn}
	r.started, r.committer = r.now(), out.committer
	lasting, release := outlast(ctx, o.Grace)
	defer release()
	if err := s.driven().connect(r, out.needs, func(b *batch[struct{}, T]) error {
		if len(b.values) == 0 {
			return nil
		}
		if err := out.write(lasting, b); err != nil {
			return fmt.Errorf("stream: sink: %w", err)
		}
		return nil
	}); err != nil {
		return err
	}
	if r.lostHook || s.onLate != nil {
		return errors.New("stream: OnLate must come right before a Window")
	}
	if err := r.restore(ctx); err != nil {
		return err
	}
	return r.drive(lasting)
}
