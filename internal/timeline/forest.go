// Package timeline keeps, for each of many keys, values in order of time.
//
// Values that come in any order form a treap, and panes that come in order a
// queue. All keys share the storage, and a key holds only a 32-bit handle.
package timeline

import (
	"math/rand/v2"

	"github.com/sash/sash/internal/slab"
)

// Tree is the index of a root. The zero Tree is empty.
type Tree = uint32

// Node is a value at a time.
type Node[V any] struct {
	Time        int64
	left, right Tree
	priority    uint32 // at least that of either child
	cached      cacheState
	Value       V
}

// suspiciousDepth is out of reach unless times were chosen against the salt.
const suspiciousDepth = 128

// Forest holds the nodes of many trees. The zero value is ready for use.
type Forest[V any] struct {
	nodes slab.Array[Node[V]]
	last  Tree // the highest index so far
	free  Tree // a list through Node.left
	// salt is 0 until a tree grows too deep, so that the shape of a tree, and
	// with it the rounding of float sums, is the same on every run.
	salt uint64
}

// Place returns the node at time, adding it if need be. The Value of a new
// node is zero, or as it was when removed.
func (f *Forest[V]) Place(tree *Tree, time int64) (n *Node[V], isNew bool) {
	priority := f.priority(time)
	var above *Tree // the link under which a new node belongs
	link, depth := tree, 0
	for ; *link != 0; depth++ {
		n = f.nodes.At(*link)
		n.changed()
		if n.Time == time {
			return n, false
		}
		if above == nil && n.priority < priority {
			above = link
		}
		link = n.toward(time)
	}
	if depth > suspiciousDepth {
		f.salt = rand.Uint64()
	}
	if above == nil {
		above = link
	}
	id, n := f.allocate()
	n.Time, n.priority, n.cached = time, priority, stale
	f.split(*above, time, &n.left, &n.right)
	*above = id
	return n, true
}

func (n *Node[V]) toward(time int64) *Tree {
	if time < n.Time {
		return &n.left
	}
	return &n.right
}

func (f *Forest[V]) priority(time int64) uint32 {
	x := (uint64(time) ^ f.salt) * 0x9e3779b97f4a7c15
	x = (x ^ x>>32) * 0xd6e8feb86659fd93
	return uint32((x ^ x>>32) * 0xd6e8feb86659fd93 >> 32)
}

func (f *Forest[V]) allocate() (Tree, *Node[V]) {
	id := f.free
	if id == 0 {
		f.last++
		f.nodes.Reach(f.last)
		return f.last, f.nodes.At(f.last)
	}
	n := f.nodes.At(id)
	f.free = n.left
	return id, n
}

// split parts tree into the nodes before time and those after.
func (f *Forest[V]) split(tree Tree, time int64, before, after *Tree) {
	for tree != 0 {
		if n := f.nodes.At(tree); n.Time < time {
			*before, before, tree = tree, &n.right, n.right
		} else {
			*after, after, tree = tree, &n.left, n.left
		}
	}
	*before, *after = 0, 0
}

// Remove takes out the node at time, which must exist, and returns its index.
// The caller drops the pointers in its Value.
func (f *Forest[V]) Remove(tree *Tree, time int64) Tree {
	n := f.nodes.At(*tree)
	for n.Time != time {
		n.changed()
		tree = n.toward(time)
		n = f.nodes.At(*tree)
	}
	id, before, after := *tree, n.left, n.right
	for before != 0 && after != 0 {
		if b, a := f.nodes.At(before), f.nodes.At(after); b.priority >= a.priority {
			b.changed()
			*tree, tree, before = before, &b.right, b.right
		} else {
			a.changed()
			*tree, tree, after = after, &a.left, a.left
		}
	}
	*tree = before | after
	n.left, f.free = f.free, id
	return id
}

// First returns the earliest node, or nil.
func (f *Forest[V]) First(tree Tree) (n *Node[V]) {
	for ; tree != 0; tree = n.left {
		n = f.nodes.At(tree)
	}
	return n
}

// Around returns the last node at or before time and the first after it.
// Either may be nil.
func (f *Forest[V]) Around(tree Tree, time int64) (before, after *Node[V]) {
	for tree != 0 {
		if n := f.nodes.At(tree); time < n.Time {
			after, tree = n, n.left
		} else {
			before, tree = n, n.right
		}
	}
	return before, after
}

// AppendNodes appends the nodes in order of time.
func (f *Forest[V]) AppendNodes(dst []*Node[V], tree Tree) []*Node[V] {
	for tree != 0 {
		n := f.nodes.At(tree)
		dst, tree = append(f.AppendNodes(dst, n.left), n), n.right
	}
	return dst
}

// appendBefore appends the values before end, in order.
func (f *Forest[V]) appendBefore(dst []*V, tree Tree, end int64) []*V {
	for tree != 0 {
		n := f.nodes.At(tree)
		if n.left != 0 {
			dst = f.appendBefore(dst, n.left, end)
		}
		if n.Time >= end {
			break
		}
		dst, tree = append(dst, &n.Value), n.right
	}
	return dst
}
