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
	// A request is lost, not answered, when a leader goes, so none waits long.
	attemptTimeout = 2 * time.Second
	retryPause     = 100 * time.Millisecond
	// patience outlasts an election or a restart, and is within the two minutes
	// for which a server knows a message that is published again.
	patience = time.Minute
)

// errUnavailable is a fault that has outlasted patience, and may yet pass.
var errUnavailable = errors.New("jetstream: the cluster is unavailable")

// final marks an error that another attempt would only repeat.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

// retry calls attempt until it succeeds, fails for good, or patience runs out.
func (j *Job) retry(ctx context.Context, attempt func(context.Context) error) error {
	for deadline := time.Now().Add(j.patience); ; {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		short, cancel := context.WithTimeout(ctx, attemptTimeout)
		err := attempt(short)
		cancel()
		if err == nil || isFinal(err) {
			return err
		}
		if time.Now().After(deadline) {
			verdict := errUnavailable
			if errors.Is(err, js.ErrStreamNotFound) { // a cluster that is starting may say so too, but not for long
				verdict = ErrChanged
			}
			return fmt.Errorf("%w: after trying for %v: %w", verdict, j.patience, err)
		}
		if !sleep(ctx, retryPause) {
			return fmt.Errorf("%w (while retrying: %w)", context.Cause(ctx), err)
		}
	}
}

func isFinal(err error) bool {
	if _, ok := errors.AsType[final](err); ok {
		return true
	}
	for _, cause := range []error{nats.ErrConnectionClosed, nats.ErrMaxPayload, nats.ErrAuthorization, js.ErrJetStreamNotEnabledForAccount} {
		if errors.Is(err, cause) {
			return true
		}
	}
	return false
}

// isStale reports whether a publish expected another last sequence, or met
// another publish to its subject that was still under way.
func isStale(err error) bool {
	api, ok := errors.AsType[*js.APIError](err)
	return ok && (api.ErrorCode == js.JSErrCodeStreamWrongLastSequence || api.ErrorCode == js.JSErrCodeStreamWrongLastSequenceConstant)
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
