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
	counts []uint64  // whole pages, in the order that they were met
	pages  []page    // by octave
	recent [128]page // by slotOf, so that most values find their page without a search

	// The next Select of a sliding window is most likely close to the last.
	last   Bucket
	below  uint64 // the count of the buckets before last
	isNear bool   // below is up to date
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

// at returns the counts of a page.
func (t *Table) at(p page) *[PageSize]uint64 {
	return (*[PageSize]uint64)(t.counts[(int(p.end)-1)*PageSize:])
}

// Reset empties t and keeps its capacity.
func (t *Table) Reset() {
	for _, p := range t.pages {
		t.recent[slotOf(p.octave)] = page{}
	}
	t.counts = t.counts[:0]
	t.pages = t.pages[:0]
	t.isNear = false
}

// page returns the page of an octave, which it adds if need be.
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

// Adjust adds n to the count of b, which stops at 0. It returns what it added.
func (t *Table) Adjust(b Bucket, n int64) int64 {
	p := t.recent[slotOf(b.octave())]
	if !p.holds(b.octave()) {
		p = t.findOrAdd(b.octave())
	}
	count := &t.counts[p.place(b)]
	n = max(n, -int64(*count))
	*count += uint64(n)
	t.below += uint64(n & int64((b-t.last)>>31)) // only if b is before last; a branch on that would be unpredictable
	return n
}

var sums = kernel.For[kernel.Sum, uint64]()

// Select returns the bucket of the number whose place is rank, from 1, among total.
func (t *Table) Select(rank, total uint64) Bucket {
	if last := t.pages[len(t.pages)-1]; last.octave == NaN.octave() && t.at(last)[NaN%PageSize] > 0 {
		return NaN
	}
	if !t.isNear || !t.walk(rank) {
		t.search(rank, total)
	}
	return t.last
}

// walk moves last to a rank's bucket, if that is a few steps away on the same page.
func (t *Table) walk(rank uint64) bool {
	const steps = 16
	counts := t.at(t.page(t.last.octave()))
	j, below := int(t.last&(PageSize-1)), t.below
	for least := max(0, j-steps); rank <= below && j > least; {
		j--
		below -= counts[j]
	}
	for most := min(PageSize-1, j+steps); rank > below+counts[j] && j < most; j++ {
		below += counts[j]
	}
	t.last = t.last&^(PageSize-1) | Bucket(j)
	t.below = below
	return below < rank && rank <= below+counts[j]
}

// search sets last to the bucket of a place. It skips whole pages, from the nearer end.
func (t *Table) search(place, total uint64) {
	i, step, rank := 0, 1, place
	if rank > total/2 { // the upper quantiles are nearer the top
		i, step, rank = len(t.pages)-1, -1, total-rank+1
	}
	for ; ; i += step {
		counts := t.at(t.pages[i])
		if n := sums.Fold(counts[:]); n < rank {
			rank -= n
			continue
		}
		j := 0
		if step < 0 {
			j = PageSize - 1
		}
		for ; counts[j] < rank; j += step {
			rank -= counts[j]
		}
		if step < 0 { // count from the bottom of the bucket again
			rank = counts[j] - rank + 1
		}
		t.last = Bucket(t.pages[i].octave)<<PageBits + Bucket(j)
		t.below = place - rank
		t.isNear = true
		return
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
