package stream

import (
	"cmp"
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
	names := slices.Sorted(maps.Keys(feeds))
	eventTime := len(names) > 0 && feeds[names[0]].eventTime
	feeds = maps.Clone(feeds)
	return Stream[T]{flow[struct{}, T]{eventTime: eventTime, build: func(r *run, needs needs, next stage[struct{}, T]) error {
		if len(names) == 0 {
			return errors.New("stream: Merge has no feeds")
		}
		if err := checkDuration("idle timeout", idleTimeout); err != nil {
			return err
		}
		m := &merger[T]{run: r, names: names, feeds: make([]feed, len(names)), idleTimeout: idleTimeout, next: next, mark: dawn}
		r.parts, r.sleepers = append(r.parts, m), append(r.sleepers, m)
		for i, name := range names {
			if feeds[name].eventTime != eventTime {
				return fmt.Errorf("stream: of the feeds %q and %q, only one has timestamps", names[0], name)
			}
			f := &m.feeds[i]
			f.mark, f.active, r.lostHook = dawn, r.now(), r.lostHook || feeds[name].onLate != nil
			if err := feeds[name].driven().connect(r, needs, func(in *batch[struct{}, T]) error { return m.take(f, in) }); err != nil {
				return err
			}
		}
		return nil
	}}}
}

type merger[T any] struct {
	run         *run
	names       []string
	feeds       []feed
	idleTimeout time.Duration
	next        stage[struct{}, T]
	mark        window.Time
	marks       []window.Time
	out         batch[struct{}, T]
}

type feed struct {
	mark        window.Time
	active      window.Time // the clock when it last brought anything
	idle, ended bool
}

func (m *merger[T]) take(f *feed, in *batch[struct{}, T]) error {
	if len(in.values) > 0 || in.watermark > f.mark {
		f.active, f.idle = m.run.now(), false
	} else if m.idleTimeout > 0 && m.run.tickAt >= f.active.Add(m.idleTimeout) {
		f.idle = true
	}
	others := m.slowest(f)
	m.marks = resize(m.marks, len(in.marks))
	for i, mark := range in.marks {
		m.mark = max(m.mark, min(mark, others))
		m.marks[i] = m.mark
	}
	f.mark, f.ended = in.watermark, in.last
	slowest := m.slowest(nil)
	if slowest == never { // no feed holds time back, so the newest sets it
		slowest = slices.MaxFunc(m.feeds, func(a, b feed) int { return cmp.Compare(a.mark, b.mark) }).mark
	}
	m.mark = max(m.mark, slowest)
	m.out = *in
	m.out.marks, m.out.watermark = m.marks, m.mark
	m.out.last = !slices.ContainsFunc(m.feeds, func(f feed) bool { return !f.ended })
	return m.next(&m.out)
}

func (m *merger[T]) slowest(except *feed) window.Time {
	mark := never
	for i := range m.feeds {
		if f := &m.feeds[i]; f != except && !f.idle && !f.ended {
			mark = min(mark, f.mark)
		}
	}
	return mark
}

func (m *merger[T]) wakeAt() window.Time {
	next := never
	for _, f := range m.feeds {
		if m.idleTimeout > 0 && !f.idle && !f.ended {
			next = min(next, f.active.Add(m.idleTimeout))
		}
	}
	return next
}

func (m *merger[T]) label() string { return fmt.Sprintf("merge of %q", m.names) }

func (m *merger[T]) save(w *snapshot.Writer) {
	w.Fixed(int64(m.mark))
	for _, f := range m.feeds {
		w.Fixed(int64(f.mark))
		w.Bool(f.ended)
	}
}

func (m *merger[T]) load(r *snapshot.Reader) error {
	m.mark = window.Time(r.Fixed())
	for i := range m.feeds {
		m.feeds[i].mark, m.feeds[i].ended = window.Time(r.Fixed()), r.Bool()
	}
	return nil
}
