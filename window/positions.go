package window

import "github.com/sash/sash/internal/pane"

func (s Spec) shape() pane.Shape { return pane.Shape{Size: s.count, Slide: s.countSlide} }

// unfired reports whether any of seen events came after the last firing.
func (s Spec) unfired(seen int64) bool { return seen%int64(s.countSlide) != 0 }

// nextWindow returns a key's next window due, as far as it has filled.
func nextWindow[K comparable, In, Acc, Out any](s Spec, key K, counter pane.Counter[In, Acc, Out], c *pane.Cell[Acc]) (r Result[K, Out], holdsEvents bool) {
	seen, slide := c.Seen(), int64(s.countSlide)
	start := max(0, seen-seen%slide+slide-int64(s.count))
	if start >= seen {
		return r, false
	}
	return Result[K, Out]{Key: key, Start: Time(start), End: Time(seen), Value: counter.Next(c), Partial: true}, true
}
