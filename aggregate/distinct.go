package aggregate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sash/sash/internal/keyhash"
	"github.com/sash/sash/internal/raw"
)

// Distinct is the exact number of different values. It keeps each of them:
// [ApproxDistinct] bounds the memory instead. Values are compared as a map's
// keys are, except that all NaNs are one value.
func Distinct[T comparable]() Mergeable[T, Multiset[T], int64] {
	read := func(m *Multiset[T]) int64 { return int64(len(m.Entries)) }
	return &counter[T, int64]{"distinct", keyhash.New[T](), read}
}

// Top is the n most frequent values with their exact counts, in a new slice: the
// most frequent first, and equally frequent ones in ascending order. It keeps
// every different value, as [Distinct] does.
func Top[T cmp.Ordered](n int) Mergeable[T, Multiset[T], []Frequency[T]] {
	if n < 1 {
		return refuse[T, Multiset[T], []Frequency[T]]("aggregate.Top: n is %d, want at least 1", n)
	}
	read := func(m *Multiset[T]) []Frequency[T] { return mostFrequent(m, min(n, len(m.Entries))) }
	return &counter[T, []Frequency[T]]{named(fmt.Sprintf("top(%d)", n)), keyhash.New[T](), read}
}

// counter is an aggregator over a Multiset, from which read takes the result.
type counter[T comparable, Out any] struct {
	named
	hasher keyhash.Hasher[T]
	read   func(*Multiset[T]) Out
}

// Member tells snapshots which type must come back equal.
func (*counter[T, Out]) Member() *raw.Type { return raw.TypeFor[T]() }

// Decoded is called on a set that a snapshot has filled. It joins the entries that have come
// back equal, since the index needs each value to have only one.
func (c *counter[T, Out]) Decoded(acc raw.Pointer) {
	m := (*Multiset[T])(acc)
	stored := m.Entries
	m.Entries = stored[:0]
	for _, e := range stored {
		m.add(&c.hasher, e.Value, e.Count)
	}
	clear(stored[len(m.Entries):])
}

func (*counter[T, Out]) Init(acc *Multiset[T])         { acc.reset() }
func (c *counter[T, Out]) Result(acc *Multiset[T]) Out { return c.read(acc) }

func (c *counter[T, Out]) Add(acc *Multiset[T], values []T) {
	for _, v := range values {
		acc.add(&c.hasher, v, 1)
	}
}

func (c *counter[T, Out]) Merge(acc, later *Multiset[T]) {
	if len(acc.Entries) == 0 {
		acc.reset()
		acc.Entries = append(acc.Entries, later.Entries...)
		return
	}
	for _, e := range later.Entries {
		acc.add(&c.hasher, e.Value, e.Count)
	}
}

func (c *counter[T, Out]) Retract(acc, part *Multiset[T]) {
	for _, e := range part.Entries {
		acc.remove(&c.hasher, e.Value, e.Count)
	}
}

// mostFrequent returns the first n entries by frequency.
func mostFrequent[T cmp.Ordered](m *Multiset[T], n int) []Frequency[T] {
	// A set that is read again is that of a sliding window, and will be read many times.
	// It is worth keeping in order, if a result is a small part of it.
	const smallPart = 16
	if m.index == nil || len(m.Entries)/smallPart <= n {
		return selectMostFrequent(m.Entries, n)
	}
	if !m.index.wasRead {
		m.index.wasRead = true
		return selectMostFrequent(m.Entries, n)
	}
	if m.index.ranking == nil {
		m.index.ranking = newRanking(len(m.Entries), func(i, j uint32) bool {
			return byFrequency(m.Entries[i], m.Entries[j]) < 0
		})
	}
	best := make([]Frequency[T], n)
	for i, entry := range m.index.ranking.first(n) {
		best[i] = m.Entries[entry]
	}
	return best
}

// selectMostFrequent gathers candidates, and whenever they are twice as many as it
// needs, keeps the better half. The worst of those turns most later entries away.
func selectMostFrequent[T cmp.Ordered](entries []Frequency[T], n int) []Frequency[T] {
	best := make([]Frequency[T], 0, min(2*n, len(entries)))
	isCut := false
	for _, e := range entries {
		if isCut && (e.Count < best[n-1].Count || byFrequency(e, best[n-1]) > 0) {
			continue
		}
		best = append(best, e)
		if len(best) == 2*n {
			slices.SortFunc(best, byFrequency)
			best = best[:n]
			isCut = true
		}
	}
	slices.SortFunc(best, byFrequency)
	return slices.Delete(best, n, len(best))
}

func byFrequency[T cmp.Ordered](a, b Frequency[T]) int {
	if a.Count != b.Count {
		return cmp.Compare(b.Count, a.Count)
	}
	return cmp.Compare(a.Value, b.Value)
}
