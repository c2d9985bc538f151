package slab

// Pool is an Array that hands out its elements by index, from 1, and reuses those
// that come back. The zero value is empty.
type Pool[T any] struct {
	Array[T]
	last uint32
	free []uint32
}

// Take returns the index of an element that is zero, or as it came back.
func (p *Pool[T]) Take() uint32 {
	if n := len(p.free) - 1; n >= 0 {
		id := p.free[n]
		p.free = p.free[:n]
		return id
	}
	p.last++
	p.Reach(p.last)
	return p.last
}

// GiveBack makes an element free for Take.
func (p *Pool[T]) GiveBack(id uint32) { p.free = append(p.free, id) }
