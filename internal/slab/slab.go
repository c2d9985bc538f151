// Package slab stores values in pages and names them by 32-bit id, so that
// linked structures give the garbage collector nothing to scan.
//
// A slab keeps its pages for reuse, so a steady load allocates nothing. Its
// [Group] finds the pages that have stopped being needed, and gives them back.
package slab

import (
	"math/bits"
	"slices"

	"github.com/sash/sash/internal/bitset"
	"github.com/sash/sash/internal/raw"
)

// pageBytes bounds a page, and with it the work of one step of growth.
const pageBytes = 16 << 10

// Slab holds values of one type. A value keeps its address until it is freed or
// relocated. Id 0 is never handed out, so it can stand for none.
//
// The lowest free id is handed out first. That lets the high pages drain after
// a spike.
type Slab struct {
	pages []raw.Pointer // each has 1<<shift values; nil if it was given back
	shift uint8
	mask  uint32
	size  uintptr
	typ   *raw.Type

	used      []uint32   // for each page, how many of its values are in use
	free      bitset.Set // the free ids of the pages that exist
	lowest    uint32     // no id below it is free
	firstHole int        // no page below it is nil
	capacity  int        // the values in the pages that exist

	usage
	// limit is 0 unless the slab is shrinking. Then values with a higher id move
	// down when they are relocated, and their pages go once they are empty.
	limit uint32
}

// New returns an empty slab that belongs to g.
func New(t *raw.Type, g *Group) *Slab {
	perPage := max(1, pageBytes/max(1, t.Size))
	shift := uint8(bits.Len(uint(perPage)) - 1)
	s := &Slab{typ: t, size: t.Size, shift: shift, mask: 1<<shift - 1}
	g.slabs = append(g.slabs, s)
	return s
}

// At returns the address of a value.
func (s *Slab) At(id uint32) raw.Pointer {
	return raw.Offset(s.pages[id>>(s.shift&31)], uintptr(id&s.mask)*s.size)
}

// Len returns the number of values in use.
func (s *Slab) Len() int { return s.len }

// Pages returns the first value of each page, and log₂ of a page's length.
func (s *Slab) Pages() (pages []raw.Pointer, shift uint8) { return s.pages, s.shift }

// Take returns the id of a value that is zero, or as it was when it was freed.
func (s *Slab) Take() uint32 {
	id, ok := s.free.Next(s.lowest)
	for !ok {
		s.addPage()
		id, ok = s.free.Next(s.lowest)
	}
	s.free.Remove(id)
	s.lowest = id
	s.used[id>>s.shift]++
	s.len++
	s.peak = max(s.peak, s.len)
	return id
}

// Free takes back a value. The caller has cleared its pointers.
func (s *Slab) Free(id uint32) {
	s.free.Add(id)
	s.lowest = min(s.lowest, id)
	s.used[id>>s.shift]--
	s.len--
}

// Next returns the least id in use that is above after, or 0 if there is none.
func (s *Slab) Next(after uint32) uint32 {
	for id := after + 1; int(id>>s.shift) < len(s.pages); id++ {
		if s.used[id>>s.shift] == 0 {
			id |= s.mask // skip the rest of the page
		} else if !s.free.Has(id) {
			return id
		}
	}
	return 0
}

// addPage allocates the lowest page that does not exist.
func (s *Slab) addPage() {
	for s.firstHole < len(s.pages) && s.pages[s.firstHole] != nil {
		s.firstHole++
	}
	page := s.firstHole
	if page == len(s.pages) {
		s.pages = append(s.pages, nil)
		s.used = append(s.used, 0)
	}
	s.pages[page] = s.typ.Make(1 << s.shift).Data
	s.capacity += 1 << s.shift
	first := uint32(page) << s.shift
	for id := max(first, 1); id <= first+s.mask; id++ {
		s.free.Add(id)
	}
	s.lowest = min(s.lowest, first)
}

// Shrinking reports whether the slab wants its values relocated.
func (s *Slab) Shrinking() bool { return s.limit != 0 }

// Relocate moves a value out of the pages that a shrinking slab wants to give
// back, and returns its id from now on.
func (s *Slab) Relocate(id uint32) uint32 {
	if !s.Shrinking() || id <= s.limit {
		return id
	}
	if lowest, ok := s.free.Next(s.lowest); !ok || lowest > id {
		return id
	}
	moved := s.Take()
	s.typ.Copy(s.At(moved), s.At(id))
	s.typ.Forget(s.typ.One(s.At(id)))
	s.Free(id)
	return moved
}

// trim gives back some of the empty pages above the limit, and reports whether
// that was the last of them. The slab then stops shrinking.
func (s *Slab) trim() (done bool) {
	const idsPerStep = 1 << 15
	dropped := 0
	for page := len(s.pages) - 1; page > int(s.limit>>s.shift); page-- {
		if dropped >= idsPerStep {
			return false
		}
		if s.pages[page] != nil && s.used[page] == 0 {
			s.dropPage(page)
			dropped += 1 << s.shift
		}
	}
	end := len(s.pages)
	for s.pages[end-1] == nil {
		end--
	}
	s.pages = slices.Clone(s.pages[:end])
	s.used = slices.Clone(s.used[:end])
	s.free.Trim()
	s.limit = 0
	return true
}

func (s *Slab) dropPage(page int) {
	first := uint32(page) << s.shift
	for id := first; id <= first+s.mask; id++ {
		s.free.Remove(id)
	}
	s.pages[page] = nil
	s.capacity -= 1 << s.shift
	s.firstHole = min(s.firstHole, page)
}
