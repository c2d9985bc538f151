package pane

import (
	"slices"

	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/snapshot"
)

const (
	// stretch is how many values are staged at a time: they stay in the nearest cache.
	stretch = 1024
	// fewValues is the length below which a plain loop beats calling a kernel.
	fewValues = 8
	// longRun is how many values are taken at a time from more than the caches hold.
	longRun = 1 << 15
)

// runner slides one operator over runs of numbers, with vector kernels.
type runner[T kernel.Lane, O kernel.Op] struct {
	geometry
	slider[T]
	kernels  *kernel.Kernels[T]
	identity T
	codec    *snapshot.Codec[T]

	// A short window is cheaper to fold afresh than to slide: from the events,
	// or else from their panes.
	foldEvents, foldPanes bool
	leastRefolded         int // values in a run, for that to outweigh its two ends
	panes, spare          []T // scratch
}

func newRunner[T kernel.Lane, O kernel.Op](shape Shape) *runner[T, O] {
	r := &runner[T, O]{geometry: newGeometry(shape), kernels: kernel.For[O, T](), identity: kernel.Identity[O, T]()}
	r.slider = newSlider[T](r.perWindow, r)
	r.leastRefolded = stretch / r.kernels.Refold()
	r.foldPanes = r.perWindow <= r.kernels.Refold()*r.perSlide
	r.foldEvents = r.perWindow > 1 && r.foldPanes && r.Size <= r.kernels.Refold()*r.perSlide+r.Slide
	if r.perWindow > 1 {
		r.panes, r.spare = make([]T, stretch), make([]T, stretch)
	}
	return r
}

func (r *runner[T, O]) reset(slots []T) {
	for i := range slots {
		slots[i] = r.identity
	}
}

func (r *runner[T, O]) scan(slots []T, later *T, folds *[2]T) {
	if r.single {
		later, folds[running], folds[filled] = &r.identity, r.identity, r.identity
	} else if later == nil {
		later, folds[running], folds[filled] = &r.identity, folds[filled], r.identity
	}
	n := len(slots) - 1
	if slots[n] = *later; n < fewValues {
		kernel.Suffix[O](slots[:n], slots[n])
	} else {
		r.kernels.Suffix(slots[:n], slots[n])
	}
}

func (r *runner[T, O]) drop() func([]T) { return nil }

// push takes in a pane, and returns the window that starts with suffix.
func push[O kernel.Op, T kernel.Lane](h *head[T], suffix, pane T) T {
	h.folds[running] = kernel.Combine[O](h.folds[running], pane)
	h.folds[filled] = kernel.Combine[O](h.folds[filled], pane)
	return kernel.Combine[O](suffix, h.folds[running])
}

func (r *runner[T, O]) closePane(c *Cell[T]) (fold T, fires bool) {
	fold, c.Open = c.Open, r.identity
	if fires = nextPane(&r.geometry, c); r.perWindow == 1 {
		return fold, true
	}
	h := r.slider.head(c)
	slots := r.pool.slots(h.current)[h.at:]
	fold, slots[0] = push[O](h, slots[r.lead], fold), fold
	if h.at++; h.at == h.end {
		r.advance(h)
	}
	return fold, fires
}

// run adds values, and appends the fold of each window that they complete.
func (r *runner[T, O]) run(dst []T, c *Cell[T], values []T) []T {
	if !r.foldEvents || len(values) < r.leastRefolded || len(values)/2 < r.Size || (len(values)-2*r.Size)/fewValues < r.Slide {
		return r.throughRing(dst, c, values)
	}
	// The first windows reach back before values. A ring depends only on the
	// last window's panes, so the slides between need not go through it.
	dst = r.throughRing(dst, c, values[:r.Size])
	next := r.Slide - int(c.Seen()%int64(r.Slide)) // where the next window starts
	windows, skipped := (len(values)-next-r.Size)/r.Slide+1, (len(values)-2*r.Size)/r.Slide*r.Slide
	c.End += int64(skipped)
	all := extend(dst, windows)
	r.throughRing(all[:len(dst)], c, values[r.Size+skipped:])
	r.kernels.Folds(all[len(dst):], values[next:], r.Size, r.Slide)
	return all
}

// runLong is run for values from main memory.
func (r *runner[T, O]) runLong(dst []T, c *Cell[T], values []T) []T {
	dst = slices.Grow(dst, int((c.Seen()%int64(r.Slide)+int64(len(values)))/int64(r.Slide)))
	for piece := range slices.Chunk(values, max(longRun/r.Slide, 1)*r.Slide) {
		kernel.PrefetchPages(piece)
		kernel.PrefetchPages(dst[len(dst):min(cap(dst), len(dst)+len(piece)/r.Slide)])
		dst = r.run(dst, c, piece)
	}
	return dst
}

func (r *runner[T, O]) throughRing(dst []T, c *Cell[T], values []T) []T {
	if r.Slide > 1 && r.Slide < 2*fewValues && r.perWindow > 1 && len(values) <= 8*fewValues {
		return r.walk(dst, c, values)
	}
	for len(values) > 0 {
		n := min(len(values), int(c.Left))
		if len(values)/2 >= r.Slide && startsSlide(&r.geometry, c) {
			slides := len(values) / r.Slide
			n, dst = slides*r.Slide, extend(dst, slides)
			r.slides(dst[len(dst)-slides:], c, values[:n])
			c.End += int64(n)
		} else {
			c.Open = kernel.Combine[O](c.Open, r.fold(values[:n]))
			if c.Left -= uint32(n); c.Left == 0 {
				if fold, fires := r.closePane(c); fires {
					dst = append(dst, fold)
				}
			}
		}
		values = values[n:]
	}
	return dst
}

func extend[T any](s []T, n int) []T { return slices.Grow(s, n)[:len(s)+n] }

func (r *runner[T, O]) fold(values []T) T {
	if len(values) < 2*fewValues {
		return kernel.Fold[O, T](values)
	}
	return r.kernels.Fold(values)
}

// slides takes whole slides, and sets dst to the window that each ends.
func (r *runner[T, O]) slides(dst []T, c *Cell[T], values []T) {
	if r.perWindow == 1 {
		r.kernels.Folds(dst, values, r.Size, r.Size)
	} else {
		r.throughPanes(dst, r.slider.head(c), values)
	}
}

// throughPanes folds len(dst) slides into panes, and slides over those.
func (r *runner[T, O]) throughPanes(dst []T, h *head[T], values []T) {
	if r.Slide == 1 {
		r.slide(dst, h, values[:len(dst)])
		return
	}
	for len(dst) > 0 {
		n := min(len(dst), stretch/r.perSlide)
		panes, edge := r.cutPanes(n, values), r.perWindow/r.perSlide
		if r.foldPanes && n >= 2*edge+fewValues {
			r.slideWindows(dst[:edge], h, panes[:edge*r.perSlide])
			r.slideWindows(dst[n-edge:n], h, panes[(n-edge)*r.perSlide:])
			r.kernels.Folds(dst[edge:n], panes[(edge+1)*r.perSlide-r.perWindow:], r.perWindow, r.perSlide)
		} else {
			r.slideWindows(dst[:n], h, panes)
		}
		dst, values = dst[n:], values[n*r.Slide:]
	}
}

// cutPanes returns the panes of the first n slides.
func (r *runner[T, O]) cutPanes(n int, values []T) []T {
	panes := r.panes[:n*r.perSlide]
	if r.tail == 0 {
		r.kernels.Folds(panes, values, r.Slide, r.Slide)
		return panes
	}
	heads, tails := r.spare[:n], r.spare[n:][:n]
	r.kernels.Folds(heads, values, r.geometry.head, r.Slide)
	r.kernels.Folds(tails, values[r.geometry.head:], r.tail, r.Slide)
	for i := range heads {
		*(*[2]T)(panes[2*i:]) = [2]T{heads[i], tails[i]}
	}
	return panes
}

// slideWindows sets dst to the windows that end with each slide's last pane.
func (r *runner[T, O]) slideWindows(dst []T, h *head[T], panes []T) {
	if r.tail == 0 {
		r.slide(dst, h, panes)
		return
	}
	all := r.spare[:len(panes)]
	r.slide(all, h, panes)
	for i := range dst {
		dst[i] = all[2*i+1]
	}
}

// slide sets dst to the windows that end with each pane.
func (r *runner[T, O]) slide(dst []T, h *head[T], panes []T) {
	if r.single && r.half < 3*fewValues {
		r.slideShort(dst, h, panes)
		return
	}
	for len(panes) > 0 {
		n := min(len(panes), int(h.end-h.at))
		slots, f := r.pool.slots(h.current)[h.at:], &h.folds
		if n < fewValues {
			f[running], f[filled] = kernel.Slide[O](dst[:n], slots[r.lead:][:n], slots[:n], panes[:n], f[running], f[filled])
		} else {
			f[running], f[filled] = r.kernels.Slide(dst[:n], slots[r.lead:][:n], slots[:n], panes[:n], f[running], f[filled])
		}
		dst, panes = dst[n:], panes[n:]
		if h.at += int32(n); h.at == h.end {
			r.advance(h)
		}
	}
}
