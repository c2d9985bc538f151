package main

import "github.com/sash/sash/window"

// keyedByHand returns the AddBatch of a hand-written sum over a map. Those that
// go by time take events in order only, and free the keys that fall silent.
func keyedByHand(spec window.Spec, emit func(sum int64)) func(keys []int64, times []window.Time, values []int64) {
	count, countSlide := spec.Count()
	size, slide := spec.Duration()
	switch kind := spec.Kind(); {
	case kind == window.KindCount && count == countSlide:
		m := &countMap[int64]{int64(count), map[int64]*keyState{}, func(_, sum int64) { emit(sum) }}
		return func(keys []int64, _ []window.Time, values []int64) { m.addBatch(keys, values) }
	case kind == window.KindCount:
		return (&ringMap{panes: count / countSlide, slide: int64(countSlide), rings: map[int64]*paneRing{}, emit: emit}).addCounted
	case kind == window.KindDuration && size == slide:
		return (&timeMap{size: window.Time(size), states: map[int64]*keyState{}, emit: emit}).addBatch
	case kind == window.KindDuration:
		return (&ringMap{panes: int(size / slide), slide: int64(slide), rings: map[int64]*paneRing{}, emit: emit}).addTimed
	}
	m := &deadlineMap{span: window.Time(size), count: count, windows: map[int64]*openWindow{}, emit: emit}
	m.queue.prev, m.queue.next = &m.queue, &m.queue
	return m.addBatch
}

// ringMap is sliding windows, each a running sum over a ring of panes.
type ringMap struct {
	panes      int
	slide, end int64
	rings      map[int64]*paneRing
	emit       func(sum int64)
}

type paneRing struct {
	open, total int64
	mark        int64 // by count the events in open, by time the end of the last event's pane
	at          int
	panes       []int64
}

func (m *ringMap) newRing(key int64) *paneRing {
	r := &paneRing{panes: make([]int64, m.panes)}
	m.rings[key] = r
	return r
}

func (r *paneRing) turn() int64 {
	r.total, r.panes[r.at], r.open = r.total+r.open-r.panes[r.at], r.open, 0
	if r.at++; r.at == len(r.panes) {
		r.at = 0
	}
	return r.total
}

func (m *ringMap) addCounted(keys []int64, _ []window.Time, values []int64) {
	for i, key := range keys {
		r := m.rings[key]
		if r == nil {
			r = m.newRing(key)
		}
		r.open += values[i]
		if r.mark++; r.mark == m.slide {
			r.mark = 0
			m.emit(r.turn())
		}
	}
}

func (m *ringMap) addTimed(keys []int64, times []window.Time, values []int64) {
	for i, key := range keys {
		for ; int64(times[i]) >= m.end; m.end += m.slide {
			for key, r := range m.rings {
				if m.emit(r.turn()); m.end-r.mark == int64(m.panes-1)*m.slide {
					delete(m.rings, key)
				}
			}
		}
		r := m.rings[key]
		if r == nil {
			r = m.newRing(key)
		}
		r.open, r.mark = r.open+values[i], m.end
	}
}

// deadlineMap is sessions or, with a count, count-or-duration windows. They
// stand in a list in order of end.
type deadlineMap struct {
	span    window.Time
	count   int
	windows map[int64]*openWindow
	queue   openWindow
	free    *openWindow
	emit    func(sum int64)
}

type openWindow struct {
	key, sum   int64
	events     int
	end        window.Time
	prev, next *openWindow
}

func (m *deadlineMap) enqueue(w *openWindow, t window.Time) {
	w.end, w.prev, w.next = t+m.span, m.queue.prev, &m.queue
	w.prev.next, m.queue.prev = w, w
}

func (w *openWindow) unlink() { w.prev.next, w.next.prev = w.next, w.prev }

func (m *deadlineMap) fire(w *openWindow) {
	m.emit(w.sum)
	w.unlink()
	delete(m.windows, w.key)
	w.next, m.free = m.free, w
}

func (m *deadlineMap) addBatch(keys []int64, times []window.Time, values []int64) {
	for i, key := range keys {
		w := m.windows[key]
		switch {
		case w == nil:
			if w = m.free; w == nil {
				w = new(openWindow)
			}
			m.free, m.windows[key], w.key, w.sum, w.events = w.next, w, key, 0, 0
			m.enqueue(w, times[i])
		case m.count == 0 && times[i] <= w.end:
			w.unlink()
			m.enqueue(w, times[i])
		case w.end <= times[i]:
			m.emit(w.sum)
			w.unlink()
			w.sum, w.events = 0, 0
			m.enqueue(w, times[i])
		}
		w.sum += values[i]
		if w.events++; w.events == m.count {
			m.fire(w)
		}
		for m.queue.next != &m.queue && m.queue.next.end <= times[i] {
			m.fire(m.queue.next)
		}
	}
}
