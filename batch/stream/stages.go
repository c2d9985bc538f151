package stream

import "slices"

// Map turns each value into another.
func Map[T, U any](s Stream[T], f func(T) U) Stream[U] { return Stream[U]{mapValues(s.flow, f)} }

// MapValues is Map for a keyed stream. The keys stay.
func MapValues[K comparable, T, U any](s Keyed[K, T], f func(T) U) Keyed[K, U] {
	return Keyed[K, U]{mapValues(s.flow, f)}
}

func mapValues[K comparable, T, U any](from flow[K, T], f func(T) U) flow[K, U] {
	return then(from, f == nil, func(next stage[K, U]) stage[K, T] {
		var out batch[K, U]
		return func(in *batch[K, T]) error {
			out.keys, out.values, out.stamps = in.keys, apply(out.values, in.values, f), in.stamps
			return next(&out)
		}
	})
}

// apply replaces dst with f of each value. It goes four at a time, since each
// call makes the loop load its state again.
func apply[T, U any](dst []U, values []T, f func(T) U) []U {
	dst = resize(dst, len(values))
	i := 0
	for ; i+4 <= len(values); i += 4 {
		v, d := (*[4]T)(values[i:]), (*[4]U)(dst[i:])
		d[0] = f(v[0])
		d[1] = f(v[1])
		d[2] = f(v[2])
		d[3] = f(v[3])
	}
	for ; i < len(values); i++ {
		dst[i] = f(values[i])
	}
	return dst
}

// resize returns s with length n. It clears what it cuts off, so that a buffer
// keeps alive no more than its last batch.
func resize[T any](s []T, n int) []T {
	if n <= len(s) {
		clear(s[n:])
		return s[:n]
	}
	return slices.Grow(s, n-len(s))[:n]
}

// KeyBy gives each value a key, so that [Window] keeps windows for each key.
func KeyBy[K comparable, T any](s Stream[T], key func(T) K) Keyed[K, T] {
	return Keyed[K, T]{then(s.driven(), key == nil, func(next stage[K, T]) stage[struct{}, T] {
		var out batch[K, T]
		return func(in *batch[struct{}, T]) error {
			out.keys, out.values, out.stamps = apply(out.keys, in.values, key), in.values, in.stamps
			return next(&out)
		}
	})}
}

// Peek calls f with each value as it passes.
func (s Stream[T]) Peek(f func(T)) Stream[T] {
	return Stream[T]{then(s.flow, f == nil, func(next stage[struct{}, T]) stage[struct{}, T] {
		return func(in *batch[struct{}, T]) error {
			for _, v := range in.values {
				f(v)
			}
			return next(in)
		}
	})}
}

// Filter passes on the values for which keep is true.
func (s Stream[T]) Filter(keep func(T) bool) Stream[T] {
	return Stream[T]{then(s.flow, keep == nil, func(next stage[struct{}, T]) stage[struct{}, T] {
		var out derived[T]
		var flags []bool
		return func(in *batch[struct{}, T]) error {
			flags = apply(flags, in.values, keep)
			out.from = indexesOf(out.from, flags)
			out.values = pick(out.values, in.values, out.from)
			return next(out.seal(&in.stamps, len(in.values)))
		}
	})}
}

// indexesOf replaces dst with the indexes of the flags that are set. It does not
// branch on them, since the processor can seldom predict a filter.
func indexesOf(dst []int, flags []bool) []int {
	dst = slices.Grow(dst[:0], len(flags))[:len(flags)]
	n := 0
	for i, flag := range flags {
		step := 0
		if flag {
			step = 1
		}
		dst[n], n = i, n+step
	}
	return dst[:n]
}

// FlatMap turns each value into any number, as a Trident collector does: f
// appends them to dst and returns it.
func FlatMap[T, U any](s Stream[T], f func(dst []U, value T) []U) Stream[U] {
	return Stream[U]{then(s.flow, f == nil, func(next stage[struct{}, U]) stage[struct{}, T] {
		var out derived[U]
		return func(in *batch[struct{}, T]) error {
			out.values, out.from = resize(out.values, 0), out.from[:0]
			for i, v := range in.values {
				out.values = append(out.values, f(out.values[len(out.values):], v)...)
				for len(out.from) < len(out.values) {
					out.from = append(out.from, i)
				}
			}
			b := out.seal(&in.stamps, len(in.values))
			for i, first := 0, 0; i < len(b.ids); i++ {
				if out.from[i] != out.from[first] {
					first = i
				}
				b.ids[i] = b.ids[i].derive(uint64(i - first))
			}
			return next(b)
		}
	})}
}

// derived is a batch whose values each come from one of another batch.
type derived[T any] struct {
	batch[struct{}, T]
	from []int
}

// seal gives each value the stamps of the one, among n, that it came from.
func (d *derived[T]) seal(in *stamps, n int) *batch[struct{}, T] {
	if len(in.times) == n {
		d.times = pick(d.times, in.times, d.from)
	} else {
		d.times = append(d.times[:0], in.times...)
	}
	d.marks, d.ids = pick(d.marks, in.marks, d.from), pick(d.ids, in.ids, d.from)
	d.watermark, d.last = in.watermark, in.last
	return &d.batch
}

func pick[T any](dst, src []T, indexes []int) []T {
	if len(src) == 0 {
		return resize(dst, 0)
	}
	dst = resize(dst, len(indexes))
	for i, at := range indexes {
		dst[i] = src[at]
	}
	return dst
}
