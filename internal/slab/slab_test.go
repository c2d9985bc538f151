package slab

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/internal/raw"
)

type value[Padding any] struct {
	serial *int
	_      Padding
}

func TestSlabMatchesMapWhileItGrowsAndShrinks(t *testing.T) {
	t.Run("many to a page", matchesMap[[120]byte](4000))
	t.Run("two to a page", matchesMap[[8000]byte](100))
	t.Run("larger than a page", matchesMap[[20_000]byte](100))
}

func matchesMap[Padding any](most int) func(*testing.T) {
	return func(t *testing.T) {
		var group Group
		s, random := New(raw.TypeFor[value[Padding]](), &group), rand.New(rand.NewPCG(1, 1))
		at := func(id uint32) *value[Padding] { return (*value[Padding])(s.At(id)) }
		want, ids := map[uint32]*int{}, []uint32(nil)
		resize := func(n int) {
			for len(ids) < n {
				id := s.Take()
				if id == 0 || want[id] != nil || at(id).serial != nil {
					t.Fatalf("id %d is in use, or its value is not cleared", id)
				}
				want[id], ids = new(len(ids)), append(ids, id)
				at(id).serial = want[id]
			}
			random.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
			for _, id := range ids[n:] {
				at(id).serial = nil
				s.Free(id)
				delete(want, id)
			}
			ids = ids[:n]
		}
		shrunk := 0
		for round := range 60 {
			resize(random.IntN([]int{most, most / 20, most / 20, most / 20}[round%4]))
			if group.ReviewSlabs(1) {
				shrunk++
				resize(len(ids) + random.IntN(3))
				pins := round%8 < 4 // some values stay where they are, which leaves holes
				for i, id := range ids {
					if serial := want[id]; !pins || i%3 != 0 {
						delete(want, id)
						ids[i] = s.Relocate(id)
						require.LessOrEqual(t, ids[i], id)
						want[ids[i]] = serial
					}
				}
				for done := false; !done; {
					done = group.Trim()
				}
				require.False(t, s.Shrinking())
				require.True(t, pins || s.capacity < most/3, "room for %d is left", s.capacity)
			}
			var inUse []uint32
			for id := s.Next(0); id != 0; id = s.Next(id) {
				inUse = append(inUse, id)
				if want[id] != at(id).serial {
					t.Fatalf("id %d has another's value", id)
				}
			}
			require.Equal(t, slices.Sorted(maps.Keys(want)), inUse)
			require.Equal(t, len(want), s.Len())
		}
		require.Greater(t, shrunk, 5)
	}
}

func TestLowestFreeIDComesFirst(t *testing.T) {
	s := New(raw.TypeFor[[1024]byte](), new(Group))
	for want := range uint32(100) {
		require.Equal(t, want+1, s.Take())
	}
	for _, id := range []uint32{70, 3, 99, 20} {
		s.Free(id)
	}
	for _, want := range []uint32{3, 20, 70, 99, 101} {
		require.Equal(t, want, s.Take())
	}
}

func spiked(n int) (*Slab, *Group) {
	group := new(Group)
	s := New(raw.TypeFor[int64](), group)
	for range n {
		s.Take()
	}
	for id := range uint32(n) {
		s.Free(id + 1)
	}
	return s, group
}

func TestSlabShrinksAfterAWholeCalmIntervalAStepAtATime(t *testing.T) {
	s, group := spiked(200_000)
	require.True(t, group.HasSurplus())
	require.False(t, group.ReviewSlabs(1))
	require.True(t, group.ReviewSlabs(1))
	steps := 1
	for !group.Trim() {
		steps++
	}
	require.Greater(t, steps, 3)
	require.Len(t, s.pages, 1)
	require.False(t, group.HasSurplus())
}

func TestSlabThatFillsSlowlyKeepsItsPages(t *testing.T) {
	const intervals, pace = 60, 1000
	s, group := spiked(intervals * pace)
	for range intervals {
		for range pace {
			s.Take()
		}
		require.False(t, group.ReviewSlabs(intervals))
	}
}

func TestSparesMatchAStackThatLosesWhatWasNotNeeded(t *testing.T) {
	var group Group
	spares, random := NewSpares(&group, 8), rand.New(rand.NewPCG(1, 1))
	var want []raw.Pointer
	for range 300 {
		atStart, untouched, takes := len(want), len(want), random.IntN(10)
		for range random.IntN(60) {
			switch last := len(want) - 1; {
			case random.IntN(12) >= takes:
				want = append(want, raw.Pointer(new(int)))
				spares.Put(want[last+1])
			case last < 0:
				require.Nil(t, spares.Take())
			default:
				require.Equal(t, want[last], spares.Take())
				want, untouched = want[:last], min(untouched, last)
			}
		}
		intervals := random.IntN(3)
		group.ReviewSpares(intervals)
		want = want[max(0, untouched-intervals*max(0, atStart-len(want))):]
		objects, capacity := group.Spares()
		require.Equal(t, len(want), objects)
		require.Equal(t, int64(8*len(want)), capacity)
	}
}
