package engine

import (
	"github.com/sash/sash/internal/grid"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/snapshot"
	"github.com/sash/sash/internal/timeline"
)

// The kinds of time window store their bounds and accumulators, and nothing of how they
// are kept.

func (t *targets) codec() (*snapshot.Codec, error) {
	return snapshot.NewCodec(t.accs.Ops.Acc.Go, "accumulator")
}

func (t *targets) layout() (string, error) {
	codec, err := t.codec()
	if err != nil {
		return "", err
	}
	return codec.Layout, nil
}

// expectLayout returns the codec for a stored layout, or records in r why there is none.
func (t *targets) expectLayout(r *snapshot.Reader, layout string) *snapshot.Codec {
	codec, err := t.codec()
	r.Fail(err)
	if err == nil && layout != codec.Layout {
		r.Mismatch("state", layout, codec.Layout)
	}
	return codec
}

// readTime reads a time that must be from least to limit.
func readTime(r *snapshot.Reader, least, limit int64) int64 {
	t := r.Fixed()
	if t < least || t > limit {
		r.Damaged("time %d is out of order or range", t)
		return grid.MinStamp
	}
	return t
}

// A duration window's state is the number of its panes less one, and then each pane's
// start and accumulator, oldest first.
func (k *durationWindows) saver(w *snapshot.Writer) func(raw.Pointer) {
	codec, _ := k.codec()
	var all []timeline.Entry
	firedEnd := k.steadyUntil() - k.grid.Slide
	return func(row raw.Pointer) {
		all = all[:0]
		if k.sliderOf(row) != nil {
			k.pushPending(row, firedEnd) // so that no pane stands twice
			all = k.slider.AppendPanes(all, k.sliderOf(row))
		}
		p := k.panes.Of(row)
		all = k.pending.AppendEntries(all, p.pending)
		if p.hasNewest() {
			all = append(all, timeline.Entry{Time: p.newest, Value: row})
		}
		w.Len(len(all) - 1)
		for _, pane := range all {
			w.Fixed(pane.Time)
			k.accs.Write(w, codec, pane.Value)
		}
	}
}

func (k *durationWindows) loader(r *snapshot.Reader, layout string) loadFunc {
	codec := k.expectLayout(r, layout)
	return func(id uint32, row raw.Pointer, watermark int64) {
		next := k.grid.LastEndedBy(watermark) + 1
		least := grid.MinStamp - k.grid.Slide
		k.accs.Init(row)
		for i := range r.Len() + 1 {
			start := readTime(r, least, grid.MaxStamp)
			k.locate(max(start, grid.MinStamp))
			if k.pane.Start != start || k.pane.LastWindow < next {
				r.Damaged("no open pane starts at %d", start)
			}
			if r.Err() != nil {
				return
			}
			if i == 0 {
				k.setWheelTimer(id, max(k.pane.FirstWindow, next))
			} else {
				k.retire(row)
			}
			k.panes.Of(row).newest = start
			k.accs.Read(r, codec, row)
			least = start + 1
		}
	}
}

// A session window's state is the number of its sessions less one, and then each
// session's start, end and accumulator, oldest first.
func (k *sessions) saver(w *snapshot.Writer) func(raw.Pointer) {
	codec, _ := k.codec()
	var all []timeline.Entry
	return func(row raw.Pointer) {
		all = append(k.trees.AppendEntries(all[:0], k.span.Of(row).older), timeline.Entry{Value: row})
		w.Len(len(all) - 1)
		for _, session := range all {
			w.Fixed(k.span.Of(session.Value).start)
			w.Fixed(k.span.Of(session.Value).end)
			k.accs.Write(w, codec, k.whole(session.Value))
		}
	}
}

func (k *sessions) loader(r *snapshot.Reader, layout string) loadFunc {
	codec := k.expectLayout(r, layout)
	return func(id uint32, row raw.Pointer, _ int64) {
		least := grid.MinStamp
		for i := range r.Len() + 1 {
			start := readTime(r, least, grid.MaxStamp)
			end := readTime(r, start+k.gap, grid.MaxStamp+k.gap)
			if r.Err() != nil {
				return
			}
			if i > 0 {
				k.retire(row)
			}
			k.accs.Read(r, codec, k.begin(row, start, end))
			least = end + 1
		}
		k.setTimer(id, row)
	}
}

// A count-or-duration window's state is its start, its number of events and its accumulator.
func (k *countOrDuration) saver(w *snapshot.Writer) func(raw.Pointer) {
	codec, _ := k.codec()
	return func(row raw.Pointer) {
		w.Fixed(k.state.Of(row).end - k.duration)
		w.Uint(uint64(k.state.Of(row).events))
		k.accs.Write(w, codec, row)
	}
}

func (k *countOrDuration) loader(r *snapshot.Reader, layout string) loadFunc {
	codec := k.expectLayout(r, layout)
	return func(id uint32, row raw.Pointer, _ int64) {
		start, events := readTime(r, grid.MinStamp, grid.MaxStamp), r.Uint()
		if events == 0 || events >= uint64(k.count) {
			r.Damaged("an open window holds %d events", events)
		}
		*k.state.Of(row) = openWindow{end: start + k.duration, events: uint32(events)}
		k.accs.Init(row)
		k.accs.Read(r, codec, row)
		k.setTimer(id, row)
	}
}
