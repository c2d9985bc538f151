package aggregate

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/sash/sash/internal/quantile"
)

// Sketch is the accumulator of [Quantile], [Quantiles] and [Percentiles]. It
// takes 4 bytes a value for up to 64 values, and from then on 512 bytes for
// each power of two that holds one. The zero Sketch is empty.
type Sketch struct {
	count uint64
	few   []quantile.Bucket // every value's, or else none and table has them
	table *quantile.Table
}

const fewBuckets = 64

func (s *Sketch) isDense() bool { return s.count > uint64(len(s.few)) }

// listHasRoom reports whether n more values go in few.
func (s *Sketch) listHasRoom(n int) bool { return s.count+uint64(n) <= fewBuckets && !s.isDense() }

func (s *Sketch) reset() {
	s.count = 0
	s.few = s.few[:0]
	if s.table != nil {
		s.table.Reset()
	}
}

// dense moves the values to the table, and returns it.
func (s *Sketch) dense() *quantile.Table {
	if s.table == nil {
		s.table = new(quantile.Table)
	}
	if len(s.few) > 0 {
		s.table.AddBuckets(s.few)
		s.few = s.few[:0]
	}
	return s.table
}

func (s *Sketch) addOne(b quantile.Bucket) {
	if s.listHasRoom(1) {
		s.few = append(s.few, b)
	} else {
		s.dense().Adjust(b, 1)
	}
	s.count++
}

// sort puts the list in order, by inserting each value that is out of it. The processor
// could not predict where one belongs, so the loop has no branch on that.
func (s *Sketch) sort() {
	few := s.few
	for n := 1; n < len(few); n++ {
		carried := few[n]
		if carried >= few[n-1] {
			continue
		}
		for i, b := range few[:n] {
			few[i], carried = min(b, carried), max(b, carried)
		}
		few[n] = carried
	}
}

// retract takes out the values of part. No count goes below zero, whatever part holds.
func (s *Sketch) retract(part *Sketch) {
	if part.isDense() {
		s.count -= s.dense().Retract(part.table)
		return
	}
	for _, b := range part.few {
		s.removeOne(b)
	}
}

func (s *Sketch) removeOne(b quantile.Bucket) {
	const shortList = 16 // a longer one is slower to keep in order than a table
	if s.isDense() || s.count > shortList {
		s.count += uint64(s.dense().Adjust(b, -1))
		return
	}
	if s.count == 0 {
		return
	}
	// Each value from b on gives way to the next, again without a branch.
	s.sort()
	few := s.few
	for i := 1; i < len(few); i++ {
		stays := (few[i-1] - b) >> 31 // all ones if it is below b, and else 0
		few[i-1] = few[i-1]&stays | few[i]&^stays
	}
	s.few = few[:len(few)-1]
	s.count--
}

func (s *Sketch) merge(later *Sketch) {
	switch {
	case later.count == 0:
	case later.isDense():
		s.dense().Merge(later.table)
	case s.listHasRoom(len(later.few)):
		s.few = append(s.few, later.few...)
	default:
		s.dense().AddBuckets(later.few)
	}
	s.count += later.count
}

// Quantile returns what the aggregator [Quantile] would for q, so that an
// aggregator of your own can read many from one Sketch. It returns NaN if s is
// empty or q is not from 0 to 1.
func (s *Sketch) Quantile(q float64) float64 {
	if s.count == 0 || !quantile.Valid(q) {
		return math.NaN()
	}
	rank := quantile.Rank(q, s.count)
	if s.isDense() {
		return s.table.Select(rank, s.count).Value()
	}
	s.sort()
	if s.few[len(s.few)-1] == quantile.NaN {
		return math.NaN()
	}
	return s.few[rank-1].Value()
}

const sketchVersion = 1

// MarshalBinary returns the byte 1 and then, for each bucket that holds values,
// in ascending order, the bucket's distance from the one before (or from 0) as
// a varint, and its count as a uvarint. A bucket is the top 18 bits of a
// float64's magnitude, rounded half up, and negated for a negative value.
func (s *Sketch) MarshalBinary() ([]byte, error) {
	data := []byte{sketchVersion}
	var previous quantile.Bucket
	write := func(b quantile.Bucket, n uint64) {
		data = binary.AppendVarint(data, int64(b-previous))
		data = binary.AppendUvarint(data, n)
		previous = b
	}
	if s.isDense() {
		for b, n := range s.table.All() {
			write(b, n)
		}
	}
	for few := slices.Sorted(slices.Values(s.few)); len(few) > 0; {
		n, _ := slices.BinarySearch(few, few[0]+1)
		write(few[0], uint64(n))
		few = few[n:]
	}
	return data, nil
}

var errSketch = errors.New("aggregate: the data is not a quantile sketch")

// UnmarshalBinary sets s to what MarshalBinary wrote. On an error s is empty.
func (s *Sketch) UnmarshalBinary(data []byte) error {
	s.reset()
	if len(data) == 0 || data[0] != sketchVersion {
		return errSketch
	}
	var bucket int64
	for data = data[1:]; len(data) > 0; {
		step, stepLen := binary.Varint(data)
		n, countLen := binary.Uvarint(data[max(stepLen, 0):])
		bucket += step
		isWhole := stepLen > 0 && countLen > 0
		countFits := n > 0 && n <= math.MaxInt64-s.count
		ascends := step > 0 || s.count == 0
		if !isWhole || !countFits || !ascends || bucket < int64(-quantile.Inf) || bucket > int64(quantile.NaN) {
			s.reset()
			return errSketch
		}
		s.addMany(quantile.Bucket(bucket), n)
		data = data[stepLen+countLen:]
	}
	return nil
}

func (s *Sketch) addMany(b quantile.Bucket, n uint64) {
	if s.count+n > fewBuckets {
		s.dense().Adjust(b, int64(n))
		s.count += n
		return
	}
	for range n {
		s.addOne(b)
	}
}
