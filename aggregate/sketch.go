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
	if s.count, s.few = 0, s.few[:0]; s.table != nil {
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

// sort inserts each value that is out of order. Where it belongs is a toss-up, so no
// branch asks.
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

func (s *Sketch) remove(b quantile.Bucket) {
	const shortList = 16 // a longer one is slower to keep in order than a table
	if s.isDense() || s.count > shortList {
		s.count += uint64(s.dense().Adjust(b, -1))
		return
	}
	s.sort()
	few := s.few
	for i := 1; i < len(few); i++ {
		before := (few[i-1] - b) >> 31
		few[i-1] = few[i-1]&before | few[i]&^before
	}
	if n := len(few) - 1; n >= 0 {
		s.few, s.count = few[:n], uint64(n)
	}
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
	data, previous := []byte{sketchVersion}, quantile.Bucket(0)
	write := func(b quantile.Bucket, n uint64) bool {
		data, previous = binary.AppendUvarint(binary.AppendVarint(data, int64(b-previous)), n), b
		return true
	}
	if s.isDense() {
		s.table.All()(write)
	}
	for few, n := slices.Sorted(slices.Values(s.few)), 0; len(few) > 0; few = few[n:] {
		n, _ = slices.BinarySearch(few, few[0]+1)
		write(few[0], uint64(n))
	}
	return data, nil
}

var errSketch = errors.New("aggregate: the data is not a quantile sketch")

// UnmarshalBinary sets s to what MarshalBinary wrote. On an error s is empty.
func (s *Sketch) UnmarshalBinary(data []byte) error {
	if s.reset(); len(data) == 0 || data[0] != sketchVersion {
		return errSketch
	}
	var b int64
	for data = data[1:]; len(data) > 0; {
		step, i := binary.Varint(data)
		n, j := binary.Uvarint(data[max(i, 0):])
		if b += step; i <= 0 || j <= 0 || n == 0 || n > math.MaxInt64-s.count ||
			step <= 0 && s.count > 0 || b < int64(-quantile.Inf) || b > int64(quantile.NaN) {
			s.reset()
			return errSketch
		}
		if data = data[i+j:]; s.count+n > fewBuckets {
			s.dense().Adjust(quantile.Bucket(b), int64(n))
			s.count += n
			continue
		}
		for range n {
			s.addOne(quantile.Bucket(b))
		}
	}
	return nil
}
