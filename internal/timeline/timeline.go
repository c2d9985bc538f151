// Package timeline keeps, for each of many keys, values in order of time.
//
// A key's values are a B+ tree: leaves hold the values, under inner nodes of up to eight
// children. Adding, finding or removing a value at any time costs a logarithm. Nodes
// are never joined. A node is freed when it is empty, which is soon enough, since
// windows remove their values from the oldest on.
package timeline

import (
	"math"

	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slab"
)

// None is the time of no value. It is later than any other.
const None = math.MaxInt64

const (
	fanOut = 8
	// maxLeafBytes gives large values smaller leaves, since many trees hold only one.
	maxLeafBytes = 1024
)

// Tree names a tree, or a subtree, by its top node. The zero Tree is empty.
//
//	31                1   0
//	| id in its slab   | 1 for an inner node, 0 for a leaf |
type Tree uint32

const (
	leaf  = 0
	inner = 1
)

func pack(id uint32, kind int) Tree { return Tree(id<<1 | uint32(kind)) }
func (t Tree) id() uint32           { return uint32(t >> 1) }
func (t Tree) kind() int            { return int(t & 1) }

// node starts every node. Its summary and its entries follow it: values in a leaf,
// and Trees in an inner node.
type node struct {
	// times rise. In a leaf they are those of the values. In an inner node, no value
	// of child i is before times[i], except in child 0, or at or after times[i+1].
	times      [fanOut]int64
	len        int32
	summarized bool // the summary is up to date
}

// layout says where the parts of one kind of node are.
type layout struct {
	nodes    *slab.Slab
	entry    *raw.Type
	capacity int32
	summary  uintptr
	entries  uintptr
}

// Store holds the nodes of many trees, whose values are all of one type.
type Store struct {
	layouts   [2]layout // by kind
	summaries Summaries // nil if nodes have none
}

// Entry is a value and its time. The address is good until its tree changes.
type Entry struct {
	Time  int64       // None if there is no such entry
	Value raw.Pointer // nil then
}

var noEntry = Entry{Time: None}

// NewStore returns a store for trees of the given values. Summaries may be nil.
func NewStore(value *raw.Type, summaries Summaries, group *slab.Group) *Store {
	summary := raw.TypeFor[struct{}]()
	if summaries != nil {
		summary = value
	}
	newLayout := func(entry *raw.Type) layout {
		capacity := min(fanOut, max(2, maxLeafBytes/int(max(1, entry.Size))))
		whole, offsets := raw.Struct(raw.TypeFor[node](), summary, entry.Array(capacity))
		return layout{slab.New(whole, group), entry, int32(capacity), offsets[1], offsets[2]}
	}
	return &Store{[2]layout{leaf: newLayout(value), inner: newLayout(raw.TypeFor[Tree]())}, summaries}
}

func (s *Store) node(t Tree) *node { return (*node)(s.layouts[t.kind()].nodes.At(t.id())) }

// entry returns the address of entry i of n, which is the top node of t.
func (s *Store) entry(t Tree, n *node, i int32) raw.Pointer {
	l := &s.layouts[t.kind()]
	return raw.Offset(raw.Pointer(n), l.entries+uintptr(i)*l.entry.Size)
}

// child returns the link to child i of an inner node.
func (s *Store) child(n *node, i int32) *Tree { return (*Tree)(s.entry(inner, n, i)) }

// upTo returns the number of the node's times that are at or before time.
func (n *node) upTo(time int64) int32 {
	i := n.len
	for i > 0 && n.times[i-1] > time {
		i--
	}
	return i
}

// childFor returns the index of the child in which time belongs.
func (n *node) childFor(time int64) int32 { return max(n.upTo(time)-1, 0) }

// First returns the earliest entry, if there is one.
func (s *Store) First(t Tree) Entry {
	if t == 0 {
		return noEntry
	}
	for t.kind() == inner {
		t = *s.child(s.node(t), 0)
	}
	n := s.node(t)
	return Entry{n.times[0], s.entry(t, n, 0)}
}

// AtOrBefore returns the last entry at or before time, if there is one.
func (s *Store) AtOrBefore(t Tree, time int64) Entry {
	if t == 0 {
		return noEntry
	}
	n := s.node(t)
	if t.kind() == leaf {
		if i := n.upTo(time) - 1; i >= 0 {
			return Entry{n.times[i], s.entry(t, n, i)}
		}
		return noEntry
	}
	for i := n.childFor(time); i >= 0; i-- {
		if found := s.AtOrBefore(*s.child(n, i), time); found.Value != nil {
			return found
		}
	}
	return noEntry
}

// After returns the first entry after time, if there is one.
func (s *Store) After(t Tree, time int64) Entry {
	if t == 0 {
		return noEntry
	}
	n := s.node(t)
	if t.kind() == leaf {
		if i := n.upTo(time); i < n.len {
			return Entry{n.times[i], s.entry(t, n, i)}
		}
		return noEntry
	}
	for i := n.childFor(time); i < n.len; i++ {
		if found := s.After(*s.child(n, i), time); found.Value != nil {
			return found
		}
	}
	return noEntry
}

// AppendEntries appends all entries, in order of time.
func (s *Store) AppendEntries(dst []Entry, t Tree) []Entry {
	if t == 0 {
		return dst
	}
	n := s.node(t)
	for i := range n.len {
		if t.kind() == leaf {
			dst = append(dst, Entry{n.times[i], s.entry(t, n, i)})
		} else {
			dst = s.AppendEntries(dst, *s.child(n, i))
		}
	}
	return dst
}

// Relocate lets the nodes of a tree's top levels move to where their slabs want them.
// Most trees have no more, and the nodes of a larger one come and go as its window slides.
func (s *Store) Relocate(t *Tree) {
	const levels = 3
	if *t != 0 && (s.layouts[leaf].nodes.Shrinking() || s.layouts[inner].nodes.Shrinking()) {
		s.relocate(t, levels)
	}
}

func (s *Store) relocate(t *Tree, levels int) {
	*t = pack(s.layouts[t.kind()].nodes.Relocate(t.id()), t.kind())
	if t.kind() == inner && levels > 1 {
		n := s.node(*t)
		for i := range n.len {
			s.relocate(s.child(n, i), levels-1)
		}
	}
}
