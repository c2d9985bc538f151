// Package model is the reference that tests hold the engines against. It keeps
// every event in every window, and shares no logic with them.
package model

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/sash/sash/window"
)

// Config is a window and how time moves.
type Config struct {
	Spec        window.Spec
	IdleTimeout time.Duration
	Follow      bool // the watermark follows the events, Lag behind
	Lag         time.Duration
}

// Options returns the engine options that mean the same.
func (c Config) Options() window.Options {
	o := window.Options{IdleTimeout: c.IdleTimeout}
	if c.Follow {
		o.Watermark = window.Lag(c.Lag)
	}
	return o
}

// Model computes windows whose value is their events' values, in order.
type Model[K comparable, V any] struct {
	Results map[K][]window.Result[K, []V]
	Late    []window.Event[K, V]

	config    Config
	watermark window.Time
	keys      map[K]*history[V]
}

type history[V any] struct {
	open     []*span[V] // time windows, in order of end
	values   []V        // count windows
	deadline window.Time
}

type span[V any] struct {
	start, end window.Time
	events     []stamped[V]
}

type stamped[V any] struct {
	pane  int64
	value V
}

// New returns an empty model.
func New[K comparable, V any](config Config) *Model[K, V] {
	return &Model[K, V]{
		Results: map[K][]window.Result[K, []V]{},
		config:  config, watermark: math.MinInt64, keys: map[K]*history[V]{},
	}
}

// Watermark returns how far time has moved.
func (m *Model[K, V]) Watermark() window.Time { return m.watermark }

// Keys returns the number of keys that hold data.
func (m *Model[K, V]) Keys() int { return len(m.keys) }

// Add adds one event.
func (m *Model[K, V]) Add(key K, t window.Time, value V) {
	h := m.keys[key]
	if h == nil {
		h = &history[V]{deadline: math.MinInt64}
		m.keys[key] = h
	}
	joined := true
	switch m.config.Spec.Kind() {
	case window.KindCount:
		m.addCount(key, h, t, value)
	case window.KindDuration:
		joined = m.addDuration(h, t, value)
	case window.KindSession:
		joined = m.addSession(h, t, value)
	case window.KindCountOrDuration:
		m.addBatch(key, h, t, value)
	}
	if !joined {
		m.Late = append(m.Late, window.Event[K, V]{Key: key, Time: t, Value: value})
	}
	slices.SortFunc(h.open, func(a, b *span[V]) int { return cmp.Compare(a.end, b.end) })
	if m.config.Follow {
		m.Advance(t.Add(-m.config.Lag))
	} else {
		m.Advance(m.watermark)
	}
}

// Advance moves the watermark.
func (m *Model[K, V]) Advance(t window.Time) {
	m.watermark = max(m.watermark, t)
	for key, h := range m.keys {
		for len(h.open) > 0 && h.open[0].end <= m.watermark {
			m.fireFirst(key, h, false)
		}
		if len(h.open)+len(h.values) == 0 || m.config.IdleTimeout > 0 && h.deadline <= m.watermark {
			m.Delete(key)
		}
	}
}

// Current returns the key's next window due, if it holds an event.
func (m *Model[K, V]) Current(key K) (window.Result[K, []V], bool) {
	h := m.keys[key]
	if h == nil {
		return window.Result[K, []V]{}, false
	}
	if len(h.open) > 0 {
		return result(key, h.open[0], true), true
	}
	size, slide := m.config.Spec.Count()
	start := max(0, (len(h.values)/slide+1)*slide-size)
	if start == len(h.values) {
		return window.Result[K, []V]{}, false
	}
	return countResult(key, h, start, true), true
}

// Delete emits the key's open windows as partial, and forgets it.
func (m *Model[K, V]) Delete(key K) bool {
	h := m.keys[key]
	if h == nil {
		return false
	}
	for len(h.open) > 0 {
		m.fireFirst(key, h, true)
	}
	if _, slide := m.config.Spec.Count(); len(h.values) > 0 && len(h.values)%slide != 0 {
		r, _ := m.Current(key)
		m.Results[key] = append(m.Results[key], r)
	}
	delete(m.keys, key)
	return true
}

// Close deletes every key.
func (m *Model[K, V]) Close() {
	for key := range m.keys {
		m.Delete(key)
	}
}

func (m *Model[K, V]) fireFirst(key K, h *history[V], partial bool) {
	m.Results[key] = append(m.Results[key], result(key, h.open[0], partial))
	h.open = h.open[1:]
}

func result[K comparable, V any](key K, s *span[V], partial bool) window.Result[K, []V] {
	r := window.Result[K, []V]{Key: key, Start: s.start, End: s.end, Partial: partial}
	slices.SortStableFunc(s.events, func(a, b stamped[V]) int { return cmp.Compare(a.pane, b.pane) })
	for _, e := range s.events {
		r.Value = append(r.Value, e.value)
	}
	return r
}

func countResult[K comparable, V any](key K, h *history[V], start int, partial bool) window.Result[K, []V] {
	return window.Result[K, []V]{
		Key: key, Start: window.Time(start), End: window.Time(len(h.values)),
		Value: slices.Clone(h.values[start:]), Partial: partial,
	}
}
