package count

import (
	"github.com/sash/sash/internal/accum"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slide"
)

// keptPanes is the history that hands each closed pane to a slider.
type keptPanes struct {
	openPane
	slider slide.CountSlider
	state  *raw.Type // the open pane, and then the slider's state
	offset uintptr   // of the slider's state
}

func newKeptPanes(accs *accum.Store, slider slide.CountSlider) *keptPanes {
	state, offsets := raw.Struct(accs.Slot, slider.State())
	return &keptPanes{openPane{accs}, slider, state, offsets[1]}
}

func (k *keptPanes) sliderOf(state raw.Pointer) raw.Pointer { return raw.Offset(state, k.offset) }

func (k *keptPanes) stateType() *raw.Type       { return k.state }
func (k *keptPanes) relocate(state raw.Pointer) { k.slider.Relocate(k.sliderOf(state)) }
func (*keptPanes) ringBytes() uint64            { return 0 }
func (*keptPanes) reserve()                     {}

func (k *keptPanes) init(state raw.Pointer) {
	k.accs.Init(state)
	k.slider.Init(k.sliderOf(state))
}

func (k *keptPanes) release(state raw.Pointer) {
	k.accs.Release(state)
	k.slider.Release(k.sliderOf(state))
}

func (k *keptPanes) closePane(out, state raw.Pointer, pane closedPane) {
	k.slider.Push(k.sliderOf(state), pane.start, state)
	if out != nil {
		k.slider.Result(out, k.sliderOf(state), nil)
	}
	k.slider.DropBefore(k.sliderOf(state), pane.nextStart)
}

func (k *keptPanes) current(out, state raw.Pointer, _ int) {
	k.slider.Result(out, k.sliderOf(state), state)
}

func (k *keptPanes) save(s *saver, state raw.Pointer) {
	s.panes = k.slider.AppendPanes(s.panes[:0], k.sliderOf(state))
	suffixes := 0
	for suffixes < len(s.panes) && s.panes[suffixes].Time < k.slider.SuffixEnd(k.sliderOf(state)) {
		suffixes++
	}
	s.startPanes(suffixes)
	for _, pane := range s.panes {
		s.write(pane.Value)
	}
	s.write(state)
}

func (k *keptPanes) load(state raw.Pointer, pane storedPane, slot raw.Pointer) {
	switch pane.form {
	case asSuffix:
		k.slider.PushSuffix(k.sliderOf(state), pane.start, pane.suffixEnd, slot)
	case asClosed:
		k.slider.Push(k.sliderOf(state), pane.start, slot)
	case asOpen:
		k.accs.Move(state, slot)
	}
}
