package stream

import (
	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/window"
)

// An engine keeps the windows of a window stage. It emits results, and reports late
// events, before the call that caused them returns. It keeps no argument.
//
// Keys and values must be of the types that the engine was made for. A method without
// a comment is like that of [window.Keyed].
type engine interface {
	// Add adds one event.
	Add(key, value raw.Pointer, t window.Time) error
	// AddBatch adds events in order. There is a time for each, one for all, or none if
	// the windows need none. Unless watermarks is empty, the engine advances to
	// watermarks[i] before it adds event i.
	AddBatch(keys, values raw.Slice, times, watermarks []window.Time) error

	Advance(watermark window.Time)
	Watermark() window.Time
	Due() (window.Time, bool)

	// Finish emits the open windows, marked Partial. It leaves the engine as empty as a
	// new one, watermark included, so that a snapshot can still be taken.
	Finish()
	// IgnoreLate removes the hook for late events. That hook may call it.
	IgnoreLate()

	CanSnapshot() error
	AppendSnapshot(dst []byte) ([]byte, error)
	Restore(snapshot []byte) error
}

// newEngine returns an engine that calls emit with each result, and onLate with each late event.
func newEngine[K comparable, In, Acc, Out any](
	spec window.Spec,
	agg aggregate.Aggregator[In, Acc, Out],
	emit func(window.Result[K, Out]),
	onLate func(window.Event[K, In]),
) (engine, error) {
	keyed, err := window.NewKeyed(spec, agg, emit)
	if err != nil {
		return nil, err
	}
	keyed.OnLate(onLate)
	return &keyedEngine[K, In, Out]{keyed: keyed, emit: emit}, nil
}

// keyedEngine makes an engine of a window.Keyed.
type keyedEngine[K comparable, In, Out any] struct {
	keyed *window.Keyed[K, In, Out]
	emit  func(window.Result[K, Out])
}

func (e *keyedEngine[K, In, Out]) Add(key, value raw.Pointer, t window.Time) error {
	return e.keyed.Add(*(*K)(key), t, *(*In)(value))
}

func (e *keyedEngine[K, In, Out]) AddBatch(keys, values raw.Slice, times, watermarks []window.Time) error {
	return e.keyed.AddMarked(raw.Values[K](keys), times, watermarks, raw.Values[In](values))
}

func (e *keyedEngine[K, In, Out]) Advance(watermark window.Time) { e.keyed.Advance(watermark) }

func (e *keyedEngine[K, In, Out]) Watermark() window.Time { return e.keyed.Watermark() }

func (e *keyedEngine[K, In, Out]) Due() (window.Time, bool) { return e.keyed.Due() }

func (e *keyedEngine[K, In, Out]) Finish() {
	e.keyed.Close()
	e.keyed = e.keyed.Shard(e.emit)
}

func (e *keyedEngine[K, In, Out]) IgnoreLate() { e.keyed.OnLate(nil) }

func (e *keyedEngine[K, In, Out]) CanSnapshot() error { return e.keyed.CanSnapshot() }

func (e *keyedEngine[K, In, Out]) AppendSnapshot(dst []byte) ([]byte, error) {
	return e.keyed.AppendSnapshot(dst)
}

func (e *keyedEngine[K, In, Out]) Restore(snapshot []byte) error { return e.keyed.Restore(snapshot) }
