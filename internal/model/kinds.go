package model

import (
	"slices"
	"time"

	"github.com/sash/sash/window"
)

// addCount adds an event to a count window, and fires it if the event completes a slide.
func (m *Model[K, V]) addCount(key K, state *keyState[V], t window.Time, value V) {
	state.values = append(state.values, value)
	state.deadline = max(state.deadline, max(t, m.watermark).Add(m.config.IdleTimeout))
	size, slide := m.config.Spec.Count()
	if len(state.values)%slide == 0 {
		start := max(0, len(state.values)-size)
		m.Results[key] = append(m.Results[key], countResult(key, state, start, false))
	}
}

// addDuration adds an event to each window that holds its time and has not yet
// fired, and reports whether there was one.
func (m *Model[K, V]) addDuration(state *keyState[V], t window.Time, value V) (joined bool) {
	size, slide := m.config.Spec.Duration()
	sinceEnd := (time.Duration(t.Add(-m.config.Spec.Offset()))%slide + slide) % slide
	var ends []window.Time // of the windows that hold t
	for end := t.Add(slide - sinceEnd); end.Add(-size) <= t; end = end.Add(slide) {
		ends = append(ends, end)
	}
	// A pane starts at the last start or end of a window.
	pane := max(ends[0].Add(-slide), ends[len(ends)-1].Add(-size))
	for _, end := range ends {
		if end <= m.watermark {
			continue
		}
		i := slices.IndexFunc(state.open, func(w *openWindow[V]) bool { return w.end == end })
		if i < 0 {
			i = len(state.open)
			state.open = append(state.open, &openWindow[V]{start: end.Add(-size), end: end})
		}
		state.open[i].events = append(state.open[i].events, paneValue[V]{pane: int64(pane), value: value})
		joined = true
	}
	return joined
}

// addSession merges an event with every open session that is within a gap of it. It
// reports false if the result would already have ended.
func (m *Model[K, V]) addSession(state *keyState[V], t window.Time, value V) (joined bool) {
	gap, _ := m.config.Spec.Duration()
	merged := &openWindow[V]{start: t, end: t.Add(gap)}
	state.open = slices.DeleteFunc(state.open, func(w *openWindow[V]) bool {
		if w.start > t.Add(gap) || w.end < t {
			return false
		}
		merged.start = min(merged.start, w.start)
		merged.end = max(merged.end, w.end)
		merged.events = append(merged.events, w.events...)
		return true
	})
	if merged.end <= m.watermark {
		return false
	}
	merged.events = append(merged.events, paneValue[V]{value: value})
	state.open = append(state.open, merged)
	return true
}

// addCountOrDuration adds an event to the key's one open window. That fires before
// the event if its time is up, and after the event if it is then full.
func (m *Model[K, V]) addCountOrDuration(key K, state *keyState[V], t window.Time, value V) {
	count, _ := m.config.Spec.Count()
	duration, _ := m.config.Spec.Duration()
	if len(state.open) > 0 && t >= state.open[0].end {
		m.fireFirst(key, state, false)
	}
	if len(state.open) == 0 {
		state.open = append(state.open, &openWindow[V]{start: t, end: t.Add(duration)})
	}
	state.open[0].events = append(state.open[0].events, paneValue[V]{value: value})
	if len(state.open[0].events) == count {
		m.fireFirst(key, state, false)
	}
}
