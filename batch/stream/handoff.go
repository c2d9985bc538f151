package stream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sys/cpu"

	"github.com/sash/sash/internal/snapshot"
	"github.com/sash/sash/window"
)

// A handoff carries a source's values from its goroutine to the driver, and gives
// them processing time.
//
// It has two backlogs. The source's goroutine appends to one while the driver works
// through the other, and then the driver swaps them. So values gather into larger
// batches for as long as the driver is busy, and no longer.
type handoff struct {
	// These do not change once the run has begun.
	run        *run
	reader     *reader
	needsTimes bool
	room       chan struct{} // wakes a source that waits because its backlog is full

	// These belong to the source's goroutine.
	lastRead       uint64 // reader.read as of the last put
	sourcePosition []byte // a spare buffer, so that AppendPosition is called outside the lock
	_              cpu.CacheLinePad

	// These are guarded by mu.
	mu      sync.Mutex
	queued  bool // the driver has been sent h on run.ready, and has not swapped since
	waiting bool // the source is owed a send on room
	limit   int  // the source waits once filling has this many values
	filling backlog
	_       cpu.CacheLinePad

	// These belong to the driver.
	next      stage
	draining  backlog // empty, except during drain
	out       batch
	position  position    // after the values that the driver has taken; checkpoints hold this one
	watermark window.Time // the processing time that next has been told; it never goes back
	nextLimit int         // becomes limit at the next swap
}

// withHandoff returns p with a handoff after its last stage, unless that stage already
// runs on the driver. The columns from newColumn must be for the type of p's values.
//
//go:noinline
func (p plan) withHandoff(newColumn func() column) plan {
	if p.source == nil {
		return p
	}
	build := func(r *run, needs needs, next stage) error {
		for _, other := range r.handoffs {
			if other.reader.source == p.source {
				return errors.New("stream: a topology reads one source twice")
			}
		}
		h := &handoff{
			run:        r,
			reader:     newReader(r, p.source),
			needsTimes: needs.times,
			room:       make(chan struct{}, 1),
			limit:      minBacklog,
			filling:    backlog{values: newColumn()},
			next:       next,
			draining:   backlog{values: newColumn()},
			watermark:  minTime,
			nextLimit:  minBacklog,
		}
		r.handoffs = append(r.handoffs, h)
		r.stateful = append(r.stateful, h)
		return p.connect(r, needs, h.put)
	}
	return plan{build: build, hasLateHook: p.hasLateHook}
}

// put is the last stage on the source's goroutine. It adds b to the backlog first and
// waits for room afterwards, so a source that is stopped holds no values back.
func (h *handoff) put(b *batch) error {
	rd := h.reader
	now := minTime
	if h.needsTimes {
		now = h.run.now()
	}
	// An empty b is no proof of silence, since a Filter may have emptied it.
	silentAt := minTime
	if rd.read == h.lastRead {
		silentAt = h.run.now()
	}
	h.lastRead = rd.read
	if rd.source.resumable != nil && h.run.options.Store != nil {
		h.sourcePosition = rd.source.resumable.AppendPosition(h.sourcePosition[:0])
	}

	h.mu.Lock()
	l := &h.filling
	if b.values.Len > 0 {
		l.len = l.values.extend(b.values, h.limit)
		if len(b.ids) > 0 {
			l.ids = extend(l.ids, b.ids, h.limit)
		}
		if h.needsTimes {
			l.spans = append(l.spans, span{end: l.len, time: now})
		}
	}
	l.silentAt = silentAt
	l.position.read = rd.read
	l.position.ended = rd.ended
	l.position.source, h.sourcePosition = h.sourcePosition, l.position.source
	wasQueued := h.queued
	full := l.len >= h.limit
	h.queued = true
	h.waiting = full
	rd.limit = h.limit
	h.mu.Unlock()

	if !wasQueued {
		h.run.ready <- h // never blocks: there is room for every handoff
	}
	if full {
		select {
		case <-h.room:
		case <-rd.ctx.Done():
		}
	}
	return nil
}

// swap gives the driver the backlog that has been filled, and the source an empty one.
func (h *handoff) swap() {
	h.mu.Lock()
	h.filling, h.draining = h.draining, h.filling
	wasWaiting := h.waiting
	h.queued = false
	h.waiting = false
	h.limit = h.nextLimit
	h.mu.Unlock()

	if wasWaiting {
		select {
		case h.room <- struct{}{}:
		default: // the source has stopped without receiving the last one
		}
	}
}

// drain passes on all that has been put since the last drain. The driver calls it each
// time that it receives h from run.ready.
func (h *handoff) drain() error {
	h.swap()
	r, l := h.run, &h.draining
	if l.position.read == h.position.read {
		r.silentAt = l.silentAt
	}
	if !l.position.equal(&h.position) {
		r.changed = true
	}
	h.position, l.position = l.position, h.position // a swap, so that they share no buffer

	began := r.now()
	err := h.passOn(l)
	if l.len > 0 {
		h.nextLimit = r.backlogLimit(l.len, r.now().Sub(began), h.position.read)
	}
	l.reset()
	r.silentAt = minTime
	return err
}

// passOn cuts a backlog into batches, and calls the next stage with each. An empty
// backlog makes one empty batch, which may report silence or the end of the stream.
func (h *handoff) passOn(l *backlog) error {
	b := &h.out
	values, spans := l.values.all(), l.spans
	start := 0
	for {
		var end int
		b.times, spans, end = cutBatch(b.times[:0], spans, start, min(start+maxBatch, l.len), h.watermark)
		b.values = values.Cut(start, end)
		b.ids = nil
		if len(l.ids) > 0 {
			b.ids = l.ids[start:end:end]
		}

		// In processing time, the watermark that a value meets is its own time.
		b.watermarks = nil
		if len(b.times) > 1 {
			b.watermarks = b.times
		}
		if len(b.times) > 0 {
			h.watermark = b.times[len(b.times)-1]
		}
		b.watermark = h.watermark
		b.last = h.position.ended && end == l.len

		if err := h.next(b); err != nil {
			return err
		}
		if end == l.len {
			return nil
		}
		start = end
	}
}

// tick passes on an empty batch, which tells the later stages the time. If last is set,
// it ends the stream. It does nothing if the stream has ended already.
func (h *handoff) tick(now window.Time, last bool) error {
	if h.position.ended {
		return nil
	}
	h.watermark = max(h.watermark, now)
	h.out = batch{times: h.out.times[:0], watermark: h.watermark, last: last}
	return h.next(&h.out)
}

// resume takes the source to the position that was loaded, or else to its start. It is
// called before the source's goroutine starts.
func (h *handoff) resume(ctx context.Context) error {
	rd := h.reader
	h.lastRead = h.position.read
	rd.read = h.position.read
	rd.ended = h.position.ended
	if rd.source.resumable == nil {
		return nil
	}
	if err := rd.source.resumable.Resume(ctx, slices.Clone(h.position.source)); err != nil {
		return fmt.Errorf("stream: source: %w", err)
	}
	return nil
}

func (h *handoff) label() string {
	if h.reader.source.resumable != nil {
		return "resumable source"
	}
	return "source"
}

func (h *handoff) save(w *snapshot.Writer) {
	h.position.save(w)
	w.Fixed(int64(h.watermark))
}

func (h *handoff) load(r *snapshot.Reader) error {
	h.position.load(r)
	if h.reader.source.resumable == nil {
		h.position.ended = false // such a source is a new one in each run
	}
	h.watermark = window.Time(r.Fixed())
	return nil
}
