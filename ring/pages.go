package ring

import (
	"math/bits"
	"unsafe"
)

// pageBytes bounds the size of a page, and with it the work of one step of growth.
const pageBytes = 16 << 10

// A pagedArray grows a page at a time, so its elements are never copied and keep
// their addresses. The zero value is empty.
//
// A page has the greatest power of two of elements that fits in pageBytes. Each
// method works out that power itself: it folds to a constant, whereas a call of a
// generic helper would use up the callers' budget for inlining.
type pagedArray[T any] struct {
	pages []*T // the first element of each page
}

// has reports whether element i exists.
func (a *pagedArray[T]) has(i uint32) bool {
	shift := bits.Len32(uint32(pageBytes / 2 / unsafe.Sizeof(*a.pages[0])))
	return uint(i>>shift) < uint(len(a.pages))
}

// growTo makes elements 0 to i exist. New elements are zero.
func (a *pagedArray[T]) growTo(i uint32) {
	shift := bits.Len32(uint32(pageBytes / 2 / unsafe.Sizeof(*a.pages[0])))
	for !a.has(i) {
		page := make([]T, 1<<shift)
		a.pages = append(a.pages, &page[0])
	}
}

// at returns the address of element i. It panics if the element does not exist.
func (a *pagedArray[T]) at(i uint32) *T {
	size := unsafe.Sizeof(*a.pages[0])
	shift := bits.Len32(uint32(pageBytes / 2 / size))
	return (*T)(unsafe.Add(unsafe.Pointer(a.pages[i>>shift]), uintptr(i&(1<<shift-1))*size))
}

// A blockPool allocates the blocks of a [Wheel], and reuses those that are put
// back. Blocks refer to each other by id, so the garbage collector need not scan
// them. The zero value is empty.
type blockPool struct {
	blocks pagedArray[block] // indexed by id; ids start at 1
	lastID uint32            // the highest id handed out
	free   []uint32          // the ids that have been put back
}

// get returns an unused block. Apart from its id, the block's contents are arbitrary.
func (p *blockPool) get() *block {
	var id uint32
	if last := len(p.free) - 1; last >= 0 {
		id = p.free[last]
		p.free = p.free[:last]
	} else {
		p.lastID++
		id = p.lastID
		p.blocks.growTo(id)
	}
	b := p.blocks.at(id)
	b.id = id
	return b
}

// put frees a block for reuse. The block keeps its contents until the next get.
func (p *blockPool) put(id uint32) { p.free = append(p.free, id) }
