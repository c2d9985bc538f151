package stream

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// withGrace returns a context that ends, with the cause ErrGraceExpired, when ctx has been
// over for the grace. The caller must call release, which ends it and its goroutine.
func withGrace(ctx context.Context, grace time.Duration) (_ context.Context, release func()) {
	graceCtx, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	var watcher sync.WaitGroup
	watcher.Go(func() {
		select {
		case <-ctx.Done():
		case <-graceCtx.Done():
			return
		}
		select {
		case <-time.After(grace):
			cancel(ErrGraceExpired)
		case <-graceCtx.Done():
		}
	})
	return graceCtx, func() {
		cancel(nil)
		watcher.Wait()
	}
}

// blameGrace turns the error of work that the grace cut short into ErrGraceExpired. The
// result does not wrap context.Canceled, because callers take that for a clean stop.
func blameGrace(graceCtx context.Context, err error) error {
	if graceCtx.Err() != nil && errors.Is(err, context.Canceled) {
		return fmt.Errorf("%w: %s", ErrGraceExpired, err.Error())
	}
	return err
}
