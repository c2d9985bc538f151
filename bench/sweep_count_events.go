package main

import "math"

// eventRing is a hand-written count window's last events.
type eventRing struct {
	events          []int64
	at, held        int
	slide, untilDue int
}

func newEventRing(size, slide int) eventRing {
	return eventRing{events: make([]int64, size), slide: slide, untilDue: slide}
}

// push returns the event that v pushes out, if any, and whether a window ends with v.
func (r *eventRing) push(v int64) (old int64, full, fires bool) {
	old, full = r.events[r.at], r.held == len(r.events)
	r.events[r.at], r.held = v, min(r.held+1, len(r.events))
	if r.at++; r.at == len(r.events) {
		r.at = 0
	}
	if r.untilDue--; r.untilDue == 0 {
		r.untilDue, fires = r.slide, true
	}
	return old, full, fires
}

type firsts struct{ eventRing }

func newFirsts(size, slide int) counter[int64, int64] { return &firsts{newEventRing(size, slide)} }

func (f *firsts) AddBatch(dst, values []int64) []int64 {
	for _, v := range values {
		if _, _, fires := f.push(v); fires && f.held < len(f.events) {
			dst = append(dst, f.events[0])
		} else if fires {
			dst = append(dst, f.events[f.at])
		}
	}
	return dst
}

// valueCounts counts distinct values in a map.
type valueCounts struct {
	eventRing
	counts map[int64]int32
}

func newValueCounts(size, slide int) counter[int64, int64] {
	return &valueCounts{newEventRing(size, slide), map[int64]int32{}}
}

func (c *valueCounts) AddBatch(dst, values []int64) []int64 {
	for _, v := range values {
		if c.slide == len(c.events) { // tumbling
			if c.counts[v] = 1; c.untilDue == 1 {
				dst, c.untilDue = append(dst, int64(len(c.counts))), c.slide+1
				clear(c.counts)
			}
			c.untilDue--
			continue
		}
		old, full, fires := c.push(v)
		if c.counts[v]++; full {
			if n := c.counts[old]; n == 1 {
				delete(c.counts, old)
			} else {
				c.counts[old] = n - 1
			}
		}
		if fires {
			dst = append(dst, int64(len(c.counts)))
		}
	}
	return dst
}

// bucketCounts is the 99th percentile of positive values, from a histogram of 64
// buckets to a power of two. It searches down from the highest that is in use.
type bucketCounts struct {
	eventRing
	counts [64 << 6]int32
	top    int64
}

const (
	bucketShift = 46
	firstBucket = 1023 << 6
)

func newBucketCounts(size, slide int) counter[int64, float64] {
	return &bucketCounts{eventRing: newEventRing(size, slide)}
}

func (c *bucketCounts) AddBatch(dst []float64, values []int64) []float64 {
	for _, v := range values {
		bucket := int64(math.Float64bits(float64(v))+1<<(bucketShift-1))>>bucketShift - firstBucket
		old, full, fires := c.push(bucket)
		if c.counts[bucket]++; full {
			c.counts[old]--
		}
		if c.top = max(c.top, bucket); !fires {
			continue
		}
		for c.counts[c.top] == 0 {
			c.top--
		}
		at := c.top
		for above := int32(c.held / 100); above >= c.counts[at]; at-- {
			above -= c.counts[at]
		}
		dst = append(dst, math.Float64frombits(uint64(at+firstBucket)<<bucketShift))
	}
	return dst
}
