package stream

import (
	"fmt"
	"log/slog"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/sash/sash/internal/engine"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/snapshot"
	"github.com/sash/sash/window"
)

// A windowStage adds its input to an engine. It gathers the results that the engine emits
// into batches, and gives them times and IDs if a later stage needs those.
type windowStage struct {
	run       *run
	spec      window.Spec
	engine    *engine.Engine
	eventTime bool
	needs     needs // those of the later stages
	next      stage

	// These make the engine.
	config       engine.Config
	emit, onLate func(raw.Pointer)

	// clockAligned is set for duration windows in processing time. One of those may have
	// begun before the job did, and is then Partial.
	clockAligned bool

	results column // emitted since the last flush; at most maxBatch
	out     batch  // holds the times and IDs of results
	err     error  // the first error of next, which the engine's emit has no way to return

	// watermark is the one that results are passed on with. It follows the input's only
	// after each batch, since the results that the batch causes must not be late for it.
	watermark window.Time

	// A result that a count has cut takes its time, or part of its ID, from these.
	newest window.Time // the greatest time that addEach has seen
	events uint64      // how many events there have been

	// These are for IDs.
	idSeed    ID
	salt      ID   // the salts of the stage's sources, combined
	finishing bool // the input has ended, so that is what cuts any further result
	keyCodec  *snapshot.Codec
	keyBytes  snapshot.Writer // the buffer for keyCodec
}

// startEngine gives the stage an empty engine.
func (w *windowStage) startEngine() {
	w.engine = engine.New(w.config, w.emit)
	w.engine.OnLate(w.onLate)
}

// cutsByCount reports whether the number of events can end a window.
func (w *windowStage) cutsByCount() bool {
	return w.spec.Kind() == window.KindCount || w.spec.Kind() == window.KindCountOrDuration
}

func (w *windowStage) process(in *batch) error {
	if err := w.add(in); err != nil {
		return fmt.Errorf("stream: %w", err)
	}
	w.engine.Advance(int64(in.watermark))
	if in.last {
		w.events++ // so that the results of the end do not share IDs with those of the last event
		w.finishing = true
		w.engine.Close()
		w.startEngine() // a checkpoint can hold an empty engine, but not a closed one
	}
	w.watermark = in.watermark
	w.out.last = in.last
	w.flush()
	return w.err
}

// add adds a batch's values to the engine.
func (w *windowStage) add(in *batch) error {
	if in.values.Len == 0 {
		return nil
	}
	keys := in.keys
	if keys.Len == 0 {
		keys = raw.SliceOf(make([]struct{}, in.values.Len)) // the keys of a Stream take no memory
	}
	if w.resultsDependOnEvent() {
		return w.addEach(keys, in)
	}
	w.events += uint64(in.values.Len)
	return w.engine.AddBatch(keys, in.values, raw.Int64s(in.times), raw.Int64s(in.watermarks))
}

// resultsDependOnEvent reports whether a result's time or ID needs w.newest or w.events
// as of the very event that caused the result.
func (w *windowStage) resultsDependOnEvent() bool {
	switch w.spec.Kind() {
	case window.KindCount:
		return w.needs.times
	case window.KindCountOrDuration:
		return w.needs.times || w.needs.ids
	default:
		return false
	}
}

// addEach adds events one at a time, so that w.newest and w.events are up to date
// whenever the engine emits.
func (w *windowStage) addEach(keys raw.Slice, in *batch) error {
	for i := range in.values.Len {
		if len(in.watermarks) > 0 {
			w.engine.Advance(int64(in.watermarks[i]))
		}
		t := in.time(i)
		w.newest = max(w.newest, t)
		w.events++
		if err := w.engine.Add(keys.At(i), int64(t), in.values.At(i)); err != nil {
			return err
		}
	}
	return nil
}

// appendTime records the time of the result that has just been emitted.
func (w *windowStage) appendTime(end window.Time) {
	t := end - 1
	switch w.spec.Kind() {
	case window.KindCount:
		t = w.newest
	case window.KindCountOrDuration:
		if end > window.Time(w.engine.Watermark()) { // the window was cut before its time
			t = w.newest
		}
	}
	t = min(max(t, w.watermark), window.MaxTime) // so that it is neither late nor out of range
	w.out.times = append(w.out.times, t)
}

// appendID records the ID of the result that has just been emitted. Users store IDs, so
// what goes into one must not change.
func (w *windowStage) appendID(key raw.Pointer, start, end window.Time) {
	w.keyBytes.Buf = w.keyBytes.Buf[:0]
	w.keyCodec.Write(&w.keyBytes, key)
	id := w.idSeed.derive(xxhash.Sum64(w.keyBytes.Buf))
	id = id.derive(uint64(start))
	id = id.derive(uint64(end))
	if w.spec.Kind() == window.KindCountOrDuration { // two windows of a key may have the same bounds
		id = id.derive(w.events)
	}
	// If a source cannot replay, a later run may cut other values into a window with
	// the same bounds. That result must not pass for a repeat of this one.
	if w.cutsByCount() || w.finishing {
		id ^= w.salt
	}
	w.out.ids = append(w.out.ids, id)
}

// flush passes the results so far to the next stage, or drops them if that has failed.
// With no results, it still passes on the watermark.
func (w *windowStage) flush() {
	out := &w.out
	out.values = w.results.all()
	out.watermark = w.watermark
	if out.values.Len > 0 {
		w.run.changed = true
	}
	if w.err == nil {
		w.err = w.next(out)
	}
	w.results.reset()
	out.times = out.times[:0]
	out.ids = out.ids[:0]
}

// logFirstLate stands in for the hook of a topology that has set none.
func (w *windowStage) logFirstLate(t window.Time) {
	slog.Warn("sash: an event came too late for its windows; OnLate receives all such events",
		"window", w.spec, "time", t, "watermark", window.Time(w.engine.Watermark()))
	w.engine.OnLate(nil)
}

// deadline returns when the next window may fire. In event time the clock fires none.
func (w *windowStage) deadline() window.Time {
	if due, ok := w.engine.Due(); ok && !w.eventTime {
		return window.Time(due)
	}
	return maxTime
}

func (w *windowStage) label() string { return "window" }

func (w *windowStage) save(to *snapshot.Writer) {
	to.Fixed(int64(w.watermark))
	to.Fixed(int64(w.newest))
	to.Uint(w.events)

	// This writes what to.Bytes would, without a second buffer as large as the snapshot:
	// the engine appends to the checkpoint, and the length is then inserted in front.
	start := len(to.Buf)
	buf, err := w.engine.AppendSnapshot(to.Buf)
	if err != nil {
		to.Fail(err)
		return
	}
	var length snapshot.Writer
	length.Len(len(buf) - start)
	to.Buf = slices.Insert(buf, start, length.Buf...)
}

func (w *windowStage) load(r *snapshot.Reader) error {
	w.watermark = window.Time(r.Fixed())
	w.newest = window.Time(r.Fixed())
	w.events = r.Uint()
	data := r.Bytes()
	if err := r.Err(); err != nil {
		return err
	}
	return w.engine.Restore(data)
}
