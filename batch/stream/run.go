package stream

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sash/sash/batch/store"
	"github.com/sash/sash/internal/clock"
	"github.com/sash/sash/internal/goroutine"
	"github.com/sash/sash/window"
)

// A run is one execution of a topology.
//
// All that a checkpoint holds belongs to the driver, which passes each batch through to
// the sink before it takes the next. So a checkpoint between two batches is consistent.
type run struct {
	// These do not change once the sources have started, so any goroutine may read them.
	options   Options
	clock     *clock.Clock
	callerCtx context.Context
	started   window.Time // when the job's first run began; checkpoints keep it
	committer committer   // nil unless the sink takes part in checkpoints

	// ready carries the handoffs that have something for the driver, each at most once at
	// a time, and then a nil when all readers have stopped. It has room for all of those.
	ready chan *handoff

	// These are filled in as the stages are built, from the sink back to the sources.
	handoffs          []*handoff // one for each source
	stateful          []statefulStage
	timed             []timedStage
	misplacedLateHook bool // OnLate was called where no Window follows

	// The rest belongs to the driver.
	readersStopped bool // the nil has been received from ready

	// Each of these is set while an empty batch of its kind goes through the stages, and is
	// otherwise minTime. Stages judge silence by them and not by the clock, because that
	// also runs while the driver is held up and values are waiting.
	tickAt   window.Time // the driver has taken all that was read before this time
	silentAt window.Time // the source had caught up at this time, and had nothing

	changed        bool          // there is something that the last checkpoint lacks
	checkpointAt   window.Time   // when the last checkpoint was saved, or else the run began
	checkpointSize int           // the last checkpoint's length in bytes
	version        store.Version // the last checkpoint's, or 0 if there is none
}

// A timedStage is a stage that needs a tick at some time, even if no value comes.
type timedStage interface {
	// deadline returns that time, or maxTime if there is none.
	deadline() window.Time
}

func (r *run) now() window.Time { return window.Time(r.clock.Now()) }

// A sinkPlan describes where a run's values go.
type sinkPlan struct {
	// write is called with each batch that has values. Its context outlasts the caller's
	// by the grace.
	write     func(context.Context, *batch) error
	needs     needs
	committer committer // nil unless the sink takes part in checkpoints
}

// execute runs a plan that ends on the driver. It returns a panic as a *PanicError.
func execute(ctx context.Context, p plan, sink sinkPlan, options []Options) (err error) {
	goroutine.Guard(
		func() { err = executeUnguarded(ctx, p, sink, options) },
		func(panicked *PanicError) { err = panicked },
	)
	return err
}

// errBreak is how the sink of executeLoop ends the run. No caller sees it.
var errBreak = errors.New("the loop has ended")

// executeLoop is execute for a sink that runs the body of the user's range loop. If body
// returns false, the run ends and the result is nil, since the loop can be told nothing
// more. A panic in body stays a panic, as the language requires of an iterator.
func executeLoop(ctx context.Context, p plan, body func(*batch) bool, options []Options) (err error) {
	inBody := false // stays set if body breaks or panics
	sink := sinkPlan{write: func(_ context.Context, b *batch) error {
		inBody = true
		if !body(b) {
			return errBreak
		}
		inBody = false
		return nil
	}}
	goroutine.Guard(func() { err = executeUnguarded(ctx, p, sink, options) }, func(panicked *PanicError) {
		if inBody && panicked.Value != nil { // the value is nil after runtime.Goexit
			panic(panicked.Value)
		}
		err = panicked
	})
	if inBody {
		return nil
	}
	return err
}

// executeUnguarded builds the stages, restores their state, and drives them to the end.
func executeUnguarded(ctx context.Context, p plan, sink sinkPlan, options []Options) error {
	o, err := resolveOptions(options)
	if err != nil {
		return err
	}
	r := &run{
		options:   o,
		clock:     clock.New(time.Now),
		callerCtx: ctx,
		committer: sink.committer,
		tickAt:    minTime,
		silentAt:  minTime,
	}
	r.started = r.now()
	graceCtx, release := withGrace(ctx, o.Grace)
	defer release()

	write := func(b *batch) error {
		if b.values.Len == 0 {
			return nil
		}
		if err := sink.write(graceCtx, b); err != nil {
			return fmt.Errorf("stream: sink: %w", err)
		}
		return nil
	}
	if err := p.connect(r, sink.needs, write); err != nil {
		return err
	}
	if r.misplacedLateHook || p.hasLateHook {
		return errors.New("stream: OnLate must come right before a Window")
	}
	if err := r.restore(ctx); err != nil {
		return err
	}
	return r.drive(graceCtx)
}
