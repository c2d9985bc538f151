package engine

import "github.com/sash/sash/internal/timeline"

// panes says where a key's panes are. It follows the newest pane's slot in the key's row.
type panes struct {
	newest  int64 // the start of that pane
	pending timeline.Tree
	status  status
}

// status is two things in one word, which keeps the row of a sum to half a cache line:
//
//	31                                1   0
//	| the id of the key's slider, or 0 | 1 if the newest pane is empty |
type status uint32

const newestIsEmpty status = 1

func (p *panes) slider() uint32      { return uint32(p.status >> 1) }
func (p *panes) setSlider(id uint32) { p.status = status(id<<1) | p.status&newestIsEmpty }
func (p *panes) hasNewest() bool     { return p.status&newestIsEmpty == 0 }

// isVacant reports whether the key has no events at all.
func (p *panes) isVacant() bool {
	return uint64(p.pending)<<32|uint64(p.status) == uint64(newestIsEmpty)
}

// fill notes that the newest pane gets an event, and returns 1 if the key was vacant. That
// compiles to no branch, which the processor could not predict where events are sparse.
func (p *panes) fill() (revived int) {
	if p.isVacant() {
		revived = 1
	}
	p.status &^= newestIsEmpty
	return revived
}

// startNewest makes the row's slot, which is empty, the pane at start. Doing that when a
// window fires, while keys come in order, spares the key's next event the slow path.
func (p *panes) startNewest(start int64) {
	p.newest = start
	p.status |= newestIsEmpty
}
