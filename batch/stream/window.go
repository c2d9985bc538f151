package stream

import (
	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/engine"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/snapshot"
	"github.com/sash/sash/window"
)

// OnLate sets the hook for values that come too late for the [Window] that
// follows. Without one, the first is logged through [log/slog].
func (s Stream[T]) OnLate(hook func(window.Event[struct{}, T])) Stream[T] {
	s.onLate = hook
	s.plan.hasLateHook = hook != nil
	return s
}

// OnLate is [Stream.OnLate] for a keyed stream.
func (s Keyed[K, T]) OnLate(hook func(window.Event[K, T])) Keyed[K, T] {
	s.onLate = hook
	s.plan.hasLateHook = hook != nil
	return s
}

// Window returns the results of windows over a [Stream] or a [Keyed]. When the
// input ends, the open windows follow, marked Partial.
//
// Results carry time, so windows chain and none is late further on. A result's
// time is the last instant of its window or, if a count cut the window, that of
// the event that did.
func Window[K comparable, In, Acc, Out any](
	input Input[K, In], spec window.Spec, agg aggregate.Aggregator[In, Acc, Out],
) Stream[window.Result[K, Out]] {
	if input == nil {
		return Stream[window.Result[K, Out]]{}
	}
	events, hook := input.input()
	bind := func(w *windowStage) error {
		results := &typedColumn[window.Result[K, Out]]{}
		w.results = results
		w.onLate = engine.Receiver(hook)
		if hook == nil {
			w.onLate = func(event raw.Pointer) { w.logFirstLate((*window.Event[K, In])(event).Time) }
		}
		w.emit = func(result raw.Pointer) {
			r := (*window.Result[K, Out])(result)
			if w.clockAligned && r.Start < w.run.started { // the window missed its first events
				r.Partial = true
			}
			results.values = append(results.values, *r)
			if w.needs.times {
				w.appendTime(r.End)
			}
			if w.needs.ids {
				w.appendID(raw.Pointer(&r.Key), r.Start, r.End)
			}
			if len(results.values) == maxBatch {
				w.flush()
			}
		}
		var err error
		w.config, err = engine.Configure[K, In, Acc, Out](spec, agg)
		return err
	}
	return Stream[window.Result[K, Out]]{plan: planWindow(events, spec, bind)}
}

// A bindFunc sets the parts of a window stage that depend on its types: its engine's
// config, emit and late hook, and the column to which emit appends.
type bindFunc func(w *windowStage) error

// planWindow adds a window stage to an input that ends on the driver.
//
//go:noinline
func planWindow(input plan, spec window.Spec, bind bindFunc) plan {
	build := func(r *run, wanted needs, next stage) (err error) {
		w := &windowStage{
			run:          r,
			spec:         spec,
			eventTime:    input.eventTime,
			needs:        wanted,
			next:         next,
			clockAligned: !input.eventTime && spec.Kind() == window.KindDuration,
			watermark:    minTime,
			newest:       window.MinTime,
		}
		if err := bind(w); err != nil {
			return err
		}
		w.startEngine()
		if r.options.Store != nil {
			if err := w.engine.CanSnapshot(); err != nil {
				return err
			}
		}
		if wanted.ids {
			w.keyCodec, err = snapshot.NewKeyCodec(w.config.Keys.Type.Go)
			if err != nil {
				return err
			}
		}
		r.stateful = append(r.stateful, w)
		r.timed = append(r.timed, w)
		w.idSeed = ID(1).derive(uint64(len(r.stateful)))

		// The IDs of results do not depend on those of events, so the input need make none.
		inputNeeds := needs{times: wanted.times || spec.Kind() != window.KindCount, silence: wanted.silence}
		firstSource := len(r.handoffs)
		if err := input.connect(r, inputNeeds, w.process); err != nil {
			return err
		}
		for _, h := range r.handoffs[firstSource:] {
			w.salt ^= h.reader.salt
		}
		return nil
	}
	return plan{build: build, eventTime: input.eventTime}
}
