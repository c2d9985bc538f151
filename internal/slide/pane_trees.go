package slide

import (
	"github.com/sash/sash/internal/accum"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/timeline"
)

// paneTrees keeps each key's panes in a timeline, by their starts.
type paneTrees struct {
	accs  *accum.Store
	trees *timeline.Store
}

// push takes the values of a pane, and leaves it empty.
func (p paneTrees) push(root *timeline.Tree, start int64, pane raw.Pointer) {
	slot, isNew := p.trees.Open(root, start)
	if isNew {
		p.accs.Move(slot, pane)
		return
	}
	p.accs.Merge(slot, pane)
	p.accs.Reset(pane)
}

// dropBefore drops the panes that start before start, and returns the start of the
// first one left. It shows each to leaving first, unless that is nil.
func (p paneTrees) dropBefore(root *timeline.Tree, start int64, leaving func(pane raw.Pointer)) (oldest int64) {
	first := p.trees.First(*root)
	for first.Time < start {
		if leaving != nil {
			leaving(first.Value)
		}
		p.accs.Release(first.Value)
		p.trees.Remove(root, first.Time)
		first = p.trees.First(*root)
	}
	return first.Time
}
