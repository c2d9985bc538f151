package count

import (
	"github.com/sash/sash/internal/accum"
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slab"
	"github.com/sash/sash/internal/slide"
)

// stacked is the history of a flat accumulator, whose closed panes are in two stacks.
type stacked struct {
	openPane
	shape  *Shape
	stacks *slide.Stacks
	state  *raw.Type // the open pane, and then the stacks' state
	offset uintptr   // of the stacks' state

	loops loops
	panes raw.Slice     // scratch, as long as loops.windows
	cover []raw.Pointer // scratch
}

func newStacked(shape *Shape, accs *accum.Store, group *slab.Group) *stacked {
	s := &stacked{openPane: openPane{accs}, shape: shape, loops: newLoops(accs)}
	s.stacks = slide.NewCountStacks(accs, shape.PerWindow, group)
	s.panes = accs.Slot.Make(s.loops.windows.Len)
	state, offsets := raw.Struct(accs.Slot, s.stacks.State())
	s.state, s.offset = state, offsets[1]
	return s
}

func (s *stacked) stacksOf(state raw.Pointer) raw.Pointer { return raw.Offset(state, s.offset) }

func (s *stacked) stateType() *raw.Type       { return s.state }
func (s *stacked) relocate(state raw.Pointer) { s.stacks.Relocate(s.stacksOf(state)) }
func (s *stacked) ringBytes() uint64          { return uint64(s.shape.PerWindow) * uint64(s.accs.Slot.Size) }
func (s *stacked) reserve()                   { s.stacks.Reserve() }

func (s *stacked) init(state raw.Pointer) {
	s.accs.Init(state)
	s.stacks.Init(s.stacksOf(state))
}

func (s *stacked) release(state raw.Pointer) {
	s.accs.Release(state)
	s.stacks.Release(s.stacksOf(state))
}

func (s *stacked) closePane(out, state raw.Pointer, _ closedPane) {
	if out != nil && s.loops.AccIsResult {
		s.stacks.SlideOne(s.stacksOf(state), out, state)
	} else {
		window := s.loops.windows.Data
		s.stacks.SlideOne(s.stacksOf(state), window, state)
		if out != nil {
			s.accs.Ops.Result(out, window)
		}
		s.accs.Slot.Forget(s.accs.Slot.One(window))
	}
	s.accs.Reset(state)
}

// keepLast drops all but the last closed panes. The stacks slide by a pane at a time,
// so in a head they still hold one that the next window due will not.
func (s *stacked) keepLast(state raw.Pointer, closed int) {
	if extra := s.stacks.Len(s.stacksOf(state)) - closed; extra > 0 {
		s.stacks.Drop(s.stacksOf(state), extra)
	}
}

func (s *stacked) current(out, state raw.Pointer, closed int) {
	s.keepLast(state, closed)
	s.cover = append(s.stacks.AppendCover(s.cover[:0], s.stacksOf(state)), state)
	s.accs.ResultOfAll(out, s.cover)
}

func (*stacked) takesSlides(raw.Pointer) bool { return true }

func (s *stacked) addSlides(out raw.Slice, state raw.Pointer, values raw.Slice) {
	size, slide := s.shape.Size, s.shape.Slide
	edge := s.shape.slidesIn(s.shape.PerWindow) + 1 // so many slides cover a window
	isShort := s.loops.Refold != nil && size <= s.loops.MaxRefold*s.shape.PerSlide+slide
	if !isShort || out.Len < 2*edge+fold.LeastRefolded {
		s.throughStacks(out, state, values)
		return
	}
	// A short window is cheaper to fold afresh from its values. The first windows reach
	// back into the stacks. The last slides go through them too, only to fill them for the
	// next call: their results are then set afresh with the others.
	last := out.Len - edge
	s.throughStacks(out.Cut(0, edge), state, values)
	s.throughStacks(out.From(last), state, values.From(last*slide))
	s.loops.foldAfresh(out.From(edge), values.From((edge+1)*slide-size), size, slide)
}

// throughStacks cuts a slide for each of out into panes, and slides over those.
func (s *stacked) throughStacks(out raw.Slice, state raw.Pointer, values raw.Slice) {
	perSlide := s.shape.PerSlide
	if s.shape.Slide == 1 && s.loops.ValueIsAcc && s.loops.canHold(out) {
		s.stacks.Slide(s.stacksOf(state), out, values.Cut(0, out.Len))
		return
	}
	for out.Len > 0 {
		n := min(out.Len, s.shape.slidesIn(s.panes.Len))
		panes := s.cutPanes(n, values)
		if perSlide == 1 && s.loops.canHold(out) {
			s.stacks.Slide(s.stacksOf(state), out.Cut(0, n), panes)
		} else {
			windows := s.loops.windows.Cut(0, panes.Len)
			s.stacks.Slide(s.stacksOf(state), windows, panes)
			s.loops.Results(out.Cut(0, n), lastOfEachSlide(windows, perSlide))
			s.accs.Slot.Forget(windows)
		}
		s.accs.Slot.Forget(s.panes.Cut(0, panes.Len))
		out = out.From(n)
		values = values.From(n * s.shape.Slide)
	}
}

// cutPanes returns the panes of the first n slides.
func (s *stacked) cutPanes(n int, values raw.Slice) raw.Slice {
	shape := s.shape
	if shape.Slide == 1 && s.loops.ValueIsAcc {
		return values.Cut(0, n)
	}
	panes := s.panes.Cut(0, n*shape.PerSlide)
	if shape.Tail == 0 {
		s.loops.Panes(panes, values, shape.Slide, shape.Slide)
		return panes
	}
	s.loops.Panes(panes.Every(2), values, shape.Head, shape.Slide)
	s.loops.Panes(panes.From(1).Every(2), values.From(shape.Head), shape.Tail, shape.Slide)
	return panes
}

// lastOfEachSlide leaves out what belongs to heads, with which no window ends.
func lastOfEachSlide(windows raw.Slice, perSlide int) raw.Slice {
	if perSlide == 1 {
		return windows
	}
	return windows.From(1).Every(2)
}

func (s *stacked) save(to *saver, state raw.Pointer) {
	s.keepLast(state, to.closed)
	to.startPanes(to.closed)
	if to.closed > 0 {
		suffixes := to.scratch(to.closed)
		s.stacks.Suffixes(suffixes, s.stacksOf(state))
		for i := range suffixes.Len {
			to.write(suffixes.At(i))
		}
	}
	to.write(state)
}

func (s *stacked) load(state raw.Pointer, pane storedPane, slot raw.Pointer) {
	switch pane.form {
	case asSuffix:
		s.stacks.PushSuffix(s.stacksOf(state), slot)
	case asClosed:
		s.stacks.Push(s.stacksOf(state), slot)
	case asOpen:
		s.accs.Move(state, slot)
	}
	s.accs.Reset(slot)
}
