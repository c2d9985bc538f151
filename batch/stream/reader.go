package stream

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"

	"github.com/cespare/xxhash/v2"

	"github.com/sash/sash/internal/goroutine"
	"github.com/sash/sash/internal/raw"
)

// A sourcePlan describes a source. Its address tells that source from any other.
type sourcePlan struct {
	resumable Resumable // nil if the source cannot go back
	loop      readLoop
}

// A readLoop reads a source, and pushes its values to rd, until the source or ctx
// ends. It returns an error only if the source has failed.
type readLoop func(ctx context.Context, rd *reader) error

// planSource returns a plan that has only a source.
//
//go:noinline
func planSource(resumable Resumable, loop readLoop) plan {
	build := func(r *run, needs needs, next stage) error {
		// Stages are built from the last to the first, so the newest handoff is this source's.
		rd := r.handoffs[len(r.handoffs)-1].reader
		rd.needs = needs
		rd.next = next
		rd.idSeed = rd.salt.derive(uint64(len(r.handoffs)))
		return nil
	}
	return plan{build: build, source: &sourcePlan{resumable: resumable, loop: loop}}
}

// A reader is the state of one source in one run. It numbers the source's values and
// passes them to the first stage. Once the run has begun, it belongs to the source's
// goroutine.
type reader struct {
	source *sourcePlan
	run    *run
	needs  needs
	next   stage
	ctx    context.Context // ends when the reader is to stop

	// salt is random if the source is not Resumable, and otherwise 0. Such a source
	// has new values in each run, so they must get new IDs.
	salt   ID
	idSeed ID // a value's ID is derived from this and the value's number

	read  uint64 // how many values the source has produced, in earlier runs too
	ended bool   // the source has no more values
	limit int    // the backlog's limit, as of the last batch
	out   batch
}

func newReader(r *run, source *sourcePlan) *reader {
	rd := &reader{source: source, run: r, limit: minBacklog}
	if source.resumable == nil {
		rd.salt = ID(xxhash.Sum64String(rand.Text()))
	}
	return rd
}

// readAll reads until the source or ctx ends. If it stops for any other reason, such
// as an error or a panic, it calls fail.
func (rd *reader) readAll(ctx context.Context, fail func(error)) {
	if rd.ended {
		return
	}
	rd.ctx = ctx
	goroutine.Guard(func() {
		if err := rd.source.loop(ctx, rd); err != nil {
			fail(err)
		}
	}, func(panicked *PanicError) { fail(panicked) })
}

// push passes values, which are lent, to the first stage. If last is set, the source
// has no more. It may wait for the driver to catch up.
func (rd *reader) push(values raw.Slice, last bool) {
	// A producer that watches the context ends when that does. The stream is then only
	// interrupted, and its windows must stay open.
	rd.ended = last && !rd.stopping()

	b := &rd.out
	b.values = values
	b.last = rd.ended
	if rd.needs.ids {
		b.ids = b.ids[:0]
		for i := range uint64(values.Len) {
			b.ids = append(b.ids, rd.idSeed.derive(rd.read+i))
		}
	}
	rd.read += uint64(values.Len)
	_ = rd.next(b) // no stage before the handoff fails
}

// afterNext handles what Source.Next has returned. It reports whether the read loop is
// done, and if so, what that should return.
func (rd *reader) afterNext(values raw.Slice, nextErr error) (done bool, err error) {
	last := nextErr == io.EOF //nolint:errorlint // one that is wrapped may be a lost connection
	failed := nextErr != nil && !last
	if values.Len > 0 || !failed {
		rd.push(values, last)
	}
	switch {
	case !failed:
		return last || rd.ctx.Err() != nil, nil
	case rd.isStopError(nextErr):
		return true, nil
	default:
		return true, fmt.Errorf("stream: source: %w", nextErr)
	}
}

// stopping reports whether the run is being stopped. It also asks the caller's context,
// because a producer may see that end before the reader's own does.
func (rd *reader) stopping() bool {
	return rd.ctx.Err() != nil || rd.run.callerCtx.Err() != nil
}

// isStopError reports whether a source's error says only that its context has ended.
func (rd *reader) isStopError(err error) bool {
	if !rd.stopping() {
		return false
	}
	return errors.Is(err, context.Canceled) ||
		errors.Is(err, context.DeadlineExceeded) ||
		errors.Is(err, context.Cause(rd.run.callerCtx))
}
