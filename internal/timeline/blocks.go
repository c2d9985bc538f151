package timeline

import (
	"math/bits"
	"unsafe"
)

const pageBytes = 32 << 10

// block is where some slots are, without a pointer for the collector to follow.
type block struct {
	page, offset uint32
	size         uint32 // a power of two, or 0 for no block
}

// blocks hands out runs of slots, and reuses those that come back.
type blocks[T any] struct {
	pages [][]T
	rest  block       // what is left of the page that small blocks are cut from
	free  [32][]block // by log₂ of the size
}

// newBlocks starts with an empty page, for the zero block to be in.
func newBlocks[T any]() blocks[T] { return blocks[T]{pages: [][]T{nil}} }

func (b *blocks[T]) slots(at block) []T { return b.pages[at.page][at.offset:][:at.size] }

func (b *blocks[T]) take(size uint32) block {
	if free := &b.free[bits.TrailingZeros32(size)]; len(*free) > 0 {
		at := (*free)[len(*free)-1]
		*free = (*free)[:len(*free)-1]
		return at
	}
	perPage := uint32(pageBytes / unsafe.Sizeof(*new(T)))
	if size > perPage/8 {
		return b.newPage(size)
	}
	if size > b.rest.size {
		b.rest = b.newPage(perPage)
	}
	b.rest.offset, b.rest.size = b.rest.offset+size, b.rest.size-size
	return block{b.rest.page, b.rest.offset - size, size}
}

func (b *blocks[T]) newPage(size uint32) block {
	b.pages = append(b.pages, make([]T, size))
	return block{page: uint32(len(b.pages) - 1), size: size}
}

func (b *blocks[T]) giveBack(at block) {
	if at.size > 0 {
		free := &b.free[bits.TrailingZeros32(at.size)]
		*free = append(*free, at)
	}
}
