package stream

import (
	"errors"
	"fmt"
	"time"

	"github.com/sash/sash/internal/progress"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/snapshot"
	"github.com/sash/sash/window"
)

// EventTime says how the timestamps of [Stream.Stamp] move the watermark.
type EventTime struct {
	// Lag keeps the watermark this far behind the newest timestamp.
	Lag time.Duration
	// Recorded is for events that are replayed or simulated. Otherwise the
	// watermark never passes the clock minus Lag, and an event over five minutes
	// ahead of the clock is kept but does not move it.
	Recorded bool
	// Quiet, if set, lets windows fire without further events: once the source
	// has reported for that long that nothing has come, the watermark runs on at
	// the clock's pace.
	Quiet time.Duration
}

// Stamp puts the stream in event time, with each value's timestamp from at. A
// time out of range ends the run with an error.
func (s Stream[T]) Stamp(at func(T) window.Time, options EventTime) Stream[T] {
	if at == nil {
		return Stream[T]{}
	}
	timestamps := func(dst []window.Time, values raw.Slice) []window.Time {
		return apply(dst, raw.Values[T](values), at)
	}
	return Stream[T]{plan: planStamp(s.onDriver(), timestamps, options), onLate: s.onLate}
}

// A timestampFunc replaces the contents of dst with the timestamp of each value.
type timestampFunc func(dst []window.Time, values raw.Slice) []window.Time

// planStamp puts an input that ends on the driver in event time.
//
//go:noinline
func planStamp(input plan, timestamps timestampFunc, options EventTime) plan {
	build := func(r *run, needs needs, next stage) error {
		err := errors.Join(checkDuration("Lag", options.Lag), checkDuration("Quiet", options.Quiet))
		if err != nil {
			return err
		}
		s := &stampStage{
			run:        r,
			timestamps: timestamps,
			policy: progress.Policy{
				Lag:       options.Lag,
				Tolerance: progress.DefaultTolerance,
				Recorded:  options.Recorded,
			},
			quiet:     options.Quiet,
			next:      next,
			watermark: minTime,
		}
		r.stateful = append(r.stateful, s)
		needs.times = false // this stage would replace them
		needs.silence = options.Quiet > 0
		return input.connect(r, needs, s.process)
	}
	return plan{build: build, eventTime: true, hasLateHook: input.hasLateHook}
}

// A stampStage replaces a batch's times and watermarks with those that follow from the
// timestamps of its values.
type stampStage struct {
	run        *run
	timestamps timestampFunc
	policy     progress.Policy
	quiet      time.Duration
	next       stage

	watermark window.Time // minTime until a value has moved it
	out       batch

	silentSince      window.Time // the clock when the source fell silent, or 0 if it is not silent
	silenceWatermark window.Time // the watermark at silentSince
}

func (s *stampStage) process(in *batch) error {
	out := &s.out
	out.values = in.values
	out.ids = in.ids
	out.last = in.last
	out.times = s.timestamps(out.times, in.values)
	out.watermarks = resize(out.watermarks, in.values.Len)
	for _, t := range out.times {
		if t < window.MinTime || t > window.MaxTime { // cheaper than calling Validate for each
			return fmt.Errorf("stream: Stamp: %w", t.Validate())
		}
	}

	var p progress.Progress
	p.Begin(&s.policy, s.run.clock, int64(window.MinTime), int64(s.watermark))
	if in.values.Len > 0 {
		p.Walk(raw.Int64s(out.watermarks), raw.Int64s(out.times))
		s.silentSince = 0
	} else if s.quiet > 0 && s.run.silentAt != minTime && s.watermark != minTime {
		s.advanceInSilence(&p, s.run.silentAt)
	}
	s.watermark = window.Time(p.Watermark)
	out.watermark = s.watermark
	return s.next(out)
}

// advanceInSilence handles a source's report that it had nothing at the time now. Once
// the silence has lasted for s.quiet, the watermark moves on by as much as the clock has.
func (s *stampStage) advanceInSilence(p *progress.Progress, now window.Time) {
	if s.silentSince == 0 {
		s.silentSince = now
		s.silenceWatermark = s.watermark
	}
	if silence := now.Sub(s.silentSince); silence >= s.quiet {
		// Step takes a timestamp, from which it subtracts the lag again.
		timestamp := s.silenceWatermark.Add(s.policy.Lag + silence)
		p.Step(int64(min(timestamp, window.MaxTime)))
	}
}

func (s *stampStage) label() string { return "timestamps" }

func (s *stampStage) save(w *snapshot.Writer) { w.Fixed(int64(s.watermark)) }

func (s *stampStage) load(r *snapshot.Reader) error {
	s.watermark = window.Time(r.Fixed())
	return nil
}
