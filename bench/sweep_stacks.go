package main

import (
	"slices"

	"github.com/sash/sash/aggregate"
)

// An operator is a type of its own length, so that each compiles to code of its own.
type (
	operator interface{ adding | averaging | greatest }

	adding    [0]byte
	averaging [1]byte
	greatest  [2]byte
)

// beyond is outside the range of randomValues.
const beyond = 30000

type signed interface {
	~int16 | ~int64 | aggregate.Float
}

func apply[O operator, T signed](a, b T) T {
	if len(*new(O)) == len(greatest{}) {
		return max(a, b)
	}
	return a + b
}

// stacks is two stacks of panes in one ring. It stalls for a whole window once a lap.
type stacks[T signed, O operator] struct {
	cadence
	slots              []T
	at                 int
	none, open, prefix T
}

func newStacks[T signed, O operator](size, slide int) counter[T, T] {
	s := &stacks[T, O]{cadence: newCadence(size, slide)}
	if len(*new(O)) == len(greatest{}) {
		s.none = -beyond
	}
	s.slots, s.open, s.prefix = slices.Repeat([]T{s.none}, s.panes()+1), s.none, s.none
	return s
}

func (s *stacks[T, O]) AddBatch(dst, values []T) []T {
	open, left, prefix, at, slots := s.open, s.left, s.prefix, s.at, s.slots
	for _, v := range values {
		open = apply[O](open, v)
		if left--; left > 0 {
			continue
		}
		slots[at], prefix = open, apply[O](prefix, open)
		if at++; s.closePane() {
			out := apply[O](slots[at], prefix)
			if len(*new(O)) == len(averaging{}) {
				out /= T(min(s.seen, s.size))
			}
			dst = append(dst, out)
		}
		if open, left = s.none, s.pane; at == len(slots)-1 {
			for suffix := s.none; at > 0; at-- {
				suffix = apply[O](slots[at-1], suffix)
				slots[at-1] = suffix
			}
			prefix = s.none
		}
	}
	s.open, s.left, s.prefix, s.at = open, left, prefix, at
	return dst
}

// topPrice is the maximum of a struct's field.
type topPrice struct {
	maximum counter[int64, int64]
	prices  [256]int64
}

func newTopPrice(size, slide int) counter[trade, int64] {
	return &topPrice{maximum: newStacks[int64, greatest](size, slide)}
}

func (p *topPrice) AddBatch(dst []int64, trades []trade) []int64 {
	for run := range slices.Chunk(trades, len(p.prices)) {
		for i := range run {
			p.prices[i] = run[i].price
		}
		dst = p.maximum.AddBatch(dst, p.prices[:len(run)])
	}
	return dst
}

type tally[T signed] struct {
	count         int64
	sum, min, max T
}

func noTally[T signed]() tally[T] { return tally[T]{min: beyond, max: -beyond} }

func (t tally[T]) merge(u tally[T]) tally[T] {
	return tally[T]{t.count + u.count, t.sum + u.sum, min(t.min, u.min), max(t.max, u.max)}
}

func (t tally[T]) add(values []T) tally[T] {
	for _, v := range values {
		t = tally[T]{t.count + 1, t.sum + v, min(t.min, v), max(t.max, v)}
	}
	return t
}

func (t tally[T]) summary() aggregate.Summary[T] {
	return aggregate.Summary[T]{Count: t.count, Sum: t.sum, Min: t.min, Max: t.max, Mean: float64(t.sum) / float64(t.count)}
}

// tallyStacks is stacks for a tally. Go would not inline a merge that was a type parameter's.
type tallyStacks[T signed] struct {
	cadence
	slots        []tally[T]
	at           int
	open, prefix tally[T]
}

func newTallyStacks[T signed](size, slide int) counter[T, aggregate.Summary[T]] {
	c, none := newCadence(size, slide), noTally[T]()
	return &tallyStacks[T]{cadence: c, slots: slices.Repeat([]tally[T]{none}, c.panes()+1), open: none, prefix: none}
}

func (s *tallyStacks[T]) AddBatch(dst []aggregate.Summary[T], values []T) []aggregate.Summary[T] {
	open, left := s.open, s.left
	for _, v := range values {
		open = open.merge(tally[T]{1, v, v, v})
		if left--; left > 0 {
			continue
		}
		s.slots[s.at], s.prefix = open, s.prefix.merge(open)
		if s.at++; s.closePane() {
			dst = append(dst, s.slots[s.at].merge(s.prefix).summary())
		}
		if open, left = noTally[T](), s.pane; s.at == len(s.slots)-1 {
			suffix := open
			for i := s.at - 1; i >= 0; i-- {
				suffix = s.slots[i].merge(suffix)
				s.slots[i] = suffix
			}
			s.at, s.prefix = 0, open
		}
	}
	s.open, s.left = open, left
	return dst
}

type moments struct{ count, mean, squares float64 }

func (m moments) merge(n moments) moments {
	if n.count == 0 {
		return m
	}
	share, d := n.count/(m.count+n.count), n.mean-m.mean
	return moments{m.count + n.count, m.mean + d*share, m.squares + n.squares + d*d*share*m.count}
}

// momentStacks is stacks for a variance.
type momentStacks struct {
	cadence
	slots        []moments
	at           int
	open, prefix moments
}

func newMomentStacks(size, slide int) counter[float64, float64] {
	c := newCadence(size, slide)
	return &momentStacks{cadence: c, slots: make([]moments, c.panes()+1)}
}

func (s *momentStacks) AddBatch(dst, values []float64) []float64 {
	open, left := s.open, s.left
	for _, v := range values {
		open = open.merge(moments{count: 1, mean: v})
		if left--; left > 0 {
			continue
		}
		s.slots[s.at], s.prefix = open, s.prefix.merge(open)
		if s.at++; s.closePane() {
			window := s.slots[s.at].merge(s.prefix)
			dst = append(dst, window.squares/(window.count-1))
		}
		if open, left = (moments{}), s.pane; s.at == len(s.slots)-1 {
			for i := s.at - 2; i >= 0; i-- {
				s.slots[i] = s.slots[i].merge(s.slots[i+1])
			}
			s.at, s.prefix = 0, open
		}
	}
	s.open, s.left = open, left
	return dst
}
