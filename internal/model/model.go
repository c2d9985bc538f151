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

// minTime is the least time, at which the watermark starts.
const minTime = math.MinInt64

// Config says which windows a model computes, and how its watermark moves.
type Config struct {
	Spec        window.Spec
	IdleTimeout time.Duration // for count windows; 0 keeps a key for ever
	Follow      bool          // whether events move the watermark; otherwise only Advance does
	Lag         time.Duration // how far the watermark then stays behind the newest event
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
	Results map[K][]window.Result[K, []V] // for each key, in the order that they fired
	Late    []window.Event[K, V]          // the events that joined no window

	config    Config
	watermark window.Time
	keys      map[K]*keyState[V]
}

// A keyState is all that the model holds for one key.
type keyState[V any] struct {
	open     []*openWindow[V] // time windows, in order of end
	values   []V              // count windows: every value since the key was added
	deadline window.Time      // count windows: when the key becomes idle
}

// An openWindow is a time window that holds events and has not yet fired.
type openWindow[V any] struct {
	start, end window.Time
	events     []paneValue[V]
}

// A paneValue is an event's value and the start of its pane. The engines order a
// window's values by pane and then by arrival, so the model must too.
type paneValue[V any] struct {
	pane  int64 // 0 except in duration windows
	value V
}

// New returns an empty model.
func New[K comparable, V any](config Config) *Model[K, V] {
	return &Model[K, V]{
		Results:   map[K][]window.Result[K, []V]{},
		config:    config,
		watermark: minTime,
		keys:      map[K]*keyState[V]{},
	}
}

// Watermark returns how far time has moved.
func (m *Model[K, V]) Watermark() window.Time { return m.watermark }

// Keys returns the number of keys that hold data.
func (m *Model[K, V]) Keys() int { return len(m.keys) }

// Add adds one event, and fires the windows that are then due.
func (m *Model[K, V]) Add(key K, t window.Time, value V) {
	state := m.keys[key]
	if state == nil {
		state = &keyState[V]{deadline: minTime}
		m.keys[key] = state
	}
	joined := true
	switch m.config.Spec.Kind() {
	case window.KindCount:
		m.addCount(key, state, t, value)
	case window.KindDuration:
		joined = m.addDuration(state, t, value)
	case window.KindSession:
		joined = m.addSession(state, t, value)
	case window.KindCountOrDuration:
		m.addCountOrDuration(key, state, t, value)
	}
	if !joined {
		m.Late = append(m.Late, window.Event[K, V]{Key: key, Time: t, Value: value})
	}
	slices.SortFunc(state.open, func(a, b *openWindow[V]) int { return cmp.Compare(a.end, b.end) })
	if m.config.Follow {
		m.Advance(t.Add(-m.config.Lag))
	} else {
		m.Advance(m.watermark)
	}
}

// Advance moves the watermark to t, unless it is already later. It fires the windows
// that have ended, and forgets the keys that are empty or idle.
func (m *Model[K, V]) Advance(t window.Time) {
	m.watermark = max(m.watermark, t)
	for key, state := range m.keys {
		for len(state.open) > 0 && state.open[0].end <= m.watermark {
			m.fireFirst(key, state, false)
		}
		empty := len(state.open)+len(state.values) == 0
		idle := m.config.IdleTimeout > 0 && state.deadline <= m.watermark
		if empty || idle {
			m.Delete(key)
		}
	}
}

// Current returns the key's next window to fire, as a partial result. It returns
// false if that window holds no event.
func (m *Model[K, V]) Current(key K) (window.Result[K, []V], bool) {
	state := m.keys[key]
	if state == nil {
		return window.Result[K, []V]{}, false
	}
	if len(state.open) > 0 {
		return result(key, state.open[0], true), true
	}
	size, slide := m.config.Spec.Count()
	nextEnd := (len(state.values)/slide + 1) * slide
	start := max(0, nextEnd-size)
	if start == len(state.values) {
		return window.Result[K, []V]{}, false
	}
	return countResult(key, state, start, true), true
}

// Delete emits the key's open windows as partial, and forgets the key. It reports
// whether the model had it.
func (m *Model[K, V]) Delete(key K) bool {
	state := m.keys[key]
	if state == nil {
		return false
	}
	for len(state.open) > 0 {
		m.fireFirst(key, state, true)
	}
	_, slide := m.config.Spec.Count()
	if len(state.values) > 0 && len(state.values)%slide != 0 {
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

// fireFirst emits and removes the key's open window that ends first.
func (m *Model[K, V]) fireFirst(key K, state *keyState[V], partial bool) {
	m.Results[key] = append(m.Results[key], result(key, state.open[0], partial))
	state.open = state.open[1:]
}

// result returns the result of a time window.
func result[K comparable, V any](key K, w *openWindow[V], partial bool) window.Result[K, []V] {
	r := window.Result[K, []V]{Key: key, Start: w.start, End: w.end, Partial: partial}
	slices.SortStableFunc(w.events, func(a, b paneValue[V]) int { return cmp.Compare(a.pane, b.pane) })
	for _, e := range w.events {
		r.Value = append(r.Value, e.value)
	}
	return r
}

// countResult returns the result of a count window, from index start to the newest value.
func countResult[K comparable, V any](key K, state *keyState[V], start int, partial bool) window.Result[K, []V] {
	return window.Result[K, []V]{
		Key: key, Start: window.Time(start), End: window.Time(len(state.values)),
		Value: slices.Clone(state.values[start:]), Partial: partial,
	}
}
