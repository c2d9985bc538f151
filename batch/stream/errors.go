package stream

import (
	"errors"

	"github.com/sash/sash/internal/goroutine"
)

// ErrGraceExpired is the error of a run that was told to stop, and could not
// finish within [Options.Grace]. Values or the last checkpoint may be missing.
var ErrGraceExpired = errors.New("stream: the grace has expired")

// PanicError is the error of a run in which one of the user's functions
// panicked. Its fields are Value, what was passed to panic, and Stack.
type PanicError = goroutine.PanicError

var errUnset = errors.New("stream: a stream, source or function is nil")
