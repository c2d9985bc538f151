package quantile

import (
	"slices"

	"github.com/sash/sash/internal/kernel"
)

//go:generate go run -C ../kernel/gen ./quantile -out ../../quantile/vector_amd64.s -stubs ../../quantile/stubs_amd64.go -pkg quantile

// Values are added in runs: finding every place first keeps the stores to the
// counts from holding up the loads.
const (
	runLen = 256
	lanes  = 16
)

// Add counts each of values.
func Add[T kernel.Number](t *Table, values []T) {
	if floats, ok := kernel.View[float64](values); ok {
		t.addFloats(floats)
		return
	}
	var floats [runLen]float64
	for run := range slices.Chunk(values, runLen) {
		kernel.Convert(floats[:], run)
		t.addFloats(floats[:len(run)])
	}
}

// addFloats finds the place of each value of a run in counts, and then counts them.
func (t *Table) addFloats(values []float64) {
	var places [runLen]int32
	t.isNear = false
	for len(values) > 0 { // slices.Chunk would move the callers' arrays to the heap
		run := values[:min(len(values), runLen)]
		values = values[len(run):]
		for i := 0; i < len(run); {
			i += t.placeVectors(places[i:], run[i:])
			end := len(run)
			if hasAVX512 { // the kernel has stopped at a vector that it cannot place, and takes over after it
				end = min(end, i+lanes)
			}
			for ; i < end; i++ {
				b := Of(run[i])
				p := t.recent[slotOf(b.octave())]
				if !p.holds(b.octave()) {
					p = t.findOrAdd(b.octave())
				}
				places[i] = p.place(b)
			}
		}
		increment(t.counts, places[:len(run)])
	}
}

// increment adds one to the count at each place. It loads eight places ahead of their stores.
func increment(counts []uint64, places []int32) {
	for ; len(places) >= 8; places = places[8:] {
		a, b, c, d, e, f, g, h := places[0], places[1], places[2], places[3], places[4], places[5], places[6], places[7]
		counts[a]++
		counts[b]++
		counts[c]++
		counts[d]++
		counts[e]++
		counts[f]++
		counts[g]++
		counts[h]++
	}
	for _, place := range places {
		counts[place]++
	}
}

// AddBuckets counts each of buckets.
func (t *Table) AddBuckets(buckets []Bucket) {
	for _, b := range buckets {
		t.Adjust(b, 1)
	}
}

// Merge adds the counts of other.
func (t *Table) Merge(other *Table) {
	t.isNear = false
	if len(t.pages) == 0 {
		t.counts = append(t.counts, other.counts...)
		t.pages = append(t.pages, other.pages...)
		t.recent = other.recent
		return
	}
	for _, p := range other.pages {
		addPage(t.at(t.page(p.octave)), other.at(p))
	}
}

// Retract subtracts the counts of other, and returns how much it subtracted. A count
// stops at 0.
func (t *Table) Retract(other *Table) (retracted uint64) {
	t.isNear = false
	for _, p := range other.pages {
		counts := t.at(t.page(p.octave))
		for i, n := range other.at(p) {
			n = min(n, counts[i])
			counts[i] -= n
			retracted += n
		}
	}
	return retracted
}

// addPagePortable adds one page of counts to another, four at a time.
func addPagePortable(to, from *[PageSize]uint64) {
	for i := 0; i <= PageSize-4; i += 4 {
		to[i] += from[i]
		to[i+1] += from[i+1]
		to[i+2] += from[i+2]
		to[i+3] += from[i+3]
	}
}
