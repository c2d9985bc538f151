package count

import (
	"github.com/sash/sash/internal/accum"
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slab"
	"github.com/sash/sash/internal/slide"
)

// history is what one aggregator keeps of each key's next window due. It is told
// where panes end, and does not know the key's position.
type history interface {
	stateType() *raw.Type
	init(state raw.Pointer)
	release(state raw.Pointer)
	relocate(state raw.Pointer)

	// adder returns the function that adds values to an open pane, and scatter adds them
	// to many. Neither fills one past its end.
	adder() func(state raw.Pointer, values raw.Slice)
	scatter(states []raw.Pointer, values raw.Slice)
	// closePane ends the open pane, which is full. Unless out is nil, it sets that to
	// the result of the window that ends there.
	closePane(out, state raw.Pointer, pane closedPane)
	// current sets out to the result of the open pane and so many closed ones before it.
	// Like save, it may drop older panes, which no window needs any more.
	current(out, state raw.Pointer, closed int)

	// ringBytes returns how much reserve allocates, for one key.
	ringBytes() uint64
	reserve()

	save(s *saver, state raw.Pointer)
	// load gives a history the accumulator that a snapshot has for a pane, and leaves
	// the slot empty.
	load(state raw.Pointer, pane storedPane, slot raw.Pointer)
	accumulators() *accum.Store
}

// wholeSlides is a history with a shortcut for batches.
type wholeSlides interface {
	// takesSlides reports whether addSlides may be called, at the start of a slide.
	takesSlides(state raw.Pointer) bool
	// addSlides adds values that start and end with a slide, and sets out to the
	// result of each slide.
	addSlides(out raw.Slice, state raw.Pointer, values raw.Slice)
}

// closedPane gives the positions of a pane that has just filled.
type closedPane struct {
	start, end int64
	nextStart  int64 // of the next window due: earlier values are no longer needed
}

// maxKeptSlide is the longest slide at which a window keeps its events to retract
// them. Up to there, they are smaller than the accumulators of their panes.
const maxKeptSlide = 256

// newHistory chooses how an aggregator slides. If snapshots have to hold values, a set keeps
// them at any slide, since it may be as large as they are anyway.
func newHistory(shape *Shape, ops *fold.Ops, storesValues bool, group *slab.Group) history {
	accs := accum.NewStore(ops, group)
	switch {
	case shape.PerWindow == 1 || ops.Acc.Size == 0 && ops.Merge != nil:
		return &tumbling{openPane{accs}, newLoops(accs), shape.Slide}
	case ops.Merge == nil:
		return newKeptEvents(shape, accs, nil, group)
	case ops.Retract != nil && shape.Slide <= maxKeptSlide, ops.Member != nil && storesValues:
		return newKeptEvents(shape, accs, slide.NewRunning(accs, group), group)
	case ops.Retract != nil:
		return newKeptPanes(accs, slide.NewRunning(accs, group))
	case ops.Flat:
		return newStacked(shape, accs, group)
	default:
		return newKeptPanes(accs, slide.NewTree(accs, group))
	}
}

// openPane is the part of a history whose state starts with the slot of the open pane.
type openPane struct{ accs *accum.Store }

func (p openPane) accumulators() *accum.Store                     { return p.accs }
func (p openPane) adder() func(raw.Pointer, raw.Slice)            { return p.accs.Add }
func (p openPane) scatter(states []raw.Pointer, values raw.Slice) { p.accs.Scatter(states, values) }
