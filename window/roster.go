package window

import (
	"math/bits"

	"github.com/sash/sash/internal/slab"
)

// rosterGroup is how many neighbouring ids share a word of a roster.
const rosterGroup = 32

// roster is a set of key ids that is called over again and again. It gives them
// in groups of neighbours, so that their entries are read in order, and skips
// the groups that are empty.
type roster struct {
	words  slab.Array[rosterWord] // by group
	groups []uint32               // those that are listed
	called int                    // of groups, in the call in hand
	kept   int                    // of those called, which move up to close the gaps
}

type rosterWord struct {
	members uint32
	listed  bool
}

func (r *roster) has(id uint32) bool {
	return r.words.Has(id/rosterGroup) && r.words.At(id/rosterGroup).members>>(id%rosterGroup)&1 != 0
}

func (r *roster) add(id uint32) {
	r.words.Reach(id / rosterGroup)
	w := r.words.At(id / rosterGroup)
	if w.members |= 1 << (id % rosterGroup); !w.listed {
		w.listed, r.groups = true, append(r.groups, id/rosterGroup)
	}
}

func (r *roster) remove(id uint32) {
	if r.has(id) {
		r.words.At(id / rosterGroup).members &^= 1 << (id % rosterGroup)
	}
}

// next puts the ids of the call's next group in dst, and returns how many. They
// may be removed, but none may be added, until done returns true.
func (r *roster) next(dst *[rosterGroup]uint32) (n int) {
	group := r.groups[r.called]
	for members := r.words.At(group).members; members != 0; members &= members - 1 {
		dst[n%rosterGroup] = group*rosterGroup + uint32(bits.TrailingZeros32(members))
		n++
	}
	return n
}

// done follows next, and reports whether the call is over.
func (r *roster) done() bool {
	group := r.groups[r.called]
	if w := r.words.At(group); w.members == 0 {
		w.listed = false
	} else {
		r.groups[r.kept] = group
		r.kept++
	}
	if r.called++; r.called < len(r.groups) {
		return false
	}
	r.groups, r.called, r.kept = r.groups[:r.kept], 0, 0
	return true
}
