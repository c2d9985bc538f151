package stream

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/sash/sash/window"
)

// drive starts a goroutine for each source, and does the driver's work until they have
// stopped. It waits for them however it ends, even in a panic.
func (r *run) drive(graceCtx context.Context) (err error) {
	readCtx, stopReaders := context.WithCancel(r.callerCtx)
	r.ready = make(chan *handoff, len(r.handoffs)+1)
	readErrs := make([]error, len(r.handoffs))
	var readers, watcher sync.WaitGroup
	for i, h := range r.handoffs {
		readers.Go(func() {
			h.reader.readAll(readCtx, func(err error) {
				readErrs[i] = err
				stopReaders()
			})
		})
	}
	watcher.Go(func() {
		readers.Wait()
		r.ready <- nil
	})
	defer func() {
		stopReaders()
		watcher.Wait()
		err = errors.Join(err, errors.Join(readErrs...))
		if err == nil && !r.sourcesEnded() {
			err = context.Cause(r.callerCtx)
		}
	}()
	return blameGrace(graceCtx, r.work(graceCtx))
}

// sourcesEnded reports whether the driver has seen the end of every source.
func (r *run) sourcesEnded() bool {
	for _, h := range r.handoffs {
		if !h.position.ended {
			return false
		}
	}
	return true
}

// work passes on what the sources produce until every reader has stopped. Then it winds
// up: with a checkpoint if there is a store, and otherwise by emitting the open windows.
func (r *run) work(ctx context.Context) error {
	// A feed that had ended by the checkpoint may have a new source. This tells Merge so.
	if err := r.tick(r.now(), false); err != nil {
		return err
	}
	if err := r.loop(ctx); err != nil {
		return err
	}
	endStreams := r.options.Store == nil
	if err := r.tick(r.now(), endStreams); err != nil {
		return err
	}
	return r.checkpoint(ctx)
}

// loop serves handoffs and deadlines as they come, until every reader has stopped.
func (r *run) loop(ctx context.Context) error {
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	timerAt := maxTime // when the timer goes off, or maxTime if nothing depends on it
	for !r.readersStopped {
		if deadline := r.deadline(); deadline != maxTime {
			now := r.now()
			if deadline <= now {
				if err := r.onDeadline(ctx, now); err != nil {
					return err
				}
				continue
			}
			if deadline < timerAt {
				// Timers stand still while the machine is suspended, so none is set for long.
				timerAt = min(deadline, now.Add(time.Second))
				timer.Reset(timerAt.Sub(now))
			}
		}
		select {
		case <-timer.C:
			timerAt = maxTime
		case h := <-r.ready:
			if err := r.onReady(h); err != nil {
				return err
			}
		}
	}
	return nil
}

// deadline returns when the next tick or checkpoint is due, or maxTime if none is.
func (r *run) deadline() window.Time {
	deadline := r.nextCheckpoint()
	for _, s := range r.timed {
		deadline = min(deadline, s.deadline())
	}
	return deadline
}

// onReady handles what has been received from r.ready.
func (r *run) onReady(h *handoff) error {
	if h == nil {
		r.readersStopped = true
		return nil
	}
	return h.drain()
}

// onDeadline tells the stages the time, and saves a checkpoint if one is due. It first
// drains what was read before now, so that those values are in the windows that fire.
func (r *run) onDeadline(ctx context.Context, now window.Time) error {
	for range len(r.ready) {
		if err := r.onReady(<-r.ready); err != nil {
			return err
		}
	}
	if err := r.tick(now, false); err != nil {
		return err
	}
	if r.nextCheckpoint() > now {
		return nil
	}
	return r.checkpoint(ctx)
}

// tick sends an empty batch from each source, which tells the stages the time. If last
// is set, it also ends the sources' streams.
func (r *run) tick(now window.Time, last bool) error {
	r.tickAt = now
	defer func() { r.tickAt = minTime }()
	for _, h := range r.handoffs {
		if err := h.tick(now, last); err != nil {
			return err
		}
	}
	return nil
}
