package aggregate

import (
	"unsafe"

	"github.com/sash/sash/internal/kernel"
)

// These methods make Variance a fold.Bulk and a fold.Stepper.

func (s *spread[In, T]) Panes(dst []Moments, step int, values []In, width, stride int) {
	for i, at := 0, 0; i < len(dst); i, at = i+step, at+stride {
		if width == 1 {
			dst[i] = alone(T(values[at]))
		} else {
			dst[i] = Moments{}
			s.Add(&dst[i], values[at:at+width])
		}
	}
}

func alone[T kernel.Lane](v T) Moments {
	zero := distance(v, v) // or NaN, if v is not finite
	return Moments{1, *(*Word)(unsafe.Pointer(&v)), zero, zero}
}

func (s *spread[In, T]) Step(out *float64, old, slot *Moments, folds []Moments, value In) {
	window := stepBy(old, slot, folds, alone(T(value)), pooled[T])
	*out = s.Result(&window)
}

func (*spread[In, T]) Slide(dst, old, ring, panes []Moments, running *Moments) {
	*running = slideBy(dst, old, ring, panes, *running, pooled[T])
}

func (*spread[In, T]) Fold(acc *Moments, panes []Moments) {
	total := *acc
	for _, pane := range panes {
		total = pooled[T](total, pane)
	}
	*acc = total
}

func (*spread[In, T]) Suffix(accs []Moments) { suffixBy(accs, pooled[T]) }

func (s *spread[In, T]) Results(dst []float64, accs []Moments, step int) {
	for i := range dst {
		dst[i] = s.Result(&accs[i*step])
	}
}
