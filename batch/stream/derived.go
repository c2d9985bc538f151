package stream

import (
	"slices"

	"github.com/sash/sash/internal/raw"
)

// A derivedBatch is the output of a stage that changes the number of values. Each
// of its values comes from one value of the input, which is its parent.
type derivedBatch struct {
	batch
	parents []int // for each value, its parent's index in the input; never decreasing
}

// fill sets the batch's values, and gives each the time, the watermark and the ID of
// its parent in the input. The caller has set d.parents.
func (d *derivedBatch) fill(in *batch, values raw.Slice) {
	d.values = values
	if len(in.times) == in.values.Len {
		d.times = pick(d.times, in.times, d.parents)
	} else {
		d.times = append(d.times[:0], in.times...) // one for all, or none
	}
	d.watermarks = pick(d.watermarks, in.watermarks, d.parents)
	d.ids = pick(d.ids, in.ids, d.parents)
	d.watermark = in.watermark
	d.last = in.last
}

// separateIDs gives values that have the same parent different IDs, by mixing in
// each one's place among them.
func (d *derivedBatch) separateIDs() {
	first := 0 // the first value that has the same parent as value i
	for i, id := range d.ids {
		if d.parents[i] != d.parents[first] {
			first = i
		}
		d.ids[i] = id.derive(uint64(i - first))
	}
}

// indexesOf replaces the contents of dst with the indexes of the flags that are set.
// It compiles to no branch on a flag, since the processor can seldom predict a filter.
func indexesOf(dst []int, flags []bool) []int {
	dst = slices.Grow(dst[:0], len(flags))[:len(flags)]
	n := 0
	for i, flag := range flags {
		step := 0
		if flag {
			step = 1
		}
		dst[n] = i
		n += step
	}
	return dst[:n]
}
