package slide

import (
	"github.com/sash/sash/internal/accum"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slab"
	"github.com/sash/sash/internal/timeline"
)

// Running is the Slider for aggregators that have Retract. It keeps one accumulator,
// the total, which each pane is merged into when it comes and retracted from when it
// leaves. A result reads the total, and merges nothing.
type Running struct {
	panes   paneTrees
	totals  *accum.Store // whose boxes are larger than those of panes
	state   *raw.Type    // the total, and then the tree of panes
	leaving raw.Pointer  // an empty accumulator, for RetractValues
	root    raw.Field[timeline.Tree]
}

// NewRunning returns a Running over panes of the given store.
func NewRunning(panes *accum.Store, group *slab.Group) *Running {
	state, offsets := raw.Struct(panes.Slot, raw.TypeFor[timeline.Tree]())
	leaving := panes.Ops.Acc.New()
	panes.Ops.Init(leaving)
	return &Running{
		panes: paneTrees{panes, timeline.NewStore(panes.Slot, nil, group)}, totals: accum.NewStore(panes.Ops, group),
		leaving: leaving, state: state, root: raw.Field[timeline.Tree](offsets[1]),
	}
}

// State implements [Slider].
func (r *Running) State() *raw.Type { return r.state }

// Init implements [Slider].
func (r *Running) Init(state raw.Pointer) {
	r.totals.Init(state)
	*r.root.Of(state) = 0
}

// Release implements [Slider].
func (r *Running) Release(state raw.Pointer) {
	r.panes.dropBefore(r.root.Of(state), timeline.None, nil)
	r.totals.Release(state)
}

// Push implements [Slider].
func (r *Running) Push(state raw.Pointer, start int64, pane raw.Pointer) {
	r.totals.Merge(state, pane)
	r.panes.push(r.root.Of(state), start, pane)
}

// PushSuffix implements [CountSlider]. The difference of two suffixes is a pane.
func (r *Running) PushSuffix(state raw.Pointer, start, _ int64, suffix raw.Pointer) {
	if previous := r.panes.trees.AtOrBefore(*r.root.Of(state), start); previous.Value != nil {
		r.panes.accs.Retract(previous.Value, suffix)
		r.panes.push(r.root.Of(state), start, suffix)
	} else {
		r.Push(state, start, suffix)
	}
}

// SuffixEnd implements [CountSlider].
func (*Running) SuffixEnd(raw.Pointer) int64 { return beforeAll }

// AddValues adds values to the total alone. The caller keeps them, in place of a pane.
func (r *Running) AddValues(state raw.Pointer, values raw.Slice) { r.totals.Add(state, values) }

// RetractValues undoes AddValues for a few values. The caller adds as many again, so the
// total's size is not worth looking at.
func (r *Running) RetractValues(state raw.Pointer, values raw.Slice) {
	r.retract(r.totals.Open(state, -int64(values.Len)), values)
}

// SlideValues moves a window along coming, a slide at a time: it adds the slide, sets the
// slide's place in out to the result, and retracts the window's oldest slide.
//
// The values to retract come in pieces, one a call. Leaving is such a piece, and first is
// how many came before it. A piece may start or end inside a slide.
func (r *Running) SlideValues(state raw.Pointer, out, coming, leaving raw.Slice, first, slide int) {
	ops, total := r.totals.Ops, r.totals.Open(state, 0)
	window, inSlide := first/slide, first%slide
	for i := 0; i < leaving.Len; window++ {
		if inSlide == 0 {
			ops.Add(total, coming.Cut(first+i, first+i+slide))
			ops.Result(out.At(window), total)
		}
		end := min(i+slide-inSlide, leaving.Len)
		r.retract(total, leaving.Cut(i, end))
		i, inSlide = end, 0
	}
}

func (r *Running) retract(total raw.Pointer, values raw.Slice) {
	ops := r.totals.Ops
	ops.Add(r.leaving, values)
	ops.Retract(total, r.leaving)
	ops.Init(r.leaving)
}

// HasPanes reports whether a state holds any pane.
func (r *Running) HasPanes(state raw.Pointer) bool { return *r.root.Of(state) != 0 }

// Result implements [Slider].
func (r *Running) Result(out, state, newest raw.Pointer) {
	if newest == nil {
		r.totals.Result(out, state)
		return
	}
	r.totals.Merge(state, newest)
	r.totals.Result(out, state)
	r.totals.Retract(state, newest)
}

// DropBefore implements [Slider].
func (r *Running) DropBefore(state raw.Pointer, start int64) (oldest int64) {
	return r.panes.dropBefore(r.root.Of(state), start, func(pane raw.Pointer) {
		r.totals.Retract(state, pane)
	})
}

// Oldest implements [Slider].
func (r *Running) Oldest(state raw.Pointer) int64 { return r.panes.trees.First(*r.root.Of(state)).Time }

// AppendPanes implements [Slider].
func (r *Running) AppendPanes(dst []timeline.Entry, state raw.Pointer) []timeline.Entry {
	return r.panes.trees.AppendEntries(dst, *r.root.Of(state))
}

// Relocate implements [Slider].
func (r *Running) Relocate(state raw.Pointer) { r.panes.trees.Relocate(r.root.Of(state)) }
