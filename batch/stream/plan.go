package stream

// A stage processes one batch, and calls the stage after it with what comes of
// that. The batch is lent, and must not be changed.
//
// Before the handoff, a stage passes on exactly one batch for each that it gets,
// and does not fail.
type stage func(*batch) error

// A plan describes a chain of stages that starts at one or more sources. It holds
// no state, so it can be run many times. The zero plan stands for a stream that
// lacks a source or a function, and cannot be run.
type plan struct {
	// build makes the stages for one run, from the last to the first, so that the
	// last one feeds next.
	build func(r *run, needs needs, next stage) error

	// source is the source on whose goroutine the last stage runs. It is nil if
	// that stage runs on the driver.
	source *sourcePlan

	eventTime   bool // the values have passed Stamp
	hasLateHook bool // OnLate has been called, so a Window must come next
}

// needs is what the later stages use, so that the earlier ones can skip the rest.
type needs struct {
	times   bool
	ids     bool
	silence bool // an empty batch from a source that has caught up and has nothing
}

// connect builds the plan's stages, so that they feed next.
func (p plan) connect(r *run, needs needs, next stage) error {
	if p.build == nil {
		return errUnset
	}
	return p.build(r, needs, next)
}

// then returns p with one more stage, which newStage makes for each run. That stage
// may keep buffers between batches, but nothing that a checkpoint would have to save.
//
//go:noinline
func (p plan) then(newStage func(next stage) stage) plan {
	build := func(r *run, needs needs, next stage) error {
		if p.hasLateHook {
			r.misplacedLateHook = true
		}
		return p.connect(r, needs, newStage(next))
	}
	return plan{build: build, source: p.source, eventTime: p.eventTime}
}
