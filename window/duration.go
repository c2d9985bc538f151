package window

import (
	"fmt"

	"github.com/sash/sash/aggregate"
)

// Duration is a [Keyed] without keys, for any window that goes by time. Its
// methods act as those of Keyed do.
type Duration[In, Out any] struct {
	keyed *Keyed[struct{}, In, Out]
}

// NewDuration returns an engine that calls emit with each result. It takes at
// most one Options.
func NewDuration[In, Acc, Out any](
	spec Spec, agg aggregate.Aggregator[In, Acc, Out], emit func(Result[struct{}, Out]), options ...Options,
) (*Duration[In, Out], error) {
	if spec.kind == KindCount {
		return nil, fmt.Errorf("window: spec %q goes by count, not by time: use NewCount", spec)
	}
	keyed, err := NewKeyed(spec, agg, emit, options...)
	if err != nil {
		return nil, err
	}
	return &Duration[In, Out]{keyed}, nil
}

// Add adds one event.
func (d *Duration[In, Out]) Add(t Time, value In) error { return d.keyed.Add(struct{}{}, t, value) }

// AddBatch adds events in order, with a time for each or one for all.
func (d *Duration[In, Out]) AddBatch(times []Time, values []In) error {
	return d.keyed.AddBatch(make([]struct{}, len(values)), times, values) // of no size, so not allocated
}

// Advance moves the watermark to t, and emits the windows that end by then.
func (d *Duration[In, Out]) Advance(t Time) { d.keyed.Advance(t) }

// Watermark returns how far time has moved.
func (d *Duration[In, Out]) Watermark() Time { return d.keyed.Watermark() }

// Due returns a watermark before which Advance emits nothing, or false if no
// window is open.
func (d *Duration[In, Out]) Due() (Time, bool) { return d.keyed.Due() }

// Current returns the next window due, as far as it has filled, or false if no
// window is open.
func (d *Duration[In, Out]) Current() (Result[struct{}, Out], bool) {
	return d.keyed.Current(struct{}{})
}

// OnLate sets the hook for events that come after all their windows have fired.
func (d *Duration[In, Out]) OnLate(hook func(Event[struct{}, In])) { d.keyed.OnLate(hook) }

// Stats returns the counts so far.
func (d *Duration[In, Out]) Stats() Stats { return d.keyed.Stats() }

// AppendSnapshot appends the watermark and every open window to dst.
func (d *Duration[In, Out]) AppendSnapshot(dst []byte) ([]byte, error) {
	return d.keyed.AppendSnapshot(dst)
}

// Restore loads a snapshot into an engine that has had no event.
func (d *Duration[In, Out]) Restore(snapshot []byte) error { return d.keyed.Restore(snapshot) }

// Close emits every open window, marked Partial.
func (d *Duration[In, Out]) Close() { d.keyed.Close() }
