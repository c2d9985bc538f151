package pane

import (
	"fmt"
	"math"
	"math/bits"
	"unsafe"

	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/slab"
)

// MaxReserve bounds the bytes that Reserve allocates: 4 GiB, or 1 GiB on a
// 32-bit platform.
const MaxReserve = min(1<<32, math.MaxInt/2+1)

const pageBytes = 32 << 10

// pool hands out chunks of slots, linked into rings. A key's ring grows a chunk
// at a time, so no slot ever moves and no step is long.
type pool[T any] struct {
	stride int // slots a chunk
	shift  int // log₂ of the chunks a page
	pages  [][]T
	links  slab.Array[link]
	last   uint32 // the highest chunk so far; 0 stands for none
	free   uint32 // a list through link.next
}

type link struct{ next, prev uint32 }

func newPool[T any](stride int) pool[T] {
	var slot T
	perPage := max(1, pageBytes/max(1, stride*int(unsafe.Sizeof(slot))))
	return pool[T]{stride: stride, shift: bits.Len(uint(perPage)) - 1}
}

// reserve makes the first page hold the given number of chunks, which are all
// that will be taken.
func (p *pool[T]) reserve(chunks int) error {
	var slot T
	if need := uint64(chunks) * uint64(p.stride) * uint64(unsafe.Sizeof(slot)); need > MaxReserve {
		return fmt.Errorf("its ring needs %d bytes, above the limit of %d", need, uint64(MaxReserve))
	}
	page := make([]T, chunks*p.stride)
	preferHugePages(page)
	clear(page) // a first touch is a page fault, which an Add must not pay
	p.pages, p.shift = [][]T{page}, bits.Len(uint(chunks))
	p.links.Reach(uint32(chunks))
	return nil
}

func (p *pool[T]) slots(chunk uint32) []T {
	i := int(chunk - 1)
	return p.pages[i>>p.shift][i&(1<<p.shift-1)*p.stride:][:p.stride]
}

// large reports whether the pool is too large for the nearer caches.
func (p *pool[T]) large() bool { return len(p.pages) > 16 }

func (p *pool[T]) next(chunk uint32) uint32 { return p.links.At(chunk).next }
func (p *pool[T]) prev(chunk uint32) uint32 { return p.links.At(chunk).prev }

// prefetch starts to load a chunk that the next step needs, and its link.
func (p *pool[T]) prefetch(chunk uint32) {
	const line = 64
	slots := p.slots(chunk)
	targets := [8]unsafe.Pointer{unsafe.Pointer(p.links.At(chunk))}
	n, size := 1, uintptr(len(slots))*unsafe.Sizeof(slots[0])
	for at := uintptr(0); at < size && n < len(targets); at, n = at+2*line, n+1 {
		targets[n] = unsafe.Add(unsafe.Pointer(&slots[0]), at)
	}
	kernel.Prefetch(targets[:n], line)
}

// extend adds a chunk to a ring after the given one, or starts a ring if that is 0.
func (p *pool[T]) extend(after uint32) uint32 {
	chunk := p.free
	if chunk != 0 {
		p.free = p.next(chunk)
	} else {
		if int(p.last)>>p.shift == len(p.pages) {
			p.pages = append(p.pages, make([]T, p.stride<<p.shift))
		}
		p.last++
		chunk = p.last
		p.links.Reach(chunk)
	}
	*p.links.At(chunk) = link{chunk, chunk}
	if after != 0 {
		before := p.next(after)
		*p.links.At(chunk) = link{next: before, prev: after}
		p.links.At(after).next, p.links.At(before).prev = chunk, chunk
	}
	return chunk
}

// release takes back the whole ring of a chunk. If its slots may hold pointers,
// drop clears each chunk of them.
func (p *pool[T]) release(chunk uint32, drop func([]T)) {
	first := p.next(chunk)
	p.links.At(chunk).next, p.free = p.free, first
	for at := first; drop != nil; at = p.next(at) {
		if drop(p.slots(at)); at == chunk {
			break
		}
	}
}
