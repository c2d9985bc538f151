package slab

import (
	"github.com/sash/sash/internal/raw"
)

// Spares is a stack of heap objects that wait to be used again. Those that wait
// for a whole interval go to the garbage collector.
type Spares struct {
	objects  []raw.Pointer
	capacity int64 // about how many values each has room for
	// usage counts the objects that were taken, less those that were put back,
	// since the last review.
	usage
}

// NewSpares returns an empty stack that belongs to g, for objects that have room for
// about capacity values.
func NewSpares(g *Group, capacity int64) *Spares {
	s := &Spares{capacity: capacity}
	g.spares = append(g.spares, s)
	return s
}

// Put adds an object.
func (s *Spares) Put(object raw.Pointer) {
	s.objects = append(s.objects, object)
	s.len--
}

// Take removes and returns the newest object, or nil if there is none.
func (s *Spares) Take() raw.Pointer {
	last := len(s.objects) - 1
	if last < 0 {
		return nil
	}
	object := s.objects[last]
	s.objects[last] = nil
	s.objects = s.objects[:last]
	s.len++
	s.peak = max(s.peak, s.len)
	return object
}

func (s *Spares) review(intervals int) {
	atStart := int64(len(s.objects) + s.len)
	unneeded := min(atStart-s.need(intervals), int64(len(s.objects)))
	s.usage = usage{}
	if unneeded > 0 {
		s.objects = append([]raw.Pointer(nil), s.objects[unneeded:]...) // a copy, so that the old array goes too
	}
}

// ReviewSpares drops the spare objects that were not needed since it was last called.
func (g *Group) ReviewSpares(intervals int) {
	for _, spares := range g.spares {
		spares.review(intervals)
	}
}

// Spares returns the number of spare objects, and about how many values they have room for.
func (g *Group) Spares() (objects int, capacity int64) {
	for _, spares := range g.spares {
		objects += len(spares.objects)
		capacity += int64(len(spares.objects)) * spares.capacity
	}
	return objects, capacity
}
