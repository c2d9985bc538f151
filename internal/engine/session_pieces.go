package engine

import (
	"github.com/sash/sash/internal/accum"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slab"
)

// pieceList is slots that have yet to be merged, in order. It is the id of the last,
// whose link goes round to the first, so two lists join in one step. 0 is empty.
type pieceList uint32

// pieces holds the slots of such lists. A piece is a slot, followed by its link.
type pieces struct {
	accs *accum.Store
	slab *slab.Slab
	link raw.Field[pieceList]
}

func newPieces(accs *accum.Store, group *slab.Group) pieces {
	piece, offsets := raw.Struct(accs.Slot, raw.TypeFor[pieceList]())
	return pieces{accs, slab.New(piece, group), raw.Field[pieceList](offsets[1])}
}

func (p *pieces) slot(id pieceList) raw.Pointer { return p.slab.At(uint32(id)) }
func (p *pieces) next(id pieceList) *pieceList  { return p.link.Of(p.slot(id)) }

// append moves the values of a slot to the end of a list.
func (p *pieces) append(list pieceList, slot raw.Pointer) pieceList {
	piece := pieceList(p.slab.Take())
	p.accs.Move(p.slot(piece), slot)
	*p.next(piece) = piece
	return p.join(list, piece)
}

// join returns the pieces of one list, followed by those of another.
func (p *pieces) join(earlier, later pieceList) pieceList {
	if earlier == 0 || later == 0 {
		return max(earlier, later)
	}
	*p.next(earlier), *p.next(later) = *p.next(later), *p.next(earlier)
	return later
}

// mergeInto puts the values of a list that is not empty before those of a slot, and
// frees the list.
func (p *pieces) mergeInto(slot raw.Pointer, list pieceList) {
	list = p.append(list, slot)
	first := *p.next(list)
	p.accs.Move(slot, p.slot(first))
	for piece := first; ; {
		next := *p.next(piece)
		p.accs.Release(p.slot(piece))
		p.slab.Free(uint32(piece))
		if piece == list {
			return
		}
		piece = next
		p.accs.Merge(slot, p.slot(piece))
	}
}
