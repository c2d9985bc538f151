// Package bitset is a set of 32-bit ids that finds its next member in a few
// steps, however sparse it is.
package bitset

import (
	"math/bits"
	"slices"
)

// levels is enough for every uint32, at six bits a level.
const levels = 6

// Set is a set of ids. The zero Set is empty.
type Set struct {
	// words[0] has a bit for each id. Each level above has a bit for each word of
	// the one below, which is set if that word is not zero.
	words [levels][]uint64
}

// Has reports whether id is a member.
func (s *Set) Has(id uint32) bool {
	words := s.words[0]
	return int(id/64) < len(words) && words[id/64]>>(id%64)&1 != 0
}

// Add makes id a member.
func (s *Set) Add(id uint32) {
	for level := range levels {
		for int(id/64) >= len(s.words[level]) {
			s.words[level] = append(s.words[level], 0)
		}
		word := &s.words[level][id/64]
		wasEmpty := *word == 0
		*word |= 1 << (id % 64)
		if !wasEmpty {
			return
		}
		id /= 64
	}
}

// Remove takes id out, if it is a member.
func (s *Set) Remove(id uint32) {
	if !s.Has(id) {
		return
	}
	for level := range levels {
		word := &s.words[level][id/64]
		*word &^= 1 << (id % 64)
		if *word != 0 {
			return
		}
		id /= 64
	}
}

// IsEmpty reports whether the set has no member.
func (s *Set) IsEmpty() bool {
	top := s.words[levels-1]
	return len(top) == 0 || top[0] == 0
}

// Next returns the least member that is at least from, or false if there is none.
func (s *Set) Next(from uint32) (id uint32, ok bool) {
	for level := 0; level < levels && int(from/64) < len(s.words[level]); level++ {
		rest := s.words[level][from/64] >> (from % 64)
		if rest == 0 {
			from = from/64 + 1 // go on with the next word, which the level above has a bit for
			continue
		}
		id = from + uint32(bits.TrailingZeros64(rest))
		for below := level - 1; below >= 0; below-- {
			id = id*64 + uint32(bits.TrailingZeros64(s.words[below][id]))
		}
		return id, true
	}
	return 0, false
}

// AppendGroup appends, in order, id and the greater members that share its word:
// at most 64 ids, which are neighbours. The id must be a member.
func (s *Set) AppendGroup(dst []uint32, id uint32) []uint32 {
	for rest := s.words[0][id/64] >> (id % 64); rest != 0; rest &= rest - 1 {
		dst = append(dst, id+uint32(bits.TrailingZeros64(rest)))
	}
	return dst
}

// Trim gives back the room for ids above the greatest member.
func (s *Set) Trim() {
	for level, words := range s.words {
		for len(words) > 0 && words[len(words)-1] == 0 {
			words = words[:len(words)-1]
		}
		s.words[level] = slices.Clone(words)
	}
}
