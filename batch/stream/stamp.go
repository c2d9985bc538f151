package stream

import (
	"errors"
	"fmt"
	"time"

	"github.com/sash/sash/internal/progress"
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
	return Stream[T]{flow[struct{}, T]{eventTime: true, onLate: s.onLate, build: func(r *run, needs needs, next stage[struct{}, T]) error {
		if err := errors.Join(checkDuration("Lag", options.Lag), checkDuration("Quiet", options.Quiet)); err != nil {
			return err
		}
		st := &stamper[T]{run: r, at: at, next: next, quiet: options.Quiet, mark: dawn}
		st.policy = progress.Policy{Lag: options.Lag, Tolerance: progress.DefaultTolerance, Recorded: options.Recorded}
		r.parts, needs.times, needs.silence = append(r.parts, st), false, options.Quiet > 0
		return s.driven().connect(r, needs, st.take)
	}}}
}

type stamper[T any] struct {
	run    *run
	at     func(T) window.Time
	next   stage[struct{}, T]
	policy progress.Policy
	quiet  time.Duration
	mark   window.Time
	out    batch[struct{}, T]

	// The silence so far: when it began, or 0, and the watermark then.
	silentSince, silentMark window.Time
}

func (s *stamper[T]) take(in *batch[struct{}, T]) error {
	out := &s.out
	out.values, out.ids, out.last = in.values, in.ids, in.last
	out.times, out.marks = apply(out.times, in.values, s.at), resize(out.marks, len(in.values))
	for _, t := range out.times {
		if t < window.MinTime || t > window.MaxTime {
			return fmt.Errorf("stream: Stamp: %w", t.Validate())
		}
	}
	var g progress.Progress
	g.Begin(&s.policy, s.run.clock, window.MinTime, s.mark)
	if len(in.values) > 0 {
		g.Walk(out.marks, out.times)
		s.silentSince = 0
	} else if s.quiet > 0 && s.run.silentAt != dawn && s.mark != dawn {
		s.passSilence(&g)
	}
	s.mark, out.watermark = g.Mark, g.Mark
	return s.next(out)
}

func (s *stamper[T]) passSilence(g *progress.Progress) {
	now := s.run.silentAt
	if s.silentSince == 0 {
		s.silentSince, s.silentMark = now, s.mark
	}
	if silence := now.Sub(s.silentSince); silence >= s.quiet {
		g.Step(min(s.silentMark.Add(s.policy.Lag+silence), window.MaxTime))
	}
}

func (s *stamper[T]) label() string           { return "timestamps" }
func (s *stamper[T]) save(w *snapshot.Writer) { w.Fixed(int64(s.mark)) }

func (s *stamper[T]) load(r *snapshot.Reader) error {
	s.mark = window.Time(r.Fixed())
	return nil
}
