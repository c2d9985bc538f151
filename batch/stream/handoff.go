package stream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sys/cpu"

	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/snapshot"
	"github.com/sash/sash/window"
)

// handoff carries a source's values from its goroutine to the driver, and gives
// them processing time. The source appends to one backlog while the driver works
// through the other, and the driver swaps them. So values gather for as long as
// the driver is busy, and no longer.
type handoff[K comparable, T any] struct {
	run      *run
	reader   *reader
	timed    bool // a stage needs times
	pointers bool // a backlog keeps things alive until it is cleared
	room     chan struct{}

	// These are the source's.
	read   uint64 // the reader's count at the last send
	source []byte // its position, before that goes into the backlog
	_      cpu.CacheLinePad

	mu        sync.Mutex
	announced bool // h is in run.arrivals
	waiting   bool // the source is owed a send on room
	limit     int
	filling   backlog[K, T]
	_         cpu.CacheLinePad

	// These are the driver's.
	next      stage[K, T]
	taken     backlog[K, T]
	out       batch[K, T]
	position  position // after what has been taken, which is what checkpoints hold
	watermark window.Time
	nextLimit int
}

// driven returns f with its last stage followed by a handoff, unless there has been one.
func (f flow[K, T]) driven() flow[K, T] {
	if f.origin == nil {
		return f
	}
	return flow[K, T]{onLate: f.onLate, build: func(r *run, needs needs, next stage[K, T]) error {
		if slices.ContainsFunc(r.readers, func(s *reader) bool { return s.origin == f.origin }) {
			return errors.New("stream: a topology reads one source twice")
		}
		h := &handoff[K, T]{
			run: r, reader: newReader(r, f.origin), timed: needs.times, pointers: !raw.PointerFree[K]() || !raw.PointerFree[T](),
			room: make(chan struct{}, 1), limit: minBacklog, nextLimit: minBacklog, next: next, watermark: dawn,
		}
		r.readers, r.inlets, r.parts = append(r.readers, h.reader), append(r.inlets, h), append(r.parts, h)
		return f.connect(r, needs, h.send)
	}}
}

// send runs on the source's goroutine. It adds b to the backlog before it waits
// for room, so a source that stops holds nothing back.
func (h *handoff[K, T]) send(b *batch[K, T]) error {
	s, now, silentAt := h.reader, dawn, dawn
	if h.timed {
		now = h.run.now()
	}
	if s.read == h.read {
		silentAt = h.run.now()
	}
	if h.read = s.read; s.resumable != nil && h.run.options.Store != nil {
		h.source = s.resumable.AppendPosition(h.source[:0])
	}

	h.mu.Lock()
	l := &h.filling
	l.keys, l.values, l.ids = extend(l.keys, b.keys, h.limit), extend(l.values, b.values, h.limit), extend(l.ids, b.ids, h.limit)
	if h.timed && len(b.values) > 0 {
		l.spans = append(l.spans, span{len(l.values), now})
	}
	l.silentAt, l.position.read, l.position.ended = silentAt, s.read, s.ended
	l.position.source, h.source = h.source, l.position.source
	announce, full := !h.announced, len(l.values) >= h.limit
	h.announced, h.waiting, s.limit = true, full, h.limit
	h.mu.Unlock()

	if announce {
		h.run.arrivals <- h // it has room for every inlet
	}
	if full {
		select {
		case <-h.room:
		case <-s.ctx.Done():
		}
	}
	return nil
}

func (h *handoff[K, T]) swap() {
	h.mu.Lock()
	h.filling, h.taken = h.taken, h.filling
	waiting := h.waiting
	h.announced, h.waiting, h.limit = false, false, h.nextLimit
	h.mu.Unlock()
	if waiting {
		select {
		case h.room <- struct{}{}:
		default: // the source has stopped, and left the last one there
		}
	}
}

func (h *handoff[K, T]) arrive() error {
	h.swap()
	r, l := h.run, &h.taken
	if l.position.read == h.position.read {
		r.silentAt = l.silentAt
	}
	r.changed = r.changed || !l.position.equal(&h.position)
	h.position, l.position = l.position, h.position

	began := r.now()
	err := h.pass(l)
	if n := len(l.values); n > 0 {
		h.nextLimit = r.backlogLimit(n, r.now().Sub(began), h.position.read)
	}
	if h.pointers {
		clear(l.keys)
		clear(l.values)
	}
	l.keys, l.values, l.ids, l.spans, r.silentAt = l.keys[:0], l.values[:0], l.ids[:0], l.spans[:0], dawn
	return err
}

// pass cuts a backlog into at least one batch.
func (h *handoff[K, T]) pass(l *backlog[K, T]) error {
	b, spans := &h.out, l.spans
	for start, end := 0, 0; ; start = end {
		b.times, spans, end = cut(b.times[:0], spans, start, min(start+maxBatch, len(l.values)), h.watermark)
		b.keys, b.values, b.ids = section(l.keys, start, end), section(l.values, start, end), section(l.ids, start, end)
		if b.marks = nil; len(b.times) > 0 {
			h.watermark = b.times[len(b.times)-1]
		}
		if len(b.times) > 1 {
			b.marks = b.times // in processing time, a value's own is the watermark
		}
		b.watermark, b.last = h.watermark, h.position.ended && end == len(l.values)
		if err := h.next(b); err != nil || end == len(l.values) {
			return err
		}
	}
}

func (h *handoff[K, T]) ended() bool { return h.position.ended }

func (h *handoff[K, T]) tick(now window.Time, last bool) error {
	if h.position.ended {
		return nil
	}
	h.watermark = max(h.watermark, now)
	h.out = batch[K, T]{stamps: stamps{times: h.out.times[:0], watermark: h.watermark, last: last}}
	return h.next(&h.out)
}

func (h *handoff[K, T]) resume(ctx context.Context) error {
	h.read, h.reader.read, h.reader.ended = h.position.read, h.position.read, h.position.ended
	if h.reader.resumable == nil {
		return nil
	}
	if err := h.reader.resumable.Resume(ctx, slices.Clone(h.position.source)); err != nil {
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
