package timeline

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slab"
)

// Values start with a []int64, and a summary is those of its parts, joined.
func listAt(value raw.Pointer) *[]int64 { return (*[]int64)(value) }

func joined(parts []raw.Pointer) (all []int64) {
	for _, part := range parts {
		all = append(all, *listAt(part)...)
	}
	return all
}

type joiner struct{ made, held int }

func (j *joiner) Summarize(summary raw.Pointer, parts []raw.Pointer) {
	if *listAt(summary) != nil {
		panic("the summary holds something")
	}
	*listAt(summary) = joined(parts)
	j.made++
	j.held++
}

func (j *joiner) Drop(summary raw.Pointer) {
	*listAt(summary) = nil
	j.held--
}

// orders choose the time to add at a step, and the index of the one to remove among n.
var orders = map[string]func(random *rand.Rand, step, n int) (add int64, remove int){
	"rising":    func(_ *rand.Rand, step, _ int) (int64, int) { return int64(step), 0 },
	"falling":   func(_ *rand.Rand, step, _ int) (int64, int) { return int64(-step), 0 },
	"stack":     func(_ *rand.Rand, step, n int) (int64, int) { return int64(step), n - 1 },
	"straggler": func(r *rand.Rand, step, _ int) (int64, int) { return int64(step - r.IntN(200)*r.IntN(2)), 0 },
	"random":    func(r *rand.Rand, _, n int) (int64, int) { return r.Int64N(1000) - 500, r.IntN(max(1, n)) },
}

func TestTreeMatchesSortedList(t *testing.T) {
	large, _ := raw.Struct(raw.TypeFor[[]int64](), raw.TypeFor[[600]byte]())
	for name, order := range orders {
		t.Run(name, func(t *testing.T) {
			summaries := new(joiner)
			matchesSortedList(t, raw.TypeFor[[]int64](), nil, order)
			matchesSortedList(t, raw.TypeFor[[]int64](), summaries, order)
			matchesSortedList(t, large, summaries, order)
			require.Zero(t, summaries.held)
		})
	}
}

func matchesSortedList(
	t *testing.T, value *raw.Type, summaries Summaries, order func(*rand.Rand, int, int) (int64, int),
) {
	var group slab.Group
	s, random := NewStore(value, summaries, &group), rand.New(rand.NewPCG(1, 1))
	var tree Tree
	var times, values []int64
	requireEntry := func(i int, got Entry) {
		if i < 0 || i == len(times) {
			require.True(t, got == noEntry)
		} else if got.Time != times[i] || (*listAt(got.Value))[0] != values[i] {
			t.Fatalf("got the entry at %d, want that at %d", got.Time, times[i])
		}
	}
	for step := 0; step < 2400 || len(times) > 0; step++ {
		time, leaving := order(random, step, len(times))
		if grows := step < 2400 && step%1200 < 600; grows == (random.IntN(8) > 0) && step < 2400 {
			i, had := slices.BinarySearch(times, time)
			slot, isNew := s.Open(&tree, time)
			require.True(t, isNew != had && isNew == (*listAt(slot) == nil))
			if isNew {
				times, values = slices.Insert(times, i, time), slices.Insert(values, i, 0)
			}
			values[i] = int64(step)
			*listAt(slot) = []int64{values[i]}
		} else if len(times) > 0 {
			s.Remove(&tree, times[leaving])
			times, values = slices.Delete(times, leaving, leaving+1), slices.Delete(values, leaving, leaving+1)
		}
		if step%20 == 0 && group.ReviewSlabs(0) {
			s.Relocate(&tree)
			for done := false; !done; {
				done = group.Trim()
			}
		}

		probe := time + random.Int64N(400) - 200
		after, _ := slices.BinarySearch(times, probe+1)
		requireEntry(0, s.First(tree))
		requireEntry(after-1, s.AtOrBefore(tree, probe))
		requireEntry(after, s.After(tree, probe))
		if step%5 == 0 {
			require.True(t, slices.Equal(values[after:], joined(s.AppendCover(nil, tree, probe+1))))
			require.True(t, slices.Equal(values, joined(s.AppendCover(nil, tree, math.MinInt64))))
		}
		if step%100 == 0 {
			s.requireNoStrays(t, tree)
			entries := s.AppendEntries(nil, tree)
			require.Len(t, entries, len(times))
			for i, entry := range entries {
				requireEntry(i, entry)
			}
		}
	}
	require.Zero(t, tree)
	require.Zero(t, s.layouts[leaf].nodes.Len()+s.layouts[inner].nodes.Len())
}

// requireNoStrays requires that the unused entries of a tree's leaves hold no pointer.
func (s *Store) requireNoStrays(t *testing.T, tree Tree) {
	if tree == 0 {
		return
	}
	n := s.node(tree)
	for i := range s.layouts[tree.kind()].capacity {
		if tree.kind() == inner && i < n.len {
			s.requireNoStrays(t, *s.child(n, i))
		} else if tree.kind() == leaf && i >= n.len {
			require.Nil(t, *listAt(s.entry(tree, n, i)))
		}
	}
}

func (s *Store) depth(t Tree) (depth int) {
	for i := int32(0); t.kind() == inner && i < s.node(t).len; i++ {
		depth = max(depth, s.depth(*s.child(s.node(t), i)))
	}
	return depth + 1
}

// A session that is bridged with the newest is added and removed like this.
func TestTreeStaysShallowWhenItsLastValueComesAndGoes(t *testing.T) {
	s := NewStore(raw.TypeFor[int64](), nil, new(slab.Group))
	var tree Tree
	for time := range int64(10_000) {
		s.Open(&tree, time)
		s.Remove(&tree, time)
		s.Open(&tree, time)
	}
	require.LessOrEqual(t, s.depth(tree), 6)
}

func TestValuesInOrderFillTheirLeavesAndSlideInFewSummaries(t *testing.T) {
	const size, steps = 512, 3000
	summaries := new(joiner)
	s := NewStore(raw.TypeFor[[]int64](), summaries, new(slab.Group))
	var tree Tree
	for time := range int64(steps) {
		s.Open(&tree, time)
		if time >= size {
			s.Remove(&tree, time-size)
		}
		require.LessOrEqual(t, len(s.AppendCover(nil, tree, math.MinInt64)), fanOut)
		require.LessOrEqual(t, s.depth(tree), 5)
	}
	require.LessOrEqual(t, s.layouts[leaf].nodes.Len(), size/fanOut+1)
	require.Less(t, summaries.made, 7*steps)
}
