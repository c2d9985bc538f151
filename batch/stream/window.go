package stream

import (
	"fmt"
	"log/slog"

	"github.com/cespare/xxhash/v2"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/snapshot"
	"github.com/sash/sash/window"
)

// OnLate sets the hook for values that come too late for the [Window] that
// follows. Without one, the first is logged through [slog].
func (s Stream[T]) OnLate(hook func(window.Event[struct{}, T])) Stream[T] {
	s.onLate = hook
	return s
}

// OnLate is [Stream.OnLate] for a keyed stream.
func (s Keyed[K, T]) OnLate(hook func(window.Event[K, T])) Keyed[K, T] {
	s.onLate = hook
	return s
}

// Window returns the results of windows over a [Stream] or a [Keyed]. When the
// input ends, the open windows follow, marked Partial.
//
// Results carry time, so windows chain and none is late further on. A result's
// time is the last instant of its window or, if a count cut the window, that of
// the event that did.
func Window[K comparable, In, Acc, Out any](input Input[K, In], spec window.Spec, agg aggregate.Aggregator[In, Acc, Out]) Stream[window.Result[K, Out]] {
	if input == nil {
		return Stream[window.Result[K, Out]]{}
	}
	in := input.input()
	build := func(r *run, wanted needs, next stage[struct{}, window.Result[K, Out]]) (err error) {
		w := &windower[K, In, Out]{run: r, spec: spec, needs: wanted, next: next, eventTime: in.eventTime, newest: window.MinTime, passed: dawn}
		if w.engine, err = window.NewKeyed(spec, agg, w.emit); err != nil {
			return err
		}
		if r.options.Store != nil {
			err = w.engine.CanSnapshot()
		}
		if wanted.ids && err == nil {
			w.keyCodec, err = snapshot.NewKeyCodec[K]()
		}
		if err != nil {
			return err
		}
		if w.engine.OnLate(in.onLate); in.onLate == nil {
			w.engine.OnLate(w.logFirstLate)
		}
		r.parts, r.sleepers = append(r.parts, w), append(r.sleepers, w)
		w.base = ID(1).derive(uint64(len(r.parts)))
		others := len(r.readers)
		err = in.driven().connect(r, needs{times: wanted.times || spec.Kind() != window.KindCount, silence: wanted.silence}, w.take)
		for _, source := range r.readers[others:] {
			w.salt ^= source.salt
		}
		return err
	}
	return Stream[window.Result[K, Out]]{flow[struct{}, window.Result[K, Out]]{build: build, eventTime: in.eventTime}}
}

type windower[K comparable, In, Out any] struct {
	run       *run
	spec      window.Spec
	engine    *window.Keyed[K, In, Out]
	needs     needs
	eventTime bool
	next      stage[struct{}, window.Result[K, Out]]
	out       batch[struct{}, window.Result[K, Out]]
	noKeys    []K         // for a Stream
	err       error       // of next
	passed    window.Time // the watermark that next has had

	// Where a count cuts windows, results take these from the event in hand.
	newest window.Time
	events uint64

	base     ID
	salt     ID // of the sources, for results that no later run gives again
	closing  bool
	keyCodec *snapshot.Codec[K]
	hashed   K // staged here, since a local would escape
	key      snapshot.Writer
	snapshot []byte
}

func (w *windower[K, In, Out]) byCount() bool {
	return w.spec.Kind() == window.KindCount || w.spec.Kind() == window.KindCountOrDuration
}

func (w *windower[K, In, Out]) take(in *batch[K, In]) error {
	if err := w.add(in); err != nil {
		return fmt.Errorf("stream: %w", err)
	}
	if w.engine.Advance(in.watermark); in.last {
		w.events++ // the end counts as one, for the IDs
		w.closing = true
		w.engine.Close()
		w.engine = w.engine.Shard(w.emit) // an empty one, which a checkpoint can hold
	}
	w.passed, w.out.last = in.watermark, in.last
	w.pass()
	return w.err
}

func (w *windower[K, In, Out]) add(in *batch[K, In]) error {
	if len(in.values) == 0 {
		return nil
	}
	keys := in.keys
	if len(keys) == 0 {
		w.noKeys = resize(w.noKeys, len(in.values))
		keys = w.noKeys
	}
	if !w.byCount() || !w.needs.times && (!w.needs.ids || w.spec.Kind() == window.KindCount) {
		w.events += uint64(len(in.values))
		return w.engine.AddMarked(keys, in.times, in.marks, in.values)
	}
	for i, value := range in.values {
		if len(in.marks) > 0 {
			w.engine.Advance(in.marks[i])
		}
		t := in.time(i)
		w.newest, w.events = max(w.newest, t), w.events+1
		if err := w.engine.Add(keys[i], t, value); err != nil {
			return err
		}
	}
	return nil
}

func (w *windower[K, In, Out]) emit(r window.Result[K, Out]) {
	if !w.eventTime && w.spec.Kind() == window.KindDuration && r.Start < w.run.started {
		r.Partial = true
	}
	if w.needs.times {
		w.out.times = append(w.out.times, w.timeOf(&r))
	}
	if w.needs.ids {
		w.out.ids = append(w.out.ids, w.idOf(&r))
	}
	if w.out.values = append(w.out.values, r); len(w.out.values) == maxBatch {
		w.pass()
	}
}

func (w *windower[K, In, Out]) timeOf(r *window.Result[K, Out]) window.Time {
	t := r.End - 1
	if w.spec.Kind() == window.KindCount || w.byCount() && r.End > w.engine.Watermark() {
		t = w.newest
	}
	return min(max(t, w.passed), window.MaxTime)
}

func (w *windower[K, In, Out]) idOf(r *window.Result[K, Out]) ID {
	w.hashed, w.key.Buf = r.Key, w.key.Buf[:0]
	w.keyCodec.Write(&w.key, &w.hashed)
	id := w.base.derive(xxhash.Sum64(w.key.Buf)).derive(uint64(r.Start)).derive(uint64(r.End))
	if w.spec.Kind() == window.KindCountOrDuration { // two of a key's may have the same bounds
		id = id.derive(w.events)
	}
	if w.byCount() || w.closing {
		id ^= w.salt
	}
	return id
}

// pass hands the results so far to the next stage.
func (w *windower[K, In, Out]) pass() {
	out := &w.out
	out.watermark = w.passed
	if w.run.changed = w.run.changed || len(out.values) > 0; w.err == nil {
		w.err = w.next(out)
	}
	out.values, out.times, out.ids = resize(out.values, 0), out.times[:0], out.ids[:0]
}

func (w *windower[K, In, Out]) logFirstLate(e window.Event[K, In]) {
	slog.Warn("sash: an event came too late for its windows; OnLate receives all such events",
		"window", w.spec, "time", e.Time, "watermark", w.engine.Watermark())
	w.engine.OnLate(nil)
}

func (w *windower[K, In, Out]) wakeAt() window.Time {
	if due, ok := w.engine.Due(); ok && !w.eventTime {
		return due
	}
	return never
}

func (w *windower[K, In, Out]) label() string { return "window" }

func (w *windower[K, In, Out]) save(to *snapshot.Writer) {
	to.Fixed(int64(w.passed))
	to.Fixed(int64(w.newest))
	to.Uint(w.events)
	var err error
	w.snapshot, err = w.engine.AppendSnapshot(w.snapshot[:0])
	to.Fail(err)
	to.Bytes(w.snapshot)
}

func (w *windower[K, In, Out]) load(r *snapshot.Reader) error {
	w.passed, w.newest, w.events = window.Time(r.Fixed()), window.Time(r.Fixed()), r.Uint()
	if data := r.Bytes(); r.Err() == nil {
		return w.engine.Restore(data)
	}
	return r.Err()
}
