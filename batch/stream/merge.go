package stream

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sash/sash/internal/snapshot"
	"github.com/sash/sash/window"
)

// Merge joins named feeds, all in event time or all in processing time, into
// one stream. The slowest feed sets the watermark, unless it has ended or, if
// idleTimeout is above 0, has been silent for that long.
func Merge[T any](feeds map[string]Stream[T], idleTimeout time.Duration) Stream[T] {
	inputs := make(map[string]plan, len(feeds))
	for name, feed := range feeds {
		inputs[name] = feed.onDriver()
	}
	return Stream[T]{plan: planMerge(inputs, idleTimeout)}
}

// planMerge joins inputs that end on the driver.
//
//go:noinline
func planMerge(inputs map[string]plan, idleTimeout time.Duration) plan {
	names := slices.Sorted(maps.Keys(inputs)) // checkpoints and IDs depend on the order
	eventTime := len(names) > 0 && inputs[names[0]].eventTime
	build := func(r *run, needs needs, next stage) error {
		if len(names) == 0 {
			return errors.New("stream: Merge has no feeds")
		}
		if err := checkDuration("idle timeout", idleTimeout); err != nil {
			return err
		}
		m := &mergeStage{
			run:         r,
			names:       names,
			feeds:       make([]feed, len(names)),
			idleTimeout: idleTimeout,
			next:        next,
			watermark:   minTime,
		}
		r.stateful = append(r.stateful, m)
		r.timed = append(r.timed, m)
		for i, name := range names {
			input := inputs[name]
			if input.eventTime != eventTime {
				return fmt.Errorf("stream: of the feeds %q and %q, only one has timestamps", names[0], name)
			}
			if input.hasLateHook {
				r.misplacedLateHook = true
			}
			f := &m.feeds[i]
			f.watermark = minTime
			f.activeAt = r.now()
			process := func(in *batch) error { return m.process(f, in) }
			if err := input.connect(r, needs, process); err != nil {
				return err
			}
		}
		return nil
	}
	return plan{build: build, eventTime: eventTime}
}

// A mergeStage passes on the batches of several feeds as they come, and replaces each
// feed's watermark with one for all of them.
type mergeStage struct {
	run         *run
	names       []string // sorted
	feeds       []feed   // one for each name
	idleTimeout time.Duration
	next        stage

	watermark  window.Time   // that of the merged stream; it never goes back
	watermarks []window.Time // the buffer for out.watermarks
	out        batch
}

// A feed is the state of one input of a Merge.
type feed struct {
	watermark window.Time
	activeAt  window.Time // the clock when it last brought a value or a newer watermark
	idle      bool        // it has brought neither for the idle timeout
	ended     bool
}

// active reports whether the merged watermark has to wait for the feed.
func (f *feed) active() bool { return !f.idle && !f.ended }

// process passes on a batch that has come from f.
func (m *mergeStage) process(f *feed, in *batch) error {
	if in.values.Len > 0 || in.watermark > f.watermark {
		f.activeAt = m.run.now()
		f.idle = false
	} else if m.idleTimeout > 0 && m.run.tickAt >= f.activeAt.Add(m.idleTimeout) {
		f.idle = true
	}

	// The other feeds stand still during the batch.
	others := m.slowest(f)
	m.watermarks = resize(m.watermarks, len(in.watermarks))
	for i, own := range in.watermarks {
		m.watermark = max(m.watermark, min(own, others))
		m.watermarks[i] = m.watermark
	}

	f.watermark = in.watermark
	f.ended = in.last
	after := m.slowest(nil)
	if after == maxTime { // no feed is active, so none holds time back
		after = m.fastest()
	}
	m.watermark = max(m.watermark, after)

	m.out = *in
	m.out.watermarks = m.watermarks
	m.out.watermark = m.watermark
	m.out.last = m.allEnded()
	return m.next(&m.out)
}

// slowest returns the least watermark of the active feeds other than except, or maxTime
// if there are none.
func (m *mergeStage) slowest(except *feed) window.Time {
	watermark := maxTime
	for i := range m.feeds {
		if f := &m.feeds[i]; f != except && f.active() {
			watermark = min(watermark, f.watermark)
		}
	}
	return watermark
}

// fastest returns the greatest watermark of all feeds.
func (m *mergeStage) fastest() window.Time {
	watermark := minTime
	for _, f := range m.feeds {
		watermark = max(watermark, f.watermark)
	}
	return watermark
}

func (m *mergeStage) allEnded() bool {
	return !slices.ContainsFunc(m.feeds, func(f feed) bool { return !f.ended })
}

// deadline returns when the next feed will become idle, if it stays silent.
func (m *mergeStage) deadline() window.Time {
	deadline := maxTime
	for _, f := range m.feeds {
		if m.idleTimeout > 0 && f.active() {
			deadline = min(deadline, f.activeAt.Add(m.idleTimeout))
		}
	}
	return deadline
}

func (m *mergeStage) label() string { return fmt.Sprintf("merge of %q", m.names) }

func (m *mergeStage) save(w *snapshot.Writer) {
	w.Fixed(int64(m.watermark))
	for _, f := range m.feeds {
		w.Fixed(int64(f.watermark))
		w.Bool(f.ended)
	}
}

func (m *mergeStage) load(r *snapshot.Reader) error {
	m.watermark = window.Time(r.Fixed())
	for i := range m.feeds {
		f := &m.feeds[i]
		f.watermark = window.Time(r.Fixed())
		f.ended = r.Bool()
	}
	return nil
}
