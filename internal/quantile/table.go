package quantile

import (
	"cmp"
	"iter"
	"slices"

	"github.com/sash/sash/internal/kernel"
)

// Table is a count for each bucket. It holds a page of counts for each power of
// two that it has met, so an outlier costs one page, however far out it is.
// The zero Table is empty.
type Table struct {
	counts []uint64 // whole pages, in the order that they were met
	pages  []page   // by octave
	recent [128]page
}

// page says where the counts of one power of two are.
type page struct {
	octave int16  // a bucket without its low PageBits
	end    uint16 // its place in counts, in pages, from 1; 0 is no page
}

// slotOf gives zero, and each octave of either sign from 2⁻²⁹ to 2³¹, a slot of its own.
func slotOf(octave int16) int { return int(octave+octave>>5) & 127 }

func (t *Table) at(p page) *[PageSize]uint64 {
	return (*[PageSize]uint64)(t.counts[(int(p.end)-1)*PageSize:])
}

// Reset empties t and keeps its capacity.
func (t *Table) Reset() {
	for _, p := range t.pages {
		t.recent[slotOf(p.octave)] = page{}
	}
	t.counts, t.pages = t.counts[:0], t.pages[:0]
}

func (t *Table) page(octave int16) page {
	if p := t.recent[slotOf(octave)]; p.octave == octave && p.end != 0 {
		return p
	}
	return t.findOrAdd(octave)
}

func (t *Table) findOrAdd(octave int16) page {
	i, found := slices.BinarySearchFunc(t.pages, octave, func(p page, o int16) int { return cmp.Compare(p.octave, o) })
	if !found {
		t.pages = slices.Insert(t.pages, i, page{octave, uint16(len(t.pages) + 1)})
		t.counts = slices.Grow(t.counts, PageSize)[:len(t.counts)+PageSize]
		clear(t.at(t.pages[i])[:])
	}
	t.recent[slotOf(octave)] = t.pages[i]
	return t.pages[i]
}

// Count returns the count of b, which is good until t next changes.
func (t *Table) Count(b Bucket) *uint64 {
	return &t.at(t.page(int16(b >> PageBits)))[b&(PageSize-1)]
}

// Add counts each of buckets once, and overwrites them.
func (t *Table) Add(buckets []Bucket) {
	// Finding every place first keeps the stores from holding up the loads.
	for i, b := range buckets {
		buckets[i] = Bucket(t.page(int16(b>>PageBits)).end-1)<<PageBits | b&(PageSize-1)
	}
	counts := t.counts
	for ; len(buckets) >= 4; buckets = buckets[4:] {
		a, b, c, d := buckets[0], buckets[1], buckets[2], buckets[3]
		counts[a]++
		counts[b]++
		counts[c]++
		counts[d]++
	}
	for _, place := range buckets {
		counts[place]++
	}
}

// Merge adds the counts of other.
func (t *Table) Merge(other *Table) {
	if len(t.pages) == 0 {
		t.counts, t.pages, t.recent = append(t.counts, other.counts...), append(t.pages, other.pages...), other.recent
		return
	}
	for _, p := range other.pages {
		to, from := t.at(t.page(p.octave)), other.at(p)
		for i, n := range from {
			to[i] += n
		}
	}
}

var sums = kernel.For[kernel.Sum, uint64]()

// Select returns the bucket of the number whose place is rank, from 1, among total.
func (t *Table) Select(rank, total uint64) Bucket {
	if last := t.pages[len(t.pages)-1]; last.octave == int16(NaN>>PageBits) && t.at(last)[NaN%PageSize] > 0 {
		return NaN
	}
	i, step := 0, 1
	if rank > total/2 { // the upper quantiles are nearer the top
		i, step, rank = len(t.pages)-1, -1, total-rank+1
	}
	for ; ; i += step {
		counts := t.at(t.pages[i])
		if n := sums.Fold(counts[:]); n < rank {
			rank -= n
			continue
		}
		j := max(0, -step*(PageSize-1))
		for ; counts[j] < rank; j += step {
			rank -= counts[j]
		}
		return Bucket(t.pages[i].octave)<<PageBits + Bucket(j)
	}
}

// All yields the buckets whose count is not zero, in ascending order.
func (t *Table) All() iter.Seq2[Bucket, uint64] {
	return func(yield func(Bucket, uint64) bool) {
		for _, p := range t.pages {
			for i, n := range t.at(p) {
				if n > 0 && !yield(Bucket(p.octave)<<PageBits+Bucket(i), n) {
					return
				}
			}
		}
	}
}
