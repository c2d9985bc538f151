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

// slideShort is slide for a short single ring.
func (r *runner[T, O]) slideShort(dst []T, h *head[T], panes []T) {
	slots := r.pool.slots(h.current)[:r.half+1]
	rest, at, lead, dst := h.folds[running], int(h.at), r.lead, dst[:len(panes)]
	for i, pane := range panes {
		rest = kernel.Combine[O](rest, pane)
		dst[i], slots[at] = kernel.Combine[O](slots[at+lead], rest), pane
		if at++; at == len(slots)-1 {
			kernel.Suffix[O](slots[:at-1], pane)
			rest, at = r.identity, 0
		}
	}
	h.folds[running], h.at = rest, int32(at)
}
