package window

import "github.com/sash/sash/internal/pane"

func (s Spec) shape() pane.Shape { return pane.Shape{Size: s.count, Slide: s.countSlide} }

// unfired reports whether any of seen events came after the last firing.
func (s Spec) unfired(seen int64) bool { return seen%int64(s.countSlide) != 0 }

// countWindow returns the window that fires when a key has had end events.
func countWindow[K comparable, Out any](s *Spec, key K, end int64, value Out) Result[K, Out] {
	return Result[K, Out]{Key: key, Start: Time(max(0, end-int64(s.count))), End: Time(end), Value: value}
}

// nextWindow returns a key's next window due, as far as it has filled.
func nextWindow[K comparable, In, Acc, Out any](s Spec, key K, counter pane.Counter[In, Acc, Out], c *pane.Cell[Acc]) (r Result[K, Out], holdsEvents bool) {
	seen, slide := c.Seen(), int64(s.countSlide)
	if r = countWindow(&s, key, seen-seen%slide+slide, r.Value); int64(r.Start) >= seen {
		return Result[K, Out]{}, false
	}
	r.End, r.Value, r.Partial = Time(seen), counter.Next(c), true
	return r, true
}
