package numeric

import (
	"math"
	"slices"

	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/raw"
)

// moments is the accumulator of Variance and its kin. It measures from one of the
// values, so that their common part cancels before anything is rounded. The zero
// moments is empty. It must be laid out as aggregate.Moments is.
type moments[T kernel.Lane] struct {
	count   int64
	origin  T       // the first value
	mean    float64 // less origin
	squares float64 // the sum of squared distances from the mean
}

// distance returns v−origin. Integers are subtracted before they are rounded.
func distance[T kernel.Lane](v, origin T) float64 {
	if kernel.IsFloat[T]() {
		return float64(v - origin)
	}
	if d := int64(v - origin); (d < 0) == (v < origin) { // it has not wrapped
		return float64(d)
	}
	return float64(v) - float64(origin)
}

// add takes in one value, by Welford's step.
func (m *moments[T]) add(v T) {
	if m.count == 0 {
		m.origin = v
	}
	m.count++
	d := distance(v, m.origin) - m.mean
	step := d * (1 / float64(m.count))
	m.mean += step
	m.squares += d * (d - step)
}

// momentsOf takes two passes over at least one value. Each pass keeps two sums, so
// that the additions overlap.
func momentsOf[T kernel.Lane](values []T) moments[T] {
	origin := values[0]
	pairs := values[len(values)%2:] // leaves out only the origin, whose distance is 0
	var a, b float64
	for i := 1; i < len(pairs); i += 2 {
		a += distance(pairs[i-1], origin)
		b += distance(pairs[i], origin)
	}
	mean := (a + b) / float64(len(values))
	a, b = float64(len(values)%2)*mean*mean, 0
	for i := 1; i < len(pairs); i += 2 {
		x, y := distance(pairs[i-1], origin)-mean, distance(pairs[i], origin)-mean
		a += x * x
		b += y * y
	}
	return moments[T]{int64(len(values)), origin, mean, a + b}
}

// pooled returns the moments of two runs together.
func pooled[T kernel.Lane](a, b moments[T]) moments[T] {
	switch {
	case b.count == 0:
		return a
	case a.count == 0:
		return b
	}
	share := float64(b.count) / float64(a.count+b.count)
	d := distance(b.origin, a.origin) + (b.mean - a.mean)
	squares := a.squares + (b.squares + d*d*share*float64(a.count))
	return moments[T]{a.count + b.count, a.origin, a.mean + d*share, squares}
}

// spread returns the variance, of a sample or of a population, or its root.
func (m *moments[T]) spread(isSample, root bool) float64 {
	if math.IsInf(m.mean, 0) { // whichever way an infinity came in
		return math.NaN()
	}
	freedom := m.count
	if isSample {
		freedom--
	}
	if root {
		return math.Sqrt(m.squares / float64(freedom))
	}
	return m.squares / float64(freedom)
}

//go:noinline
func varianceOps[T kernel.Lane](isSample, root bool) *fold.Ops {
	ops := &fold.Ops{Types: fold.TypesOf[T, moments[T], float64](), Flat: true}
	ops.Init = func(acc raw.Pointer) { *(*moments[T])(acc) = moments[T]{} }
	ops.Result = func(out, acc raw.Pointer) { *(*float64)(out) = (*moments[T])(acc).spread(isSample, root) }
	ops.Merge = func(acc, later raw.Pointer) {
		*(*moments[T])(acc) = pooled(*(*moments[T])(acc), *(*moments[T])(later))
	}
	ops.Add = func(acc raw.Pointer, untyped raw.Slice) {
		m, values := (*moments[T])(acc), raw.Values[T](untyped)
		if len(values) < 4 {
			for _, v := range values {
				m.add(v)
			}
			return
		}
		const cached = 2048 // the second pass over so many finds them in the nearest cache
		for run := range slices.Chunk(values, cached) {
			*m = pooled(*m, momentsOf(run))
		}
	}
	ops.Scatter = func(accs []raw.Pointer, values raw.Slice) {
		for i, acc := range accs {
			(*moments[T])(acc).add(*at[T](values, i))
		}
	}
	ops.Bulk = varianceBulk[T](ops.Loops(), isSample, root)
	return ops
}

// varianceBulk returns loops that keep moments in registers.
//
//go:noinline
func varianceBulk[T kernel.Lane](plain *fold.Bulk, isSample, root bool) *fold.Bulk {
	bulk := new(fold.Bulk)
	bulk.Panes = func(dst, values raw.Slice, width, stride int) {
		if width > 1 {
			plain.Panes(dst, values, width, stride)
			return
		}
		for i := range dst.Len {
			v := *at[T](values, i*stride)
			zero := distance(v, v) // or NaN, if v is not finite
			*at[moments[T]](dst, i) = moments[T]{1, v, zero, zero}
		}
	}
	bulk.Slide = func(windows, old, ring, panes raw.Pointer, n int, rest, back raw.Pointer) {
		results, suffixes, slots := many[moments[T]](windows, n), many[moments[T]](old, n), many[moments[T]](ring, n)
		total := *(*moments[T])(rest)
		for i, pane := range many[moments[T]](panes, n) {
			total = pooled(total, pane)
			results[i] = pooled(suffixes[i], total)
			slots[i] = pane
			if back != nil {
				*(*moments[T])(back) = pooled(*(*moments[T])(back), pane)
			}
		}
		*(*moments[T])(rest) = total
	}
	bulk.Suffix = func(accs raw.Slice, later raw.Pointer) {
		var suffix moments[T]
		if later != nil {
			suffix = *(*moments[T])(later)
		}
		for i := accs.Len - 1; i >= 0; i-- {
			suffix = pooled(*at[moments[T]](accs, i), suffix)
			*at[moments[T]](accs, i) = suffix
		}
	}
	bulk.Results = func(out, accs raw.Slice) {
		for i := range out.Len {
			*at[float64](out, i) = at[moments[T]](accs, i).spread(isSample, root)
		}
	}
	return bulk
}
