package main

import (
	"errors"
	"slices"

	movingaverage "github.com/RobinUS2/golang-moving-average"
	"github.com/destel/rill"
	"github.com/samber/ro"

	"github.com/sash/sash/window"
)

// countPeer adds another way to compute a count window, after checking it.
func countPeer(m *match, name string, spec window.Spec, n int, fold func([]int64) int64, run func(dst, values []int64) []int64) error {
	values, results := randomValues[int64](n), make([]int64, 0, n)
	m.peers = append(m.peers, &contestant{name: name, step: func() int {
		keep += run(results, values)[0]
		return len(values)
	}})
	return checkWindows(name, spec, values, run(results, values), fold)
}

func tumblingPeers(m *match, size int) error {
	spec, n := window.TumblingCount(size), 16*size
	return errors.Join(
		countPeer(m, "hand-written", spec, n, sumOf, func(dst, values []int64) []int64 {
			for chunk := range slices.Chunk(values, size) {
				dst = append(dst, plainSum(chunk))
			}
			return dst
		}),
		countPeer(m, "samber/ro", spec, n, sumOf, func(_, values []int64) []int64 {
			return must(ro.Collect(ro.Pipe2(ro.FromSlice(values), ro.BufferWithCount[int64](size), ro.Map(plainSum))))
		}),
		countPeer(m, "rill", spec, n, sumOf, func(dst, values []int64) []int64 {
			check(rill.ForEach(rill.Batch(rill.FromSlice(values, nil), size, -1), 1, func(chunk []int64) error {
				dst = append(dst, plainSum(chunk))
				return nil
			}))
			return dst
		}))
}

func slidingPeers(m *match, size int) error {
	spec := window.SlidingCount(size, 1)
	stacks, average := newMaxStacks(size), movingaverage.New(size)
	return errors.Join(
		countPeer(m, "hand-written two stacks", spec, cachedValues, slices.Max, func(dst, values []int64) []int64 {
			for _, v := range values {
				dst = append(dst, stacks.add(v))
			}
			return dst
		}),
		countPeer(m, "golang-moving-average", spec, cachedValues, slices.Max, func(dst, values []int64) []int64 {
			for _, v := range values {
				average.Add(float64(v))
				dst = append(dst, int64(must(average.Max())))
			}
			return dst
		}))
}

// maxStacks is a sliding maximum by two stacks in one ring. It stalls for a
// whole window once a lap.
type maxStacks struct {
	slots  []int64
	at     int
	prefix int64
}

const leastInt = -1 << 63

func newMaxStacks(size int) *maxStacks {
	return &maxStacks{slots: slices.Repeat([]int64{leastInt}, size+1), prefix: leastInt}
}

func (s *maxStacks) add(v int64) int64 {
	s.slots[s.at], s.prefix = v, max(s.prefix, v)
	s.at++
	out := max(s.slots[s.at], s.prefix)
	if s.at == len(s.slots)-1 {
		suffix := int64(leastInt)
		for i := s.at - 1; i >= 0; i-- {
			suffix = max(suffix, s.slots[i])
			s.slots[i] = suffix
		}
		s.at, s.prefix = 0, leastInt
	}
	return out
}
