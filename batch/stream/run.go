package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sash/sash/batch/store"
	"github.com/sash/sash/internal/clock"
	"github.com/sash/sash/internal/goroutine"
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
	// context has ended: five seconds by default.
	Grace time.Duration
}

// run is one execution of a topology. Its driver, the caller's goroutine, owns
// all state, so a checkpoint between two batches is consistent.
type run struct {
	options Options
	clock   *clock.Clock
	started window.Time

	// These are filled in as the stages are built.
	readers    map[*origin]*reader
	goroutines []func(context.Context) error
	inlets     []inlet
	parts      []part
	sleepers   []sleeper
	lostHook   bool // OnLate was set where no Window follows

	arrivals chan arrival
	failed   chan struct{} // closed once the driver takes no more
	ticking  bool          // the batch in hand is a tick
	caughtUp bool          // it is a source's word that nothing has come
	checkpoints
}

type arrival interface{ arrive() error }

// inlet is where a source's batches enter the driver.
type inlet interface {
	resume(ctx context.Context) error
	// tick passes on an empty batch, which tells the stages the time.
	tick(now window.Time, last bool) error
	ended() bool
}

// sleeper is a stage that waits for the clock, or for never.
type sleeper interface{ wakeAt() window.Time }

func (r *run) now() window.Time { return window.Time(r.clock.Now()) }

func newRun(options []Options) (*run, error) {
	if len(options) > 1 {
		return nil, fmt.Errorf("stream: got %d Options, want at most one", len(options))
	}
	var o Options
	if len(options) == 1 {
		o = options[0]
	}
	if o.CheckpointEvery < 0 || o.Grace < 0 {
		return nil, fmt.Errorf("stream: CheckpointEvery %v or Grace %v is below 0", o.CheckpointEvery, o.Grace)
	}
	if o.CheckpointEvery > 0 && o.Store == nil {
		return nil, fmt.Errorf("stream: CheckpointEvery %v needs a Store", o.CheckpointEvery)
	}
	o.CheckpointEvery, o.Grace = cmp.Or(o.CheckpointEvery, time.Second), cmp.Or(o.Grace, 5*time.Second)
	r := &run{options: o, clock: clock.New(time.Now), readers: map[*origin]*reader{}, failed: make(chan struct{})}
	r.started = r.now()
	return r, nil
}

// execute runs s into sink, whose context outlasts ctx by the grace.
func execute[T any](ctx context.Context, s Stream[T], options []Options, wanted needs, committer transactions, sink func(context.Context, *batch[struct{}, T]) error) error {
	r, err := newRun(options)
	if err != nil {
		return err
	}
	lasting, release := outlast(ctx, r.options.Grace)
	defer release()
	r.committer = committer
	if err := s.driven().connect(r, wanted, func(b *batch[struct{}, T]) error {
		if len(b.values) == 0 {
			return nil
		}
		return sink(lasting, b)
	}); err != nil {
		return err
	}
	if r.lostHook || s.onLate != nil {
		return errors.New("stream: OnLate must come right before a Window")
	}
	if err := r.restore(ctx); err != nil {
		return err
	}
	return r.drive(ctx, lasting)
}

func outlast(ctx context.Context, grace time.Duration) (context.Context, func()) {
	lasting, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	var watcher sync.WaitGroup
	watcher.Go(func() {
		select {
		case <-ctx.Done():
			select {
			case <-time.After(grace):
				cancel(context.Cause(ctx))
			case <-lasting.Done():
			}
		case <-lasting.Done():
		}
	})
	return lasting, func() {
		cancel(nil)
		watcher.Wait()
	}
}

func (r *run) drive(ctx, lasting context.Context) error {
	reading, stop := context.WithCancelCause(ctx)
	r.arrivals = make(chan arrival, readAhead*len(r.inlets))
	var readers, closer sync.WaitGroup
	for _, read := range r.goroutines {
		readers.Go(func() {
			goroutine.Guard(func() {
				if err := read(reading); err != nil {
					stop(err)
				}
			}, func(died *PanicError) { stop(died) })
		})
	}
	closer.Go(func() {
		readers.Wait()
		close(r.arrivals)
	})
	defer func() {
		stop(nil)
		close(r.failed)
		closer.Wait()
	}()
	var err error
	goroutine.Guard(func() { err = r.work(reading, lasting) }, func(died *PanicError) { err = died })
	return err
}

// work takes batches until every reader has stopped, and then winds up: with a
// checkpoint if there is a store, and otherwise by emitting the open windows.
func (r *run) work(reading, lasting context.Context) error {
	timer, alarm := time.NewTimer(time.Hour), never
	defer timer.Stop()
	for open := true; open; {
		now, wake := r.now(), r.nextCheckpoint()
		for _, s := range r.sleepers {
			wake = min(wake, s.wakeAt())
		}
		if wake <= now {
			if err := r.onTime(lasting, now); err != nil {
				return err
			}
			continue
		}
		if wake < alarm { // timers stop while a machine sleeps, so none is long
			alarm = min(wake, now.Add(time.Second))
			timer.Reset(alarm.Sub(now))
		}
		var a arrival
		select {
		case <-timer.C:
			alarm = never
		case a, open = <-r.arrivals:
		}
		if a != nil {
			if err := a.arrive(); err != nil {
				return err
			}
		}
	}
	if !slices.ContainsFunc(r.inlets, func(i inlet) bool { return !i.ended() }) {
		return r.checkpoint(lasting)
	}
	err := r.tick(r.now(), r.options.Store == nil)
	if err == nil {
		err = r.checkpoint(lasting)
	}
	if err != nil && !errors.Is(err, context.Cause(reading)) {
		return errors.Join(context.Cause(reading), err)
	}
	return context.Cause(reading)
}

// onTime takes what arrived before now, and only then tells the stages the time.
func (r *run) onTime(ctx context.Context, now window.Time) error {
	for range len(r.arrivals) {
		if err := (<-r.arrivals).arrive(); err != nil {
			return err
		}
	}
	if err := r.tick(now, false); err != nil || r.nextCheckpoint() > now {
		return err
	}
	return r.checkpoint(ctx)
}

func (r *run) tick(now window.Time, last bool) error {
	r.ticking = true
	defer func() { r.ticking = false }()
	for _, i := range r.inlets {
		if err := i.tick(now, last); err != nil {
			return err
		}
	}
	return nil
}

// PanicError is the error of a run in which one of the user's functions
// panicked. Its fields are Value, what was passed to panic, and Stack.
type PanicError = goroutine.PanicError
