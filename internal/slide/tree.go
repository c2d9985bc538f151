package slide

import (
	"math"

	"github.com/sash/sash/internal/accum"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slab"
	"github.com/sash/sash/internal/timeline"
)

// beforeAll is earlier than the start of any pane.
const beforeAll = math.MinInt64

// Tree is the Slider for accumulators that may grow with their values, as a set does.
//
// Its panes are the leaves of a timeline, whose nodes each keep the merge of the panes
// below them. A value is thus held once for each level, where the suffixes of two
// stacks would hold it once for each pane. A result merges a few nodes on each level.
type Tree struct {
	panes  paneTrees
	merges *accum.Store  // for nodes and results, whose boxes are larger than those of panes
	cover  []raw.Pointer // scratch
}

// tree is a key's state.
type tree struct {
	root timeline.Tree
	// The panes that start before suffixEnd are suffixes: each holds all the values
	// from its start up to suffixEnd. Only a snapshot brings any.
	suffixEnd int64
}

// NewTree returns a Tree over panes of the given store.
func NewTree(panes *accum.Store, group *slab.Group) *Tree {
	t := &Tree{merges: accum.NewStore(panes.Ops, group)}
	var summaries timeline.Summaries
	if !panes.Ops.HoldsValues { // or else each level would be a copy, and would save no work
		summaries = nodeMerges{t.merges}
	}
	t.panes = paneTrees{panes, timeline.NewStore(panes.Slot, summaries, group)}
	return t
}

// nodeMerges makes the summary of a node the merge of its parts.
type nodeMerges struct{ accs *accum.Store }

func (m nodeMerges) Summarize(summary raw.Pointer, parts []raw.Pointer) {
	m.accs.MergeAll(summary, parts)
}
func (m nodeMerges) Drop(summary raw.Pointer) { m.accs.Release(summary) }

// State implements [Slider].
func (*Tree) State() *raw.Type { return raw.TypeFor[tree]() }

// Init implements [Slider].
func (*Tree) Init(state raw.Pointer) { *(*tree)(state) = tree{suffixEnd: beforeAll} }

// Release implements [Slider].
func (t *Tree) Release(state raw.Pointer) { t.DropBefore(state, timeline.None) }

func (*Tree) isEmpty(state raw.Pointer) bool { return (*tree)(state).root == 0 }

// Push implements [Slider].
func (t *Tree) Push(state raw.Pointer, start int64, pane raw.Pointer) {
	t.panes.push(&(*tree)(state).root, start, pane)
}

// PushSuffix implements [CountSlider].
func (t *Tree) PushSuffix(state raw.Pointer, start, end int64, suffix raw.Pointer) {
	t.Push(state, start, suffix)
	(*tree)(state).suffixEnd = end
}

// SuffixEnd implements [CountSlider].
func (*Tree) SuffixEnd(state raw.Pointer) int64 { return (*tree)(state).suffixEnd }

// Result implements [Slider].
func (t *Tree) Result(out, state, newest raw.Pointer) {
	t.cover = t.appendCover(t.cover[:0], state)
	if newest != nil {
		t.cover = append(t.cover, newest)
	}
	t.merges.ResultOfAll(out, t.cover)
	clear(t.cover)
}

// appendCover appends the accumulators whose merge is that of all panes.
func (t *Tree) appendCover(dst []raw.Pointer, state raw.Pointer) []raw.Pointer {
	st := (*tree)(state)
	if first := t.panes.trees.First(st.root); first.Time < st.suffixEnd {
		return t.panes.trees.AppendCover(append(dst, first.Value), st.root, st.suffixEnd)
	}
	return t.panes.trees.AppendCover(dst, st.root, beforeAll)
}

// DropBefore implements [Slider].
func (t *Tree) DropBefore(state raw.Pointer, start int64) (oldest int64) {
	return t.panes.dropBefore(&(*tree)(state).root, start, nil)
}

// Oldest implements [Slider].
func (t *Tree) Oldest(state raw.Pointer) int64 { return t.panes.trees.First((*tree)(state).root).Time }

// AppendPanes implements [Slider].
func (t *Tree) AppendPanes(dst []timeline.Entry, state raw.Pointer) []timeline.Entry {
	return t.panes.trees.AppendEntries(dst, (*tree)(state).root)
}

// Relocate implements [Slider].
func (t *Tree) Relocate(state raw.Pointer) { t.panes.trees.Relocate(&(*tree)(state).root) }
