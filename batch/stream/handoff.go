package stream

import (
	"context"
	"errors"
	"fmt"

	"github.com/sash/sash/internal/snapshot"
	"github.com/sash/sash/window"
)

// readAhead is how many batches a source may be ahead of the driver. Half of them
// must outlast the waking of a goroutine, or the two would only take turns.
const readAhead = 64

// handoff carries a source's batches from its goroutine to the driver, and gives
// them processing time. Checkpoints hold the position of the last that arrived.
type handoff[K comparable, T any] struct {
	run    *run
	reader *reader
	next   stage[K, T]
	pool   chan *parcel[K, T]

	// These are the driver's.
	position  position
	watermark window.Time
	spent     []*parcel[K, T]
	empty     batch[K, T]
}

type parcel[K comparable, T any] struct {
	batch[K, T]
	position position
	stamp    [1]window.Time
	to       *handoff[K, T]
}

// driven returns f with its last stage followed by a handoff, unless there has been one.
func (f flow[K, T]) driven() flow[K, T] {
	if f.origin == nil {
		return f
	}
	return flow[K, T]{onLate: f.onLate, build: func(r *run, needs needs, next stage[K, T]) error {
		if r.readers[f.origin] != nil {
			return errors.New("stream: a topology reads one source twice")
		}
		h := &handoff[K, T]{run: r, reader: &reader{origin: f.origin}, next: next, pool: make(chan *parcel[K, T], readAhead), watermark: dawn}
		for range readAhead {
			h.pool <- &parcel[K, T]{to: h}
		}
		r.readers[f.origin] = h.reader
		r.inlets, r.parts = append(r.inlets, h), append(r.parts, h)
		return f.connect(r, needs, h.send)
	}}
}

// send runs on the source's goroutine. It never fails for a cancelled context,
// since the batch would be lost: the driver takes parcels until it has ended.
func (h *handoff[K, T]) send(b *batch[K, T]) error {
	stamp := h.run.now()
	var p *parcel[K, T]
	select {
	case p = <-h.pool:
	case <-h.run.failed:
		return context.Canceled
	}
	p.keys, p.values, p.ids = replace(p.keys, b.keys), replace(p.values, b.values), replace(p.ids, b.ids)
	p.stamp[0], p.last = stamp, b.last
	p.position.copyFrom(h.reader, h.run.options.Store != nil)
	h.run.arrivals <- p // it has room for every parcel
	return nil
}

func replace[T any](dst, src []T) []T {
	dst = resize(dst, len(src))
	copy(dst, src)
	return dst
}

func (p *parcel[K, T]) arrive() error {
	h := p.to
	h.watermark = max(h.watermark, p.stamp[0])
	p.stamp[0], p.times, p.watermark = h.watermark, p.stamp[:], h.watermark
	h.run.changed = h.run.changed || p.position.read != h.position.read || p.last
	h.run.caughtUp = p.position.read == h.position.read
	h.position, p.position = p.position, h.position
	if err := h.next(&p.batch); err != nil {
		return err
	}
	// Parcels go back half a pool at a time, since each return may wake the source.
	if h.spent = append(h.spent, p); len(h.spent) == readAhead/2 {
		for _, p := range h.spent {
			h.pool <- p
		}
		h.spent = h.spent[:0]
	}
	return nil
}

func (h *handoff[K, T]) ended() bool { return h.position.ended }

func (h *handoff[K, T]) tick(now window.Time, last bool) error {
	if h.position.ended {
		return nil
	}
	h.watermark = max(h.watermark, now)
	h.empty.watermark, h.empty.last, h.run.caughtUp = h.watermark, last, false
	return h.next(&h.empty)
}

func (h *handoff[K, T]) resume(ctx context.Context) error {
	h.reader.read, h.reader.ended = h.position.read, h.position.ended
	if h.reader.resumable == nil {
		return nil
	}
	if err := h.reader.resumable.Resume(ctx, h.position.source); err != nil {
		return fmt.Errorf("stream: source: %w", err)
	}
	return nil
}

func (h *handoff[K, T]) label() string {
	if h.reader.resumable != nil {
		return "resumable source"
	}
	return "source"
}

func (h *handoff[K, T]) save(w *snapshot.Writer) {
	h.position.save(w)
	w.Fixed(int64(h.watermark))
}

func (h *handoff[K, T]) load(r *snapshot.Reader) error {
	h.position.load(r)
	h.position.ended = h.position.ended && h.reader.resumable != nil // any other source is a new one
	h.watermark = window.Time(r.Fixed())
	return nil
}
