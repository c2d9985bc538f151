package main

import "github.com/sash/sash/aggregate"

// cadence says when a hand-written count window closes a pane, and when it fires.
// A pane is the greatest common divisor of size and slide.
type cadence struct {
	size, pane, perSlide int
	left, untilFire      int // events of this pane, and panes of this slide
	seen                 int
}

func newCadence(size, slide int) cadence {
	pane := size
	for rest := slide; rest > 0; {
		pane, rest = rest, pane%rest
	}
	return cadence{size: size, pane: pane, perSlide: slide / pane, left: pane, untilFire: slide / pane}
}

func (c *cadence) panes() int { return c.size / c.pane }

func (c *cadence) closePane() (fires bool) {
	c.left, c.seen = c.pane, c.seen+c.pane
	if c.untilFire--; c.untilFire > 0 {
		return false
	}
	c.untilFire = c.perSlide
	return true
}

// runningSum subtracts each pane as it leaves, which is exact for integers.
type runningSum[T aggregate.Integer] struct {
	cadence
	ring        []int64
	at          int
	open, total int64
}

func newRunningSum[T aggregate.Integer](size, slide int) counter[T, int64] {
	c := newCadence(size, slide)
	return &runningSum[T]{cadence: c, ring: make([]int64, c.panes())}
}

func (s *runningSum[T]) push(pane int64) (fires bool) {
	s.total, s.ring[s.at] = s.total+pane-s.ring[s.at], pane
	if s.at++; s.at == len(s.ring) {
		s.at = 0
	}
	return s.closePane()
}

func (s *runningSum[T]) AddBatch(dst []int64, values []T) []int64 {
	open, left := s.open, s.left
	for _, v := range values {
		open += int64(v)
		if left--; left == 0 {
			if s.push(open) {
				dst = append(dst, s.total)
			}
			open, left = 0, s.pane
		}
	}
	s.open, s.left = open, left
	return dst
}

// counting needs only the positions.
type counting struct{ size, slide, seen, next int64 }

func newCounting(size, slide int) counter[int64, int64] {
	return &counting{size: int64(size), slide: int64(slide), next: int64(slide)}
}

func (c *counting) AddBatch(dst, values []int64) []int64 {
	seen, next := c.seen, c.next
	for range values {
		if seen++; seen == next {
			dst, next = append(dst, min(seen, c.size)), next+c.slide
		}
	}
	c.seen, c.next = seen, next
	return dst
}
