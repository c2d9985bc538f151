package pane

import "github.com/sash/sash/internal/kernel"

// These plain loops are for runs and rings that are too short to pay for a kernel's call.

// walk is run for a few values in short panes.
func (r *runner[T, O]) walk(dst []T, c *Cell[T], values []T) []T {
	// The lengths of the next two panes, and the first pane that ends a window.
	next, then, first := r.geometry.head, r.Slide-r.geometry.head, 0
	if r.tail == 0 {
		then = next
	} else if r.inHead(c.End) {
		next, then, first = then, next, 1
	}
	panes, n, open, left, identity := r.panes, 0, c.Open, int(c.Left), r.identity
	for _, v := range values {
		open = kernel.Combine[O](open, v)
		if left--; left == 0 {
			panes[n], open, left, next, then = open, identity, next, then, next
			n++
		}
	}
	c.Open, c.End, c.Left = open, c.Seen()+int64(len(values)+left), uint32(left)
	if n > 0 {
		r.slide(r.spare[:n], r.slider.head(c), panes[:n])
	}
	for i := first; i < n; i += r.perSlide {
		dst = append(dst, r.spare[i])
	}
	return dst
}

// slidePair is slide for a ring of two short chunks.
func (r *runner[T, O]) slidePair(dst []T, h *head[T], panes []T) {
	slots, other := r.pool.slots(h.current)[:r.half+1], r.pool.slots(h.scanned)[:r.half+1]
	a, b, at, lead, dst := h.folds[running], h.folds[filled], int(h.at), r.lead, dst[:len(panes)]
	for i, pane := range panes {
		a, b = kernel.Combine[O](a, pane), kernel.Combine[O](b, pane)
		dst[i], slots[at] = kernel.Combine[O](slots[at+lead], a), pane
		if at++; at < len(slots)-1 {
			continue
		}
		for at--; at > 0; at-- {
			pane = kernel.Combine[O](slots[at-1], pane)
			slots[at-1] = pane
		}
		slots[len(slots)-1] = r.identity
		a, b, slots, other = b, r.identity, other, slots
		h.current, h.scanned = h.scanned, h.current
	}
	h.folds[running], h.folds[filled], h.at = a, b, int32(at)
}
