package count

import (
	"github.com/sash/sash/internal/accum"
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/raw"
)

// tumbling is the history of a window that is one pane. It also serves an accumulator
// of no size, which has nothing to keep however the window slides.
type tumbling struct {
	openPane
	loops loops
	slide int
}

func (t *tumbling) stateType() *raw.Type      { return t.accs.Slot }
func (t *tumbling) init(state raw.Pointer)    { t.accs.Init(state) }
func (t *tumbling) release(state raw.Pointer) { t.accs.Release(state) }
func (*tumbling) relocate(raw.Pointer)        {}
func (*tumbling) ringBytes() uint64           { return 0 }
func (*tumbling) reserve()                    {}

func (t *tumbling) closePane(out, state raw.Pointer, _ closedPane) {
	if out != nil {
		t.accs.Result(out, state)
	}
	t.accs.Reset(state)
}

func (t *tumbling) current(out, state raw.Pointer, _ int) { t.accs.Result(out, state) }

func (t *tumbling) takesSlides(raw.Pointer) bool { return t.accs.Ops.Flat }

func (t *tumbling) addSlides(out raw.Slice, _ raw.Pointer, values raw.Slice) {
	t.loops.foldAfresh(out, values, t.slide, t.slide)
}

func (t *tumbling) save(s *saver, state raw.Pointer) { s.write(state) }

func (t *tumbling) load(state raw.Pointer, _ storedPane, slot raw.Pointer) { t.accs.Move(state, slot) }

// loops is the bulk loops of a flat accumulator, with room for what they hand on.
type loops struct {
	*fold.Bulk
	acc     *raw.Type
	windows raw.Slice
}

func newLoops(accs *accum.Store) loops {
	if !accs.Ops.Flat {
		return loops{}
	}
	staged := max(2, fold.StagedBytes/int(max(8, accs.Slot.Size))) // a slide may be two panes
	return loops{accs.Ops.Loops(), accs.Slot, accs.Slot.Make(staged)}
}

// canHold reports whether out can take the accumulators of windows as their results.
func (l *loops) canHold(out raw.Slice) bool {
	return l.AccIsResult && (out.Stride == l.acc.Size || out.Len == 1)
}

// foldAfresh sets out[i] to the result of values[i*stride:][:width].
func (l *loops) foldAfresh(out, values raw.Slice, width, stride int) {
	if l.canHold(out) {
		l.Panes(out, values, width, stride)
		return
	}
	for i := 0; i < out.Len; i += l.windows.Len {
		windows := l.windows.Cut(0, min(l.windows.Len, out.Len-i))
		l.Panes(windows, values.From(i*stride), width, stride)
		l.Results(out.Cut(i, i+windows.Len), windows)
		l.acc.Forget(windows)
	}
}
