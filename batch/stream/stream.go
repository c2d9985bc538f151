// Package stream builds topologies in the manner of Trident: a source, stages,
// windows and a sink, with checkpoints that survive a restart.
//
// A [Stream] only describes work; one of its sink methods, such as
// [Stream.Run], does it. Each source has a goroutine, which also runs the stages
// up to the first KeyBy, Stamp, Merge or Window. All the rest runs on the goroutine
// that called the sink method. So each function of a topology is called by one
// goroutine, but two of them may run at the same time.
package stream

import (
	"math"

	"github.com/sash/sash/window"
)

const (
	dawn  window.Time = math.MinInt64
	never window.Time = math.MaxInt64
)

// Stream is a sequence of values, in processing time unless it has passed [Stream.Stamp].
type Stream[T any] struct{ flow[struct{}, T] }

// Keyed is a Stream whose values each have a key, for [Window].
type Keyed[K comparable, T any] struct{ flow[K, T] }

// Input is a [Stream], whose values all have the key struct{}, or a [Keyed].
type Input[K comparable, T any] interface{ input() flow[K, T] }

func (f flow[K, T]) input() flow[K, T] { return f }

// flow is a chain of stages that is not yet running.
type flow[K comparable, T any] struct {
	// build makes the stages, last first, so that they feed next.
	build func(r *run, needs needs, next stage[K, T]) error
	// origin is the source on whose goroutine the last stage runs. It is nil once
	// the chain has been handed off to the driver.
	origin    *origin
	eventTime bool
	onLate    func(window.Event[K, T])
}

// needs is what later stages use, so that earlier ones can spare the rest.
type needs struct {
	times, ids bool
	silence    bool // word from a source that nothing has come
}

// stage takes a batch, which is lent and must not be changed. Before the
// handoff, a stage passes on exactly one batch for each, and does not fail.
type stage[K comparable, T any] func(*batch[K, T]) error

// batch is values in columns.
type batch[K comparable, T any] struct {
	keys   []K // one each; none in a Stream
	values []T
	stamps
}

// stamps is what travels with values from stage to stage.
type stamps struct {
	times []window.Time // one each, one for all, or none
	marks []window.Time // the watermark before each, or none if it stands still
	ids   []ID          // one each, or none

	watermark window.Time // after the batch
	last      bool        // the stream ends with it
}

func (s *stamps) time(i int) window.Time { return s.times[min(i, len(s.times)-1)] }

func (f flow[K, T]) connect(r *run, needs needs, next stage[K, T]) error {
	if f.build == nil {
		return errUnset
	}
	return f.build(r, needs, next)
}

// then appends a stage that keeps no state between batches but its buffers. If
// it lacks a function, the topology is refused.
func then[K, L comparable, T, U any](f flow[K, T], lacksFunction bool, newStage func(next stage[L, U]) stage[K, T]) flow[L, U] {
	if lacksFunction {
		return flow[L, U]{}
	}
	return flow[L, U]{origin: f.origin, eventTime: f.eventTime, build: func(r *run, needs needs, next stage[L, U]) error {
		r.lostHook = r.lostHook || f.onLate != nil
		return f.connect(r, needs, newStage(next))
	}}
}
