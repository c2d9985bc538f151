package pane

import (
	"unsafe"

	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/snapshot"
)

// lane is the Counter for one operator O over numbers, computed as T.
type lane[In, Out kernel.Number, T kernel.Lane, O kernel.Op] struct {
	*runner[T, O]
	mean    bool       // results are divided by the window's events
	widened []T        // scratch, if In is not T
	results []T        // scratch, if Out is not T
	places  []place[T] // scratch, for keys
}

// NewLane returns the Counter of O over values converted to T. With mean, each
// result is divided by the number of its events.
func NewLane[In, Out kernel.Number, T kernel.Lane, O kernel.Op](shape Shape, mean bool) Lane[In, Out] {
	l := &lane[In, Out, T, O]{runner: newRunner[T, O](shape), mean: mean}
	_, sameIn := kernel.View[T, In](nil)
	if _, sameOut := kernel.View[T, Out](nil); !sameIn || !sameOut || mean {
		l.widened, l.results = make([]T, stretch), make([]T, 0, stretch)
	}
	return l
}

func typed[T kernel.Lane](c *Cell[uint64]) *Cell[T] { return (*Cell[T])(unsafe.Pointer(c)) }

func (l *lane[In, Out, T, O]) Start(c *Cell[uint64]) {
	start(&l.geometry, c)
	typed[T](c).Open = l.identity
}

// finish turns the fold of the window that ends at position end into its result.
func (l *lane[In, Out, T, O]) finish(fold T, end int64) Out {
	if kernel.IsFloat[T]() && l.mean {
		fold /= T(min(end, int64(l.Size)))
	}
	return Out(fold)
}

func (l *lane[In, Out, T, O]) Run(dst []Out, cell *Cell[uint64], values []In) []Out {
	c := typed[T](cell)
	if len(values) == 1 && c.Left > 1 {
		fill[O](c, T(values[0]))
		return dst
	}
	if len(values) < 4 || len(values) < 2*fewValues && len(values) <= l.geometry.head {
		return l.runFew(dst, c, values)
	}
	if l.results == nil {
		in, _ := kernel.View[T](values)
		out, _ := kernel.View[T](dst[:cap(dst)])
		if len(in) > 4*longRun && l.Slide > 1 { // the scans keep up by themselves
			out = l.runLong(out[:len(dst)], c, in)
		} else {
			out = l.run(out[:len(dst)], c, in)
		}
		grown, _ := kernel.View[Out](out[:cap(out)])
		return grown[:len(out)]
	}
	for len(values) > 0 {
		n := min(len(values), stretch)
		in, same := kernel.View[T](values[:n])
		if !same {
			in = l.widened[:n]
			kernel.Convert(in, values[:n])
		}
		values = values[n:]
		results := l.run(l.results, c, in)
		if l.mean {
			l.divide(results, c.Seen())
		}
		dst = extend(dst, len(results))
		if out, same := kernel.View[T](dst[len(dst)-len(results):]); same {
			copy(out, results)
		} else {
			kernel.Convert(dst[len(dst)-len(results):], results)
		}
	}
	return dst
}

// runFew is Run for values that close few panes, or none.
func (l *lane[In, Out, T, O]) runFew(dst []Out, c *Cell[T], values []In) []Out {
	for _, v := range values {
		if fill[O](c, T(v)) {
			if fold, fires := l.closePane(c); fires {
				dst = append(dst, l.finish(fold, c.Seen()))
			}
		}
	}
	return dst
}

// divide turns the sums of the last windows before position seen into means.
func (l *lane[In, Out, T, O]) divide(sums []T, seen int64) {
	means, _ := kernel.View[float64](sums)
	slide := int64(l.Slide)
	for end := (seen/slide - int64(len(means)) + 1) * slide; len(means) > 0 && end < int64(l.Size); end += slide {
		means[0] /= float64(end)
		means = means[1:]
	}
	kernel.Divide(means, float64(l.Size))
}

func (l *lane[In, Out, T, O]) Next(cell *Cell[uint64]) Out {
	c := typed[T](cell)
	fold, seen, slide := c.Open, c.Seen(), int64(l.Slide)
	if c.Ring != 0 {
		suffix, rest := l.before(c, l.inHead(c.End))
		fold = kernel.Combine[O](kernel.Combine[O](*suffix, *rest), fold)
	}
	return l.finish(fold, seen-max(0, seen-seen%slide+slide-int64(l.Size)))
}

func (l *lane[In, Out, T, O]) Free(c *Cell[uint64]) { l.free(typed[T](c)) }

func (l *lane[In, Out, T, O]) Reserve() error { return l.reserve() }

func (l *lane[In, Out, T, O]) Layout() (string, error) {
	return snapshot.Prepare(&l.codec, "accumulator")
}

func (l *lane[In, Out, T, O]) Save(w *snapshot.Writer, c *Cell[uint64]) {
	l.save(w, l.codec, typed[T](c))
}

func (l *lane[In, Out, T, O]) Load(r *snapshot.Reader, c *Cell[uint64]) {
	l.Start(c)
	l.load(r, l.codec, &l.geometry, typed[T](c))
}
