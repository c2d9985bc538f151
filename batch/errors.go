package batch

import (
	"errors"
	"fmt"

	"github.com/sash/sash/internal/goroutine"
	"github.com/sash/sash/window"
)

var (
	// ErrFull is the error of TrySend when the key's shard has no room.
	ErrFull = errors.New("batch: shard is full")
	// ErrClosed is the error of a call after Close or Suspend.
	ErrClosed = errors.New("batch: pipeline is closed")
	// ErrReentrant is the error of a call from the pipeline's own sink, hook or
	// aggregator that would have to wait, and so would wait for itself.
	ErrReentrant = errors.New("batch: the pipeline's own sink, hook or aggregator cannot wait for it")
)

// PanicError is a panic, or a runtime.Goexit, in a sink, hook or aggregator. Its
// fields are Value, what was passed to panic, and Stack.
type PanicError = goroutine.PanicError

// SinkError is the error of Close after the sink has failed.
type SinkError[K comparable, Out any] struct {
	Err error
	// Undelivered is every result from the failed call on, each key's in order.
	Undelivered []window.Result[K, Out]
}

func (e *SinkError[K, Out]) Error() string {
	return fmt.Sprintf("%v; %d results were not delivered", e.Err, len(e.Undelivered))
}

// Unwrap returns the sink's error.
func (e *SinkError[K, Out]) Unwrap() error { return e.Err }

// DropError says what was lost when a pipeline stopped short.
type DropError struct {
	Cause   error  // a *PanicError, or the error of Close's context
	Events  uint64 // accepted, but never aggregated
	Results uint64 // computed, but never delivered
	Keys    int    // whose open windows were never emitted
}

func (e *DropError) Error() string {
	return fmt.Sprintf("batch: dropped %d events, %d results and the open windows of %d keys: %v",
		e.Events, e.Results, e.Keys, e.Cause)
}

// Unwrap returns the cause.
func (e *DropError) Unwrap() error { return e.Cause }
