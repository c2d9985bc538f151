package timeline

import (
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/slab"
)

// foldForest is a Forest of accumulators that folds a tree's panes before a given end.
//
// With caching, a window that slides costs O(1) merges a result, amortised.
// The topmost node inside the window is its pivot. A node on the path to the
// window's first pane caches the fold from itself up to the pivot; one on the
// path to the last pane caches the fold from the pivot up to itself; any other
// caches its subtree. The first two kinds hold whatever comes or goes at the
// window's edges, so a result is three parts and a step renews few nodes. A new
// pivot, or a change inside the window, renews both paths: a logarithm.
type foldForest[In, Acc, Out any] struct {
	Forest[Acc]
	ops     *fold.Ops[In, Acc, Out]
	caching bool
	caches  slab.Array[cache[Acc]] // by node
	epoch   uint64
}

type cacheState uint8

const (
	stale   cacheState = iota
	subtree            // the cache holds the node's whole subtree
	path               // it holds the span to the pivot that had the same epoch
	pivot              // it holds nothing but that epoch
)

type cache[Acc any] struct {
	epoch uint64
	acc   Acc
}

// changed notes that the node's subtree has.
func (n *Node[V]) changed() {
	if n.cached == subtree {
		n.cached = stale
	}
}

// unfold lets the pane at time change although parts has covered that time.
func (p *foldForest[In, Acc, Out]) unfold(tree Tree, time int64) {
	for p.caching && tree != 0 { // the way to any covered time passes the pivot
		n := p.nodes.At(tree)
		n.cached, tree = stale, *n.toward(time)
	}
}

// open returns the pane at time for the caller to add to, empty if it is new.
func (p *foldForest[In, Acc, Out]) open(tree *Tree, time int64) *Acc {
	n, isNew := p.Place(tree, time)
	if isNew {
		p.ops.Reset(&n.Value)
	}
	return &n.Value
}

// dropBefore removes the panes before time, and returns the first left, or nil.
func (p *foldForest[In, Acc, Out]) dropBefore(tree *Tree, time int64) *Node[Acc] {
	for {
		n := p.First(*tree)
		if n == nil || n.Time >= time {
			return n
		}
		p.ops.Release(&n.Value)
		if id := p.Remove(tree, n.Time); p.caches.Has(id) {
			p.ops.Release(&p.caches.At(id).acc)
		}
	}
}

// parts appends accumulators that, merged in order, fold the panes before end.
// They are good until the tree changes.
func (p *foldForest[In, Acc, Out]) parts(dst []*Acc, tree Tree, end int64) []*Acc {
	if !p.caching {
		return p.appendBefore(dst, tree, end)
	}
	for tree != 0 && p.nodes.At(tree).Time >= end {
		tree = p.nodes.At(tree).left
	}
	if tree == 0 {
		return dst
	}
	p.caches.Reach(p.last)
	top, topCache := p.nodes.At(tree), p.caches.At(tree)
	if top.cached != pivot {
		p.epoch++
		top.cached, topCache.epoch = pivot, p.epoch
	}
	var before, after *Acc
	for id := top.left; id != 0; {
		n := p.nodes.At(id)
		acc, fresh := p.onPath(id, n, topCache.epoch)
		if !fresh {
			p.join(acc, &n.Value, p.whole(n.right), before)
		}
		before, id = acc, n.left
	}
	for id := top.right; id != 0; {
		n := p.nodes.At(id)
		if n.Time >= end {
			id = n.left
			continue
		}
		acc, fresh := p.onPath(id, n, topCache.epoch)
		if !fresh {
			p.join(acc, after, p.whole(n.left), &n.Value)
		}
		after, id = acc, n.right
	}
	for _, part := range [...]*Acc{before, &top.Value, after} {
		if part != nil {
			dst = append(dst, part)
		}
	}
	return dst
}

// onPath claims a node's cache for the path of an epoch, and reports whether
// it was filled for that epoch already.
func (p *foldForest[In, Acc, Out]) onPath(id Tree, n *Node[Acc], epoch uint64) (acc *Acc, fresh bool) {
	c := p.caches.At(id)
	fresh = n.cached == path && c.epoch == epoch
	n.cached, c.epoch = path, epoch
	return &c.acc, fresh
}

// whole returns the fold of a subtree, or nil if it is empty.
func (p *foldForest[In, Acc, Out]) whole(id Tree) *Acc {
	if id == 0 {
		return nil
	}
	n := p.nodes.At(id)
	if n.left|n.right == 0 {
		return &n.Value
	}
	acc := &p.caches.At(id).acc
	if n.cached != subtree {
		p.join(acc, p.whole(n.left), &n.Value, p.whole(n.right))
		n.cached = subtree
	}
	return acc
}

// join sets acc to the fold of those of a, b and c that are not nil.
func (p *foldForest[In, Acc, Out]) join(acc, a, b, c *Acc) {
	p.ops.Reset(acc)
	for _, part := range [...]*Acc{a, b, c} {
		if part != nil {
			p.ops.Merge(acc, part)
		}
	}
}
