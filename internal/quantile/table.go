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

// page says where the counts of one power of two are. The assembly knows its layout.
type page struct {
	octave int16  // a bucket without its low PageBits
	end    uint16 // its place in counts, in pages, from 1; 0 is no page
}

func (b Bucket) octave() int16 { return int16(b >> PageBits) }

func (p page) holds(octave int16) bool { return p.octave == octave && p.end != 0 }

// place returns the index in counts of a bucket on p.
func (p page) place(b Bucket) int32 { return int32(p.end-1)<<PageBits | int32(b)&(PageSize-1) }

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
	if p := t.recent[slotOf(octave)]; p.holds(octave) {
		return p
	}
	return t.findOrAdd(octave)
}

func (t *Table) findOrAdd(octave int16) page {
	i, found := slices.BinarySearchFunc(t.pages, octave, func(p page, o int16) int { return cmp.Compare(p.octave, o) })
	if !found {
		t.pages = slices.Insert(t.pages, i, page{octave, uint16(len(t.pages) + 1)})
		n := len(t.counts)
		if cap(t.counts)-n < PageSize { // append would double it
			t.counts = append(make([]uint64, 0, n+max(4*PageSize, n/4)), t.counts...)
		}
		t.counts = t.counts[:n+PageSize]
		clear(t.at(t.pages[i])[:])
	}
	t.recent[slotOf(octave)] = t.pages[i]
	return t.pages[i]
}

// Count returns the count of b, which is good until t next changes.
func (t *Table) Count(b Bucket) *uint64 {
	p := t.recent[slotOf(b.octave())]
	if !p.holds(b.octave()) {
		p = t.findOrAdd(b.octave())
	}
	return &t.counts[p.place(b)]
}

var sums = kernel.For[kernel.Sum, uint64]()

// Select returns the bucket of the number whose place is rank, from 1, among total.
func (t *Table) Select(rank, total uint64) Bucket {
	if last := t.pages[len(t.pages)-1]; last.octave == NaN.octave() && t.at(last)[NaN%PageSize] > 0 {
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
