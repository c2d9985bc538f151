package timeline

import (
	"math"

	"github.com/sash/sash/internal/raw"
)

// Summaries lets each node keep one value that stands for all those below it. A
// summary is made when it is first asked for, and dropped when its subtree changes.
type Summaries interface {
	// Summarize sets summary, which holds nothing, to stand for parts in order.
	Summarize(summary raw.Pointer, parts []raw.Pointer)
	// Drop makes a summary hold nothing again.
	Drop(summary raw.Pointer)
}

// AppendCover appends values and summaries that together stand for the values from
// a time on, in order. They are a few for each level of the tree, or every value if
// the store has no Summaries. They are good until the tree changes.
func (s *Store) AppendCover(dst []raw.Pointer, t Tree, from int64) []raw.Pointer {
	if t == 0 {
		return dst
	}
	n := s.node(t)
	if t.kind() == leaf {
		for i := range n.len {
			if n.times[i] >= from {
				dst = append(dst, s.entry(t, n, i))
			}
		}
		return dst
	}
	i := n.childFor(from)
	if from != math.MinInt64 { // the first child may have earlier values too
		dst = s.AppendCover(dst, *s.child(n, i), from)
		i++
	}
	for ; i < n.len; i++ {
		dst = s.appendWhole(dst, *s.child(n, i))
	}
	return dst
}

// appendWhole appends what stands for a whole subtree.
func (s *Store) appendWhole(dst []raw.Pointer, t Tree) []raw.Pointer {
	if s.summaries == nil {
		return s.AppendCover(dst, t, math.MinInt64)
	}
	n := s.node(t)
	if !n.summarized {
		held := len(dst)
		dst = s.AppendCover(dst, t, math.MinInt64) // the end of dst serves as scratch
		s.summaries.Summarize(s.summary(t, n), dst[held:])
		n.summarized = true
		clear(dst[held:])
		dst = dst[:held]
	}
	return append(dst, s.summary(t, n))
}

func (s *Store) summary(t Tree, n *node) raw.Pointer {
	return raw.Offset(raw.Pointer(n), s.layouts[t.kind()].summary)
}

func (s *Store) dropSummary(t Tree, n *node) {
	if n.summarized {
		s.summaries.Drop(s.summary(t, n))
		n.summarized = false
	}
}
