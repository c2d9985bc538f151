package slide

import (
	"github.com/sash/sash/internal/accum"
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slab"
	"github.com/sash/sash/internal/timeline"
)

// ForTime returns the Slider of a time window whose panes are slots of accs.
func ForTime(accs *accum.Store, group *slab.Group) Slider {
	switch {
	case accs.Ops.Parts != nil:
		return newParts(accs, group)
	case accs.Ops.Retract != nil:
		return NewRunning(accs, group)
	case accs.Ops.Flat:
		return newTimeStacks(accs, group)
	default:
		return NewTree(accs, group)
	}
}

// parts is the Slider for several aggregators side by side. It cuts each pane into
// theirs, so that each slides in its own way. They all hold the same starts.
type parts struct {
	whole *accum.Store
	parts []part
	state *raw.Type
}

type part struct {
	fold.Part
	slider Slider
	accs   *accum.Store
	state  uintptr     // its offset in the whole state
	pane   raw.Pointer // an empty slot, for its share of a pane
}

func newParts(whole *accum.Store, group *slab.Group) *parts {
	p := &parts{whole: whole}
	var states []*raw.Type
	for _, of := range whole.Ops.Parts {
		accs := accum.NewStore(of.Ops, group)
		slider := ForTime(accs, group)
		p.parts = append(p.parts, part{Part: of, slider: slider, accs: accs, pane: accs.NewSlot()})
		states = append(states, slider.State())
	}
	state, offsets := raw.Struct(states...)
	p.state = state
	for i, offset := range offsets {
		p.parts[i].state = offset
	}
	return p
}

func (p *part) stateIn(whole raw.Pointer) raw.Pointer { return raw.Offset(whole, p.state) }

// share copies a part's share of a whole pane to the part's own slot, and returns that.
func (p *parts) share(of *part, pane raw.Pointer) raw.Pointer {
	of.Merge(of.accs.Open(of.pane, p.whole.Values(pane)), of.Within(p.whole.Peek(pane)))
	return of.pane
}

func (p *parts) State() *raw.Type { return p.state }

func (p *parts) Init(state raw.Pointer) {
	for i := range p.parts {
		p.parts[i].slider.Init(p.parts[i].stateIn(state))
	}
}

func (p *parts) Release(state raw.Pointer) {
	for i := range p.parts {
		p.parts[i].slider.Release(p.parts[i].stateIn(state))
	}
}

func (p *parts) Push(state raw.Pointer, start int64, pane raw.Pointer) {
	for i := range p.parts {
		part := &p.parts[i]
		part.slider.Push(part.stateIn(state), start, p.share(part, pane))
	}
	p.whole.Reset(pane)
}

func (p *parts) Result(out, state, newest raw.Pointer) {
	for i := range p.parts {
		part := &p.parts[i]
		if newest == nil {
			part.slider.Result(raw.Offset(out, part.OutOffset), part.stateIn(state), nil)
			continue
		}
		part.slider.Result(raw.Offset(out, part.OutOffset), part.stateIn(state), p.share(part, newest))
		part.accs.Reset(part.pane)
	}
}

func (p *parts) DropBefore(state raw.Pointer, start int64) (oldest int64) {
	for i := range p.parts {
		oldest = p.parts[i].slider.DropBefore(p.parts[i].stateIn(state), start)
	}
	return oldest
}

func (p *parts) Oldest(state raw.Pointer) int64 { return p.parts[0].slider.Oldest(state) }

// AppendPanes puts copies of the panes together again, in memory of their own.
func (p *parts) AppendPanes(dst []timeline.Entry, state raw.Pointer) []timeline.Entry {
	var shares []timeline.Entry
	held := len(dst)
	for i := range p.parts {
		part := &p.parts[i]
		shares = part.slider.AppendPanes(shares[:0], part.stateIn(state))
		for j, share := range shares {
			if i == 0 {
				dst = append(dst, timeline.Entry{Time: share.Time, Value: p.whole.NewDetached()})
			}
			part.Merge(part.Within(p.whole.Peek(dst[held+j].Value)), part.accs.Peek(share.Value))
		}
	}
	return dst
}

func (p *parts) Relocate(state raw.Pointer) {
	for i := range p.parts {
		p.parts[i].slider.Relocate(p.parts[i].stateIn(state))
	}
}
