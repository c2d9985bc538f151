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

// fewSlides is the number below which slides are cheaper pane by pane than in bulk.
const fewSlides = 3

func (w *Windows) addToPart(p *part, out raw.Slice, state raw.Pointer, at *position, values raw.Slice) {
	for values.Len > 0 {
		if p.slides != nil && out.Len >= fewSlides && w.startsSlide(at) && p.slides.takesSlides(state) {
			n := out.Len * w.Slide // out has a place for each whole slide that is left
			p.slides.addSlides(out, state, values.Cut(0, n))
			at.end += int64(n)
			out.Len = 0
			values = values.From(n)
			continue
		}
		n := min(values.Len, int(at.left))
		p.add(state, values.Cut(0, n))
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
		p.history.closePane(result, state, w.leavePane(at))
	}
}

// leavePane moves a position on from a full pane, and returns that pane.
func (w *Windows) leavePane(at *position) closedPane {
	closed := closedPane{start: at.end - int64(w.paneLen(at)), end: at.end}
	w.nextPane(at)
	closed.nextStart = w.nextEnd(at) - int64(w.Size)
	return closed
}

// AddOne adds one value, and reports whether that has filled the open pane. The caller
// must then call ClosePane before anything else.
func (w *Windows) AddOne(state, value raw.Pointer) (isFull bool) {
	isFull = w.position.Of(state).countDown()
	w.addToParts(state, raw.Slice{Data: value, Len: 1, Stride: w.valueSize})
	return isFull
}

// ClosePane ends a key's full pane. If a window ends there, it sets out to the result and
// returns that end. Otherwise it returns 0.
func (w *Windows) ClosePane(out, state raw.Pointer) (end int64) {
	at := w.position.Of(state)
	fires := !at.inHead
	closed := w.leavePane(at)
	for i := range w.parts {
		p := &w.parts[i]
		if !fires {
			p.history.closePane(nil, p.stateIn(state), closed)
			continue
		}
		result := raw.Offset(out, p.OutOffset)
		p.history.closePane(result, p.stateIn(state), closed)
		if p.finish != nil {
			p.finish(raw.Slice{Data: result, Len: 1}, fold.Sizes{First: closed.end, Limit: int64(w.Size)})
		}
		end = closed.end
	}
	return end
}

// Scatter adds values[i] to states[i], in order, until one has filled a pane. It returns how
// many it added, and whether the last did that. The caller must then call ClosePane.
func (w *Windows) Scatter(states []raw.Pointer, values raw.Slice) (n int, isFull bool) {
	n = countDown(states, w.position)
	if n < len(states) {
		n, isFull = n+1, true
	}
	values.Len = n
	w.parts[0].history.scatter(states[:n], values) // the first field is at the state's own address
	for i := 1; i < len(w.parts); i++ {
		w.states = raw.AppendOffsets(w.states[:0], states[:n], w.parts[i].state)
		w.parts[i].history.scatter(w.states, values)
		clear(w.states)
	}
	return n, isFull
}

// countDown counts an event for each state, and returns the index of the first whose pane
// that fills.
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
		case a.countDown():
			return n
		case b.countDown():
			return n + 1
		case c.countDown():
			return n + 2
		case d.countDown():
			return n + 3
		}
	}
	for n < len(states) && !field.Of(states[n]).countDown() {
		n++
	}
	return n
}

// countDown counts one event, and reports whether that fills the pane.
func (p *position) countDown() (isFull bool) {
	p.left--
	return p.left == 0
}
