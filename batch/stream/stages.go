package stream

import "github.com/sash/sash/internal/raw"

// Map turns each value into another.
func Map[T, U any](s Stream[T], f func(T) U) Stream[U] {
	return Stream[U]{plan: mapValues(s.plan, f)}
}

// MapValues is Map for a keyed stream. The keys stay.
func MapValues[K comparable, T, U any](s Keyed[K, T], f func(T) U) Keyed[K, U] {
	return Keyed[K, U]{plan: mapValues(s.plan, f)}
}

// mapValues adds a stage that applies f to the input's values, which must be of type T.
func mapValues[T, U any](input plan, f func(T) U) plan {
	if f == nil {
		return plan{}
	}
	return input.then(func(next stage) stage {
		var out batch
		var mapped []U
		return func(in *batch) error {
			mapped = apply(mapped, raw.Values[T](in.values), f)
			out = *in
			out.values = raw.SliceOf(mapped)
			return next(&out)
		}
	})
}

// KeyBy gives each value a key, so that [Window] keeps windows for each key.
func KeyBy[K comparable, T any](s Stream[T], key func(T) K) Keyed[K, T] {
	if key == nil {
		return Keyed[K, T]{}
	}
	return Keyed[K, T]{plan: s.onDriver().then(func(next stage) stage {
		var out batch
		var keys []K
		return func(in *batch) error {
			keys = apply(keys, raw.Values[T](in.values), key)
			out = *in
			out.keys = raw.SliceOf(keys)
			return next(&out)
		}
	})}
}

// Peek calls f with each value as it passes.
func (s Stream[T]) Peek(f func(T)) Stream[T] {
	if f == nil {
		return Stream[T]{}
	}
	return Stream[T]{plan: s.plan.then(func(next stage) stage {
		return func(in *batch) error {
			for _, v := range raw.Values[T](in.values) {
				f(v)
			}
			return next(in)
		}
	})}
}

// Filter passes on the values for which keep is true.
func (s Stream[T]) Filter(keep func(T) bool) Stream[T] {
	if keep == nil {
		return Stream[T]{}
	}
	return Stream[T]{plan: s.plan.then(func(next stage) stage {
		var out derivedBatch
		var flags []bool
		var kept []T
		return func(in *batch) error {
			values := raw.Values[T](in.values)
			flags = apply(flags, values, keep)
			out.parents = indexesOf(out.parents, flags)
			kept = pick(kept, values, out.parents)
			out.fill(in, raw.SliceOf(kept))
			return next(&out.batch)
		}
	})}
}

// FlatMap turns each value into any number, as a Trident collector does: f
// appends them to dst and returns it.
func FlatMap[T, U any](s Stream[T], f func(dst []U, value T) []U) Stream[U] {
	if f == nil {
		return Stream[U]{}
	}
	return Stream[U]{plan: s.plan.then(func(next stage) stage {
		var out derivedBatch
		var mapped []U
		return func(in *batch) error {
			mapped = resize(mapped, 0)
			out.parents = out.parents[:0]
			for i, v := range raw.Values[T](in.values) {
				// f gets only the spare capacity, so it cannot change earlier values.
				mapped = append(mapped, f(mapped[len(mapped):], v)...)
				for len(out.parents) < len(mapped) {
					out.parents = append(out.parents, i)
				}
			}
			out.fill(in, raw.SliceOf(mapped))
			if len(out.ids) > 0 {
				out.separateIDs()
			}
			return next(&out.batch)
		}
	})}
}
