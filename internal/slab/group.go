package slab

// Group is all the slabs and spare objects of one engine. The zero Group is empty.
//
// Its owner calls ReviewSlabs at intervals. If that finds slabs to shrink, the owner
// relocates the values that it holds and then calls Trim, a step at a time.
type Group struct {
	slabs  []*Slab
	spares []*Spares

	InUse Room // of the heap objects that are not spare
}

// usage is how much of a store was in use during the interval between two reviews.
type usage struct {
	len   int // now
	peak  int
	start int // when the interval began
}

// need ends an interval, and returns how much the store should keep: its peak, and
// room to go on growing at the same pace for so many more intervals. A window that
// fills slowly is then not taken for the calm after a spike.
func (u *usage) need(intervals int) int64 {
	growth := max(0, u.len-u.start)
	need := int64(u.peak) + int64(growth)*int64(intervals)
	u.start = u.len
	u.peak = u.len
	return need
}

// isOversized reports whether the slab is so much larger than need that shrinking pays.
func (s *Slab) isOversized(need int64) bool {
	const slackPages = 4
	return int64(s.capacity) > 4*need+slackPages<<s.shift
}

// ReviewSlabs reports whether any slab has been far larger than needed since it was
// last called, and so starts to shrink. A window lasts so many intervals between calls.
func (g *Group) ReviewSlabs(intervals int) (shrinking bool) {
	for _, s := range g.slabs {
		if need := s.need(intervals); s.isOversized(need) {
			s.limit = uint32(2*need + 1)
			shrinking = true
		}
	}
	return shrinking
}

// Trim takes one step in giving back the pages of the slabs that are shrinking,
// and reports whether none is left.
func (g *Group) Trim() (done bool) {
	for _, s := range g.slabs {
		if s.Shrinking() && !s.trim() {
			return false
		}
	}
	return true
}

// HasSurplus reports whether reviews would shrink a slab if nothing else happened.
func (g *Group) HasSurplus() bool {
	for _, s := range g.slabs {
		if s.isOversized(int64(s.len)) {
			return true
		}
	}
	return false
}
