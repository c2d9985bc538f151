package model

import (
	"slices"
	"time"

	"github.com/sash/sash/window"
)

func (m *Model[K, V]) addCount(key K, h *history[V], t window.Time, value V) {
	h.values = append(h.values, value)
	h.deadline = max(h.deadline, max(t, m.watermark).Add(m.config.IdleTimeout))
	if size, slide := m.config.Spec.Count(); len(h.values)%slide == 0 {
		m.Results[key] = append(m.Results[key], countResult(key, h, max(0, len(h.values)-size), false))
	}
}

func (m *Model[K, V]) addDuration(h *history[V], t window.Time, value V) (joined bool) {
	size, slide := m.config.Spec.Duration()
	sinceEnd := (time.Duration(t.Add(-m.config.Spec.Offset()))%slide + slide) % slide
	var ends []window.Time
	for end := t.Add(slide - sinceEnd); end.Add(-size) <= t; end = end.Add(slide) {
		ends = append(ends, end)
	}
	// A pane starts at the last start or end of a window.
	pane := max(ends[0].Add(-slide), ends[len(ends)-1].Add(-size))
	for _, end := range ends {
		if end <= m.watermark {
			continue
		}
		i := slices.IndexFunc(h.open, func(s *span[V]) bool { return s.end == end })
		if i < 0 {
			i, h.open = len(h.open), append(h.open, &span[V]{start: end.Add(-size), end: end})
		}
		h.open[i].events = append(h.open[i].events, stamped[V]{int64(pane), value})
		joined = true
	}
	return joined
}

func (m *Model[K, V]) addSession(h *history[V], t window.Time, value V) (joined bool) {
	gap, _ := m.config.Spec.Duration()
	merged := &span[V]{start: t, end: t.Add(gap)}
	h.open = slices.DeleteFunc(h.open, func(s *span[V]) bool {
		if s.start > t.Add(gap) || s.end < t {
			return false
		}
		merged.start, merged.end = min(merged.start, s.start), max(merged.end, s.end)
		merged.events = append(merged.events, s.events...)
		return true
	})
	if merged.end <= m.watermark {
		return false
	}
	merged.events = append(merged.events, stamped[V]{value: value})
	h.open = append(h.open, merged)
	return true
}

func (m *Model[K, V]) addBatch(key K, h *history[V], t window.Time, value V) {
	count, _ := m.config.Spec.Count()
	duration, _ := m.config.Spec.Duration()
	if len(h.open) > 0 && t >= h.open[0].end {
		m.fireFirst(key, h, false)
	}
	if len(h.open) == 0 {
		h.open = append(h.open, &span[V]{start: t, end: t.Add(duration)})
	}
	h.open[0].events = append(h.open[0].events, stamped[V]{value: value})
	if len(h.open[0].events) == count {
		m.fireFirst(key, h, false)
	}
}
