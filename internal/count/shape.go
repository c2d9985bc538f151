package count

// Shape is a count window's size and slide, with 1 ≤ Slide ≤ Size, and the panes into
// which the starts and ends of its windows cut a key's events.
//
// If the slide divides the size, each slide is one pane. Otherwise it is two: a head,
// and then a tail, with which one window starts and another ends.
type Shape struct {
	Size, Slide int
	Head, Tail  int // their lengths; Tail is 0 if a slide is one pane
	PerSlide    int // panes
	PerWindow   int // panes
}

// NewShape returns the shape of a size and a slide.
func NewShape(size, slide int) Shape {
	s := Shape{Size: size, Slide: slide, Tail: size % slide, PerSlide: 1, PerWindow: size / slide}
	s.Head = slide - s.Tail
	if s.Tail > 0 {
		s.PerSlide = 2
		s.PerWindow = 2*s.PerWindow + 1
	}
	return s
}

// position is how far a key has got.
type position struct {
	end    int64  // the number of events with which the open pane will be full
	left   uint32 // the events until then; 0 only while a full pane waits to be closed
	inHead bool   // the open pane is a head with a tail after it, so it ends no window
}

// seen returns the number of events that the key has had.
func (p *position) seen() int64 { return p.end - int64(p.left) }

// positionAt returns the position after so many events.
func (s *Shape) positionAt(seen int64) position {
	p := position{end: seen - seen%int64(s.Slide) + int64(s.Head), inHead: s.Tail > 0}
	if seen >= p.end {
		p.end += int64(s.Tail)
		p.inHead = false
	}
	p.left = uint32(p.end - seen)
	return p
}

// paneLen returns the length of the open pane, once it is full.
func (s *Shape) paneLen(p *position) int {
	if s.Tail > 0 && !p.inHead {
		return s.Tail
	}
	return s.Head
}

// nextPane moves p on from a full pane.
func (s *Shape) nextPane(p *position) {
	p.inHead = s.Tail > 0 && !p.inHead
	p.left = uint32(s.paneLen(p))
	p.end += int64(p.left)
}

// nextEnd returns the end of the next window due.
func (s *Shape) nextEnd(p *position) int64 {
	if p.inHead {
		return p.end + int64(s.Tail)
	}
	return p.end
}

// startsSlide reports whether the key's next event is the first of a slide.
func (s *Shape) startsSlide(p *position) bool { return s.nextEnd(p)-p.seen() == int64(s.Slide) }

// NextStart returns the start of the next window due after so many events.
func (s *Shape) NextStart(seen int64) int64 {
	return max(0, seen-seen%int64(s.Slide)+int64(s.Slide-s.Size))
}

// ClosedPanes returns how many full panes the next window due has after so many events.
func (s *Shape) ClosedPanes(seen int64) int {
	return int(s.panesBefore(seen) - s.panesBefore(s.NextStart(seen)))
}

// panesBefore returns the number of panes that so many events fill.
func (s *Shape) panesBefore(seen int64) int64 {
	panes := seen / int64(s.Slide) * int64(s.PerSlide)
	if seen%int64(s.Slide) >= int64(s.Head) {
		panes++
	}
	return panes
}

// paneStart undoes panesBefore.
func (s *Shape) paneStart(pane int64) int64 {
	return pane/int64(s.PerSlide)*int64(s.Slide) + pane%int64(s.PerSlide)*int64(s.Head)
}

// slidesIn returns the number of whole slides in so many panes. A slide is one pane or two,
// so a shift does for the division.
func (s *Shape) slidesIn(panes int) int { return panes >> (s.PerSlide - 1) }
