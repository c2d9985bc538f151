package count

import (
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/raw"
)

// Firings returns the number of windows that a key's next n events will complete.
func (w *Windows) Firings(state raw.Pointer, n int) int {
	p := w.position.Of(state)
	beyond := n - int(w.nextEnd(p)-p.seen())
	switch {
	case beyond < 0:
		return 0
	case beyond < w.Slide: // which saves a division
		return 1
	}
	return 1 + beyond/w.Slide
}

// Add adds one key's values in order, and sets out to the results of the windows that
// they complete. Out is as long as Firings says, or else empty to skip the results.
func (w *Windows) Add(out raw.Slice, state raw.Pointer, values raw.Slice) {
	at := w.position.Of(state)
	if values.Len < int(at.left) { // the usual case, if events come one at a time
		at.left -= uint32(values.Len)
		for i := range w.parts {
			w.parts[i].history.add(w.parts[i].stateIn(state), values)
		}
		return
	}
	before := *at
	for i := range w.parts {
		p, results := &w.parts[i], out
		if out.Len > 0 {
			results = out.Field(p.OutOffset)
		}
		*at = before
		w.addToPart(p, results, p.stateIn(state), at, values)
		if p.finish != nil {
			p.finish(results, fold.Sizes{First: w.nextEnd(&before), Step: int64(w.Slide), Limit: int64(w.Size)})
		}
	}
}

func (w *Windows) addToPart(p *part, out raw.Slice, state raw.Pointer, at *position, values raw.Slice) {
	for values.Len > 0 {
		if p.slides != nil && out.Len > 0 && w.startsSlide(at) {
			n := out.Len * w.Slide // out has a place for each whole slide that is left
			p.slides.addSlides(out, state, values.Cut(0, n))
			at.end += int64(n)
			out.Len = 0
			values = values.From(n)
			continue
		}
		n := min(values.Len, int(at.left))
		p.history.add(state, values.Cut(0, n))
		at.left -= uint32(n)
		values = values.From(n)
		if at.left > 0 {
			return
		}
		var result raw.Pointer
		if !at.inHead && out.Len > 0 {
			result = out.Data
			out = out.From(1)
		}
		w.closePane(p, result, state, at)
	}
}

// closePane ends a part's full pane, and sets out unless it is nil.
func (w *Windows) closePane(p *part, out, state raw.Pointer, at *position) {
	closed := closedPane{start: at.end - int64(w.paneLen(at)), end: at.end}
	w.nextPane(at)
	closed.nextStart = w.nextEnd(at) - int64(w.Size)
	p.history.closePane(out, state, closed)
}

// Scatter adds values[i] to states[i], in order, and stops before the first value that
// would fill a pane, which is for Add. It returns how many it added.
func (w *Windows) Scatter(states []raw.Pointer, values raw.Slice) (n int) {
	n = countDown(states, w.position)
	if n == 0 {
		return 0
	}
	values.Len = n
	w.parts[0].history.scatter(states[:n], values) // the first field is at the state's own address
	for i := 1; i < len(w.parts); i++ {
		w.states = raw.AppendOffsets(w.states[:0], states[:n], w.parts[i].state)
		w.parts[i].history.scatter(w.states, values)
		clear(w.states)
	}
	return n
}

// countDown counts an event for each state, up to the first whose pane it would fill.
// It makes no call, so its loop keeps to registers.
//
//go:noinline
func countDown(states []raw.Pointer, field raw.Field[position]) (n int) {
	// Some CPUs hold a load until they know where earlier stores go, so four addresses
	// are loaded ahead of their stores.
	for ; n+4 <= len(states); n += 4 {
		four := (*[4]raw.Pointer)(states[n:])
		a, b, c, d := field.Of(four[0]), field.Of(four[1]), field.Of(four[2]), field.Of(four[3])
		switch {
		case !a.countUnlessLast():
			return n
		case !b.countUnlessLast():
			return n + 1
		case !c.countUnlessLast():
			return n + 2
		case !d.countUnlessLast():
			return n + 3
		}
	}
	for n < len(states) && field.Of(states[n]).countUnlessLast() {
		n++
	}
	return n
}

// countUnlessLast counts one event and returns true, unless that would fill the pane.
func (p *position) countUnlessLast() bool {
	left := p.left - 1
	if left == 0 {
		return false
	}
	p.left = left
	return true
}
