package engine

import (
	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/raw"
)

// events is a batch of events in columns, as [Engine.AddBatch] takes them.
type events struct {
	keys, values      raw.Slice
	times, watermarks []int64
}

func (b *events) len() int { return b.values.Len }

func (b *events) time(i int) int64 { return b.times[min(i, len(b.times)-1)] }

func (b *events) watermark(i int) int64 {
	if len(b.watermarks) == 0 {
		return minTime
	}
	return b.watermarks[i]
}

// cut sets b to the events of all from i up to j.
func (b *events) cut(all *events, i, j int) {
	*b = events{keys: all.keys.Cut(i, j), values: all.values.Cut(i, j), times: all.times}
	if len(all.times) > 1 {
		b.times = all.times[i:j]
	}
	if len(all.watermarks) > 0 {
		b.watermarks = all.watermarks[i:j]
	}
}

// sameSpan returns the index of the first event after i whose time is outside
// [start, end), or the number of events. Event i is inside.
func (b *events) sameSpan(i int, start, end int64) int {
	const worthAKernel = 32
	n := len(b.times)
	if n == 1 {
		return b.len()
	}
	// If the first and the last are inside, most likely all are.
	if last := b.times[n-1]; i == 0 && n >= worthAKernel && start <= last && last < end {
		if earliest, latest := kernel.Bounds(b.times); start <= earliest && latest < end {
			return n
		}
	}
	return i + 1 + firstOutside(b.times[i+1:], start, end)
}

// firstOutside returns the index of the first time outside [start, end), or len(times).
func firstOutside(times []int64, start, end int64) (i int) {
	width := uint64(end - start)
	outside := func(t int64) bool { return uint64(t-start) >= width } // one comparison for both bounds
	for ; i+4 <= len(times); i += 4 {
		if t := times[i : i+4]; outside(t[0]) || outside(t[1]) || outside(t[2]) || outside(t[3]) {
			break
		}
	}
	for i < len(times) && !outside(times[i]) {
		i++
	}
	return i
}
