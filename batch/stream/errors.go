package stream

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/sash/sash/internal/goroutine"
)

// ErrGraceExpired is the error of a run that was told to stop, and could not
// finish within [Options.Grace]. Values or the last checkpoint may be missing.
var ErrGraceExpired = errors.New("stream: the grace has expired")

// PanicError is the error of a run in which one of the user's functions
// panicked. Its fields are Value, what was passed to panic, and Stack.
type PanicError = goroutine.PanicError

var errUnset = errors.New("stream: a stream, source or function is nil")

// guarded returns the error of f, or its panic.
func guarded(f func() error) (err error) {
	goroutine.Guard(func() { err = f() }, func(died *PanicError) { err = died })
	return err
}

// outlast returns a context that ends when ctx has been over for the grace.
func outlast(ctx context.Context, grace time.Duration) (_ context.Context, release func()) {
	lasting, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	var watcher sync.WaitGroup
	watcher.Go(func() {
		select {
		case <-ctx.Done():
			select {
			case <-time.After(grace):
				cancel(ErrGraceExpired)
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

// blameGrace keeps work that the grace cut short from passing for a clean stop,
// which callers know by context.Canceled.
func blameGrace(lasting context.Context, err error) error {
	if lasting.Err() != nil && errors.Is(err, context.Canceled) {
		return fmt.Errorf("%w: %s", ErrGraceExpired, err.Error())
	}
	return err
}
