package deque

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slab"
	"github.com/sash/sash/internal/testkit"
)

// padded returns a type that starts with an *int, of which a chunk holds so many.
func padded(perChunk int) *raw.Type {
	size := 2 * chunkBytes
	if perChunk > 0 {
		size = chunkBytes / perChunk
	}
	t, _ := raw.Struct(raw.TypeFor[*int](), raw.TypeFor[byte]().Array(size-8))
	return t
}

func serial(value raw.Pointer) **int { return (**int)(value) }

// twin is a queue and the slice that it should equal.
type twin struct {
	Deque
	want []*int
}

func (q *twin) fill(slots raw.Slice) {
	for i := range slots.Len {
		*serial(slots.At(i)) = new(int)
		q.want = append(q.want, *serial(slots.At(i)))
	}
}

func (q *twin) requireRun(t *testing.T, run raw.Slice, first int) {
	for i := range run.Len {
		if *serial(run.At(i)) != q.want[first+i] {
			t.Fatalf("value %d of %d is wrong", first+i, len(q.want))
		}
	}
}

func (q *twin) check(t *testing.T, s *Store) {
	require.Equal(t, len(q.want), q.Len())
	for i := 0; i < q.Len(); {
		run := s.Run(&q.Deque, i, q.Len())
		q.requireRun(t, run, i)
		i += run.Len
	}
	for j := q.Len(); j > 0; {
		run := s.RunBefore(&q.Deque, 0, j)
		j -= run.Len
		q.requireRun(t, run, j)
	}
}

// change does one of all that a queue can do, with up to n values.
func (q *twin) change(t *testing.T, s *Store, random *rand.Rand, n int, grows bool) {
	switch op := random.IntN(6); {
	case op < 3 && !grows:
		n = min(n, q.Len())
		s.Drop(&q.Deque, n)
		q.want = q.want[n:]
	case op == 0:
		q.fill(s.value.One(s.Push(&q.Deque)))
	case op == 1:
		q.fill(s.Extend(&q.Deque, n))
	case op == 2:
		values := s.value.Make(n)
		q.fill(values)
		s.Append(&q.Deque, values)
	case q.Len() == 0:
	case op == 3:
		s.Room(&q.Deque, n)
	case op == 4:
		oldest, room := s.Ends(&q.Deque, n)
		q.requireRun(t, oldest, 0)
		s.value.ClearAll(oldest)
		q.fill(room)
		s.Rotate(&q.Deque, room.Len)
		q.want = q.want[room.Len:]
	default:
		oldest, room := s.RotateOne(&q.Deque)
		q.requireRun(t, s.value.One(oldest), 0)
		s.value.Clear(oldest)
		q.fill(s.value.One(room))
		q.want = q.want[1:]
	}
}

func TestQueuesMatchSlices(t *testing.T) {
	for _, perChunk := range []int{0, 1, 2, 8, 64} {
		var group slab.Group
		s, random := NewStore(padded(perChunk), &group), rand.New(rand.NewPCG(uint64(perChunk), 1))
		queues := make([]twin, 4)
		for step := range 2400 {
			q := &queues[random.IntN(len(queues))]
			q.change(t, s, random, 1+random.IntN(1+random.IntN(2*perChunk+2)), step%600 < 150+random.IntN(150))
			q.check(t, s)
			if step%40 == 0 && group.ReviewSlabs(0) {
				for i := range queues {
					s.Relocate(&queues[i].Deque)
				}
				for done := false; !done; {
					done = group.Trim()
				}
			}
		}
		for i := range queues {
			s.Drop(&queues[i].Deque, queues[i].Len())
			require.Zero(t, queues[i].Deque)
		}
		requireEmpty(t, s)
	}
}

// requireEmpty requires that no block is in use, and that no pointer is left in any.
func requireEmpty(t *testing.T, s *Store) {
	for order, blocks := range s.blocks {
		if blocks == nil {
			continue
		}
		require.Zero(t, blocks.Len(), "blocks of order %d", order)
		pages, shift := blocks.Pages()
		for _, page := range pages {
			for i := 0; page != nil && order <= int(s.chunkOrder) && i < 1<<shift<<order; i++ {
				if *serial(s.value.Many(page, i+1).At(i)) != nil {
					t.Fatalf("a block of order %d keeps a pointer", order)
				}
			}
		}
	}
}

func TestPositionsWrapAround(t *testing.T) {
	s, random := NewStore(padded(8), new(slab.Group)), rand.New(rand.NewPCG(1, 1))
	var q twin
	for q.Len() < 30 {
		q.fill(s.Extend(&q.Deque, 30))
	}
	q.first -= 1 << q.order // the same slots, just before the positions run out
	require.Greater(t, q.first, uint32(math.MaxUint32-100))
	for step := range 400 {
		q.change(t, s, random, 1+random.IntN(10), step < 100 || step%2 == 0)
		q.check(t, s)
	}
}

func TestQueueThatHasBecomeShortTakesASmallRing(t *testing.T) {
	s := NewStore(raw.TypeFor[int64](), new(slab.Group))
	var q Deque
	s.Append(&q, raw.SliceOf(make([]int64, 10_000)))
	s.Drop(&q, 9997)
	require.LessOrEqual(t, 1<<q.order, 8)
	require.Zero(t, s.blocks[s.chunkOrder].Len())
}

func TestReplaceOverwritesARingWhereverItStarts(t *testing.T) {
	s := NewStore(padded(64), new(slab.Group))
	var q twin
	s.Append(&q.Deque, s.value.Make(8))
	s.Drop(&q.Deque, 5)
	s.Append(&q.Deque, s.value.Make(3))
	values := s.value.Make(6)
	q.fill(values)
	s.Replace(&q.Deque, values)
	q.check(t, s)
}

func TestReservedQueueSlidesWithoutAllocating(t *testing.T) {
	if testkit.Race {
		t.Skip("the race detector allocates")
	}
	for _, perChunk := range []int{0, 1, 2, 16} {
		for _, n := range []int{1, 2, 3, 15, 16, 17, 31, 32, 33, 47, 48, 100} {
			var stores []*Store
			for range 2 { // AllocsPerRun warms up with one
				stores = append(stores, NewStore(padded(perChunk), new(slab.Group)))
				stores[len(stores)-1].Reserve(n)
			}
			allocs := testing.AllocsPerRun(1, func() {
				s, q := stores[0], Deque{}
				for stores = stores[1:]; q.Len() < n; {
					s.Push(&q)
				}
				for range 3 * n {
					s.RotateOne(&q)
				}
			})
			require.Zero(t, allocs, "%d values, %d to a chunk", n, perChunk)
		}
	}
}
