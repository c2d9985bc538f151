package timeline

import "github.com/sash/sash/internal/raw"

// Open returns the value at time, for the caller to change. If there is none, it
// adds one that holds no pointer, but is otherwise for the caller to set. Other values
// move only if it adds one.
func (s *Store) Open(root *Tree, time int64) (value raw.Pointer, isNew bool) {
	isNew = s.AtOrBefore(*root, time).Time != time
	if *root == 0 {
		*root = s.newNode(leaf)
	} else if isNew && s.isFull(*root) {
		s.addLevel(root)
	}
	// Each full node is split before it is entered, so its parent has room for the half.
	t, isLast := *root, true
	for t.kind() == inner {
		n := s.node(t)
		s.dropSummary(t, n)
		i := n.childFor(time)
		if isNew && s.isFull(*s.child(n, i)) {
			s.splitChild(n, i, time, isLast && i == n.len-1)
			i = n.childFor(time)
		}
		t, isLast = *s.child(n, i), isLast && i == n.len-1
	}
	n := s.node(t)
	s.dropSummary(t, n)
	i := n.upTo(time)
	if !isNew {
		return s.entry(t, n, i-1), false
	}
	return s.insert(t, n, i, time), true
}

// Remove takes out the value at time, which must exist, and drops its pointers.
func (s *Store) Remove(root *Tree, time int64) {
	s.removeFrom(root, time)
	// Only the top node gives way to a single child, so all leaves stay at one depth.
	for t := *root; t.kind() == inner && s.node(t).len == 1; t = *root {
		*root = *s.child(s.node(t), 0)
		s.dropSummary(t, s.node(t))
		s.layouts[inner].nodes.Free(t.id())
	}
}

func (s *Store) removeFrom(subtree *Tree, time int64) {
	t := *subtree
	n := s.node(t)
	s.dropSummary(t, n)
	i := n.childFor(time)
	if t.kind() == inner {
		s.removeFrom(s.child(n, i), time)
		if *s.child(n, i) != 0 {
			return
		}
	}
	s.delete(t, n, i)
	if n.len == 0 {
		*subtree = 0
		s.layouts[t.kind()].nodes.Free(t.id())
	}
}

func (s *Store) newNode(kind int) Tree {
	t := pack(s.layouts[kind].nodes.Take(), kind)
	n := s.node(t)
	n.len = 0
	n.summarized = false
	return t
}

func (s *Store) isFull(t Tree) bool { return s.node(t).len == s.layouts[t.kind()].capacity }

// addLevel puts a new top node above the present one.
func (s *Store) addLevel(root *Tree) {
	top := s.newNode(inner)
	*(*Tree)(s.insert(top, s.node(top), 0, s.node(*root).times[0])) = *root
	*root = top
}

// splitChild moves the later entries of a full child to a new child after it.
func (s *Store) splitChild(parent *node, i int32, time int64, isLast bool) {
	t := *s.child(parent, i)
	n, l := s.node(t), &s.layouts[t.kind()]
	s.dropSummary(t, n)
	kept := n.len / 2
	if isLast && time > n.times[n.len-1] {
		// Most values come in order, so the node that they leave behind stays full.
		kept = n.len
		if t.kind() == inner {
			kept-- // the new node needs a child to go on to
		}
	}
	sibling := s.newNode(t.kind())
	to := s.node(sibling)
	for from := kept; from < n.len; from++ {
		l.entry.Copy(s.insert(sibling, to, to.len, n.times[from]), s.entry(t, n, from))
		l.entry.Forget(l.entry.One(s.entry(t, n, from)))
	}
	n.len = kept
	if to.len > 0 {
		time = to.times[0]
	}
	*(*Tree)(s.insert(inner, parent, i+1, time)) = sibling
}

// insert makes room for entry i in a node that is not full, and returns it.
func (s *Store) insert(t Tree, n *node, i int32, time int64) raw.Pointer {
	entry := s.layouts[t.kind()].entry
	for j := n.len; j > i; j-- {
		n.times[j] = n.times[j-1]
		entry.Copy(s.entry(t, n, j), s.entry(t, n, j-1))
	}
	n.times[i] = time
	n.len++
	entry.Forget(entry.One(s.entry(t, n, i)))
	return s.entry(t, n, i)
}

// delete closes up the node over entry i.
func (s *Store) delete(t Tree, n *node, i int32) {
	entry := s.layouts[t.kind()].entry
	n.len--
	for j := i; j < n.len; j++ {
		n.times[j] = n.times[j+1]
		entry.Copy(s.entry(t, n, j), s.entry(t, n, j+1))
	}
	entry.Forget(entry.One(s.entry(t, n, n.len)))
}
