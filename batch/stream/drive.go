package stream

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/sash/sash/window"
)

// drive starts the readers, works until they have stopped, and waits for them.
func (r *run) drive(lasting context.Context) (err error) {
	reading, stop := context.WithCancel(r.caller)
	r.arrivals = make(chan inlet, len(r.inlets)+1)
	faults := make([]error, len(r.readers))
	var readers, closer sync.WaitGroup
	for i, source := range r.readers {
		readers.Go(func() {
			source.work(reading, func(fault error) {
				faults[i] = fault
				stop()
			})
		})
	}
	closer.Go(func() {
		readers.Wait()
		r.arrivals <- nil
	})
	defer func() {
		stop()
		closer.Wait()
		if err = errors.Join(err, errors.Join(faults...)); err == nil && !r.ended() {
			err = context.Cause(r.caller)
		}
	}()
	return blameGrace(lasting, r.work(lasting))
}

func (r *run) ended() bool {
	return !slices.ContainsFunc(r.inlets, func(i inlet) bool { return !i.ended() })
}

// work takes arrivals until every reader has stopped, and then winds up: with a
// checkpoint if there is a store, and otherwise by emitting the open windows.
func (r *run) work(ctx context.Context) (err error) {
	timer, alarm := time.NewTimer(time.Hour), never
	defer timer.Stop()
	// A feed that had ended by the checkpoint may have a new source, and Merge learns so here.
	for err = r.tick(r.now(), false); err == nil && !r.drained; {
		if wake := r.wakeAt(); wake != never {
			now := r.now()
			if wake <= now {
				err = r.onTime(ctx, now)
				continue
			}
			if wake < alarm { // timers stop while a machine sleeps, so none is long
				alarm = min(wake, now.Add(time.Second))
				timer.Reset(alarm.Sub(now))
			}
		}
		select {
		case <-timer.C:
			alarm = never
		case i := <-r.arrivals:
			err = r.take(i)
		}
	}
	if err == nil {
		err = r.tick(r.now(), r.options.Store == nil)
	}
	if err == nil {
		err = r.checkpoint(ctx)
	}
	return err
}

func (r *run) wakeAt() window.Time {
	wake := r.nextCheckpoint()
	for _, s := range r.sleepers {
		wake = min(wake, s.wakeAt())
	}
	return wake
}

func (r *run) take(i inlet) error {
	if i == nil {
		r.drained = true
		return nil
	}
	return i.arrive()
}

// onTime takes what arrived before now, and only then tells the stages the time.
func (r *run) onTime(ctx context.Context, now window.Time) error {
	for range len(r.arrivals) {
		if err := r.take(<-r.arrivals); err != nil {
			return err
		}
	}
	if err := r.tick(now, false); err != nil || r.nextCheckpoint() > now {
		return err
	}
	return r.checkpoint(ctx)
}

func (r *run) tick(now window.Time, last bool) error {
	r.tickAt = now
	defer func() { r.tickAt = dawn }()
	for _, i := range r.inlets {
		if err := i.tick(now, last); err != nil {
			return err
		}
	}
	return nil
}
