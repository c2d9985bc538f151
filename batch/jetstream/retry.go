package jetstream

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"
)

const (
	// attemptTimeout is short, because a request to a leader that has gone gets no answer.
	attemptTimeout = 2 * time.Second
	retryPause     = 100 * time.Millisecond
	// defaultPatience is how long retry keeps trying. It outlasts an election or a restart,
	// and is within the two minutes for which a server knows a message that is published again.
	defaultPatience = time.Minute
)

// errUnavailable is a fault that has outlasted the job's patience, and may yet pass.
var errUnavailable = errors.New("jetstream: the cluster is unavailable")

// final marks an error that another attempt would only repeat.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

// retry calls attempt until it succeeds, fails for good, or the job's patience runs out.
func (j *Job) retry(ctx context.Context, attempt func(context.Context) error) error {
	deadline := time.Now().Add(j.patience)
	for {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		attemptCtx, cancel := context.WithTimeout(ctx, attemptTimeout)
		err := attempt(attemptCtx)
		cancel()
		if err == nil || isFinal(err) {
			return err
		}
		if time.Now().After(deadline) {
			verdict := errUnavailable
			// A cluster that is starting may not find a stream either, but not for this long.
			if errors.Is(err, js.ErrStreamNotFound) {
				verdict = ErrChanged
			}
			return fmt.Errorf("%w: after trying for %v: %w", verdict, j.patience, err)
		}
		if !sleep(ctx, retryPause) {
			return fmt.Errorf("%w (while retrying: %w)", context.Cause(ctx), err)
		}
	}
}

// isFinal reports whether another attempt would only fail in the same way.
func isFinal(err error) bool {
	if _, ok := errors.AsType[final](err); ok {
		return true
	}
	return errors.Is(err, nats.ErrConnectionClosed) ||
		errors.Is(err, nats.ErrMaxPayload) ||
		errors.Is(err, nats.ErrAuthorization) ||
		errors.Is(err, js.ErrJetStreamNotEnabledForAccount)
}

// isStale reports whether a publish expected another last sequence, or met
// another publish to its subject that was still under way.
func isStale(err error) bool {
	api, ok := errors.AsType[*js.APIError](err)
	if !ok {
		return false
	}
	return api.ErrorCode == js.JSErrCodeStreamWrongLastSequence ||
		api.ErrorCode == js.JSErrCodeStreamWrongLastSequenceConstant
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// lastOf returns the last message on a subject: an empty one if there is none.
func lastOf(ctx context.Context, s js.Stream, subject string) (*js.RawStreamMsg, error) {
	msg, err := s.GetLastMsgForSubject(ctx, subject)
	if errors.Is(err, js.ErrMsgNotFound) {
		return new(js.RawStreamMsg), nil
	}
	return msg, err
}
