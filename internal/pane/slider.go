package pane

import (
	"github.com/sash/sash/internal/slab"
	"github.com/sash/sash/internal/snapshot"
)

// The slots a chunk, at most. Stored rings are cut the same way, so these are
// part of the snapshot format.
const (
	grownChunk    = 32  // a key with one pane pays for one chunk
	reservedChunk = 512 // long runs for the kernels
	distantChunk  = 64  // one step scans a chunk, slowly once the ring is out of cache
	distantHalf   = 1 << 13
)

// slider folds the last W panes in O(1) a pane, never subtracting one out.
//
// A key's ring has two halves of W/2 slots, which take turns to be filled. A
// window then is a suffix of what the half in hand held before, all of the other
// half, and what has been filled so far. So each slot holds the fold from itself
// to the end of its half, until a new pane overwrites it, and a result is a slot
// and a running fold. Each time filling enters a chunk, one chunk of the other
// half is turned from panes into suffixes, last chunk first.
//
// A chunk has a spare slot after its last, for the fold of the chunks after it.
//
// A window that fits one chunk has a single ring: just one such half, of W slots,
// which is turned into suffixes whenever it is full.
type slider[Acc any] struct {
	arithmetic[Acc]
	panes  int // W
	single bool
	half   int
	lead   int // a result reads this far past the slot that is filled: 1 if W is even
	chunk  int // slots in each chunk but a half's last
	chunks int // a half
	pool   pool[Acc]
	heads  slab.Pool[head[Acc]]
}

// arithmetic is what a slider needs done to accumulators.
type arithmetic[Acc any] interface {
	reset(slots []Acc)
	// scan sets the last slot to later, and folds into each all those after it.
	// A nil later starts a half: the last slot is emptied, and so is the filled
	// fold, into the running one.
	scan(slots []Acc, later *Acc, folds *[2]Acc)
	// drop returns what clears slots of pointers, or nil if they hold none.
	drop() func([]Acc)
}

// head is a key's place in its ring.
type head[Acc any] struct {
	folds   [2]Acc // by running and filled
	current uint32 // the chunk that is being filled
	scanned uint32 // the other half's chunk that was last turned into suffixes
	at, end int32  // the next slot of current, and the number that it has
	index   int32  // of current in its half
	turns   int32  // halves filled, counted up to 2, from when the ring is whole
}

const (
	running = iota // the other half, and what is filled of this one
	filled         // only the latter; a single ring does not use it
)

func newSlider[Acc any](panes int, a arithmetic[Acc]) slider[Acc] {
	s := slider[Acc]{arithmetic: a, panes: panes, lead: 1 - panes%2}
	s.cut(grownChunk, 1)
	return s
}

func (s *slider[Acc]) cut(chunk, spare int) {
	if s.single, s.half = s.panes <= chunk, max(1, s.panes/2); s.single {
		s.half *= 2
	}
	s.chunk = min(chunk, s.half)
	s.chunks = (s.half + s.chunk - 1) / s.chunk
	s.pool = newPool[Acc](s.chunk + spare)
}

func (s *slider[Acc]) reserve() error {
	const spare = 8 // keeps chunks of numbers on cache lines
	if s.cut(reservedChunk, spare); s.half > distantHalf {
		s.cut(distantChunk, spare)
	}
	s.heads.Reach(1)
	if s.single {
		return s.pool.reserve(1)
	}
	return s.pool.reserve(2 * s.chunks)
}

func (s *slider[Acc]) chunkLen(index int) int { return min(s.chunk, s.half-index*s.chunk) }

// head returns the cell's place, giving it a ring if it has none.
func (s *slider[Acc]) head(c *Cell[Acc]) *head[Acc] {
	if c.Ring == 0 {
		s.begin(c)
	}
	return s.heads.At(c.Ring)
}

func (s *slider[Acc]) begin(c *Cell[Acc]) {
	c.Ring = s.heads.Take()
	h := s.heads.At(c.Ring)
	s.reset(h.folds[:])
	h.current, h.at, h.end, h.index, h.turns = s.fresh(0), 0, int32(s.chunkLen(0)), 0, 0
}

func (s *slider[Acc]) fresh(after uint32) uint32 {
	chunk := s.pool.extend(after)
	s.reset(s.pool.slots(chunk)[:s.chunk+1])
	return chunk
}

// advance leaves a full chunk for the next.
func (s *slider[Acc]) advance(h *head[Acc]) {
	left := h.current
	if s.single {
		h.at = 0
		s.scan(s.pool.slots(left)[:s.half+1], nil, &h.folds)
		return
	}
	if s.step(h); h.turns == 0 {
		return
	}
	var later *Acc
	if h.index > 0 {
		later, left = &s.pool.slots(h.scanned)[0], s.pool.prev(h.scanned)
	}
	h.scanned = left
	s.scan(s.pool.slots(left)[:s.chunkLen(s.chunks-1-int(h.index))+1], later, &h.folds)
	if s.half > distantHalf {
		s.pool.prefetch(s.pool.next(h.current))
		s.pool.prefetch(s.pool.prev(h.scanned))
	}
}

// step moves h to the start of the next chunk.
func (s *slider[Acc]) step(h *head[Acc]) {
	if h.index++; int(h.index) == s.chunks {
		h.index, h.turns = 0, min(h.turns+1, 2)
	}
	if h.at, h.end = 0, int32(s.chunkLen(int(h.index))); h.turns < 2 {
		h.current = s.fresh(h.current)
	} else {
		h.current = s.pool.next(h.current)
	}
}

// before returns the two folds that precede the open pane in the next window due.
func (s *slider[Acc]) before(c *Cell[Acc], inHead bool) (suffix, rest *Acc) {
	h := s.heads.At(c.Ring)
	slot := int(h.at) + s.lead
	if inHead { // one more pane leaves first
		slot++
	}
	return &s.pool.slots(h.current)[slot], &h.folds[running]
}

func (s *slider[Acc]) free(c *Cell[Acc]) {
	if c.Ring != 0 {
		h := s.heads.At(c.Ring)
		s.reset(h.folds[:])
		s.pool.release(h.current, s.drop())
		s.heads.GiveBack(c.Ring)
		c.Ring = 0
	}
}

// save writes the cell's position and open pane and then, if it has a ring, its
// place there, its two folds, and its chunks from the one after current round to
// current, each with its spare slot.
func (s *slider[Acc]) save(w *snapshot.Writer, codec *snapshot.Codec[Acc], c *Cell[Acc]) {
	w.Uint(uint64(c.Seen()))
	codec.Write(w, &c.Open)
	if c.Ring == 0 {
		w.Uint(0)
		return
	}
	h := s.heads.At(c.Ring)
	w.Uint(uint64(1 + int(h.turns)*s.half + int(h.index)*s.chunk + int(h.at)))
	codec.Write(w, &h.folds[running])
	codec.Write(w, &h.folds[filled])
	s.eachSlot(h, func(slot *Acc) { codec.Write(w, slot) })
}

func (s *slider[Acc]) eachSlot(h *head[Acc], visit func(*Acc)) {
	for chunk := s.pool.next(h.current); ; chunk = s.pool.next(chunk) {
		slots := s.pool.slots(chunk)[:s.chunk+1]
		for i := range slots {
			visit(&slots[i])
		}
		if chunk == h.current {
			return
		}
	}
}

// load reads what save wrote into a started cell.
func (s *slider[Acc]) load(r *snapshot.Reader, codec *snapshot.Codec[Acc], g *geometry, c *Cell[Acc]) {
	seek(g, c, readSeen(r))
	codec.Read(r, &c.Open)
	place := r.Uint()
	if half := uint64(s.half); place > 3*half || s.single && place > half || min(place, 2*half) > uint64(r.Remaining()) {
		r.Damaged("place %d is outside the ring", place)
	}
	if r.Err() != nil || place == 0 {
		return
	}
	h, at := s.head(c), int(place-1)
	for ; at >= int(h.end); s.step(h) {
		at -= int(h.end)
	}
	h.at, h.scanned = int32(at), h.current
	for range 2*h.index + 1 {
		h.scanned = s.pool.prev(h.scanned)
	}
	codec.Read(r, &h.folds[running])
	codec.Read(r, &h.folds[filled])
	s.eachSlot(h, func(slot *Acc) { codec.Read(r, slot) })
}
