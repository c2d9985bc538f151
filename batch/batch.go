package batch

import (
	"github.com/sash/sash/internal/grid"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/window"
)

// maxBatchLen is the most events that a batch holds.
const maxBatchLen = 1024

// batch is events on their way to one shard's engine, stored in columns. Most
// batches belong to a shard's pool; see [mailbox] for who may touch one when.
type batch struct {
	// keys and values have the batch's whole capacity. The first len are in use.
	keys, values raw.Slice
	len          int
	// times has a timestamp for each event. It is unused in processing time, and
	// empty if the windows need no time.
	times []window.Time
	// watermarks[i] is the watermark that event i meets, and in processing time also
	// its timestamp. They never fall. It is empty if firstWatermark serves for all.
	watermarks     []window.Time
	firstWatermark window.Time

	columns columnOps
}

// init gives an empty batch room for capacity events, and for their times and
// watermarks if it will have any.
func (b *batch) init(columns columnOps, capacity int, hasTimes, hasWatermarks bool) {
	b.columns = columns
	b.keys, b.values = columns.allocate(capacity)
	if hasTimes {
		b.times = make([]window.Time, 0, capacity)
	}
	if hasWatermarks {
		b.watermarks = make([]window.Time, 0, capacity)
	}
}

// room returns how many more events the batch can hold.
func (b *batch) room() int { return b.keys.Len - b.len }

// reset empties the batch, and lets go of whatever its events point to.
func (b *batch) reset() {
	b.columns.forget(b.keys, b.values, b.len)
	b.len = 0
	b.times = b.times[:0]
	b.watermarks = b.watermarks[:0]
}

// pack appends the events of seg that are at the indexes. The batch has room for them.
func (b *batch) pack(windows *grid.Grid, seg *segment, indexes []uint32) {
	held := b.len
	if held == 0 {
		b.firstWatermark = seg.firstWatermark
	}
	b.columns.appendIndexed(b, seg.keys, seg.values, indexes)
	b.times = appendTimes(b.times, seg.times, indexes)
	if b.oneWatermarkServes(windows, seg) {
		return
	}

	// From here on each event has a watermark of its own, the earlier ones too.
	b.watermarks = padTimes(b.watermarks, held, b.firstWatermark)
	b.watermarks = appendTimes(b.watermarks, seg.watermarks, indexes)
	b.watermarks = padTimes(b.watermarks, b.len, seg.firstWatermark)
	if held > 0 { // the sender of the earlier events may have seen a later watermark
		raiseTimes(b.watermarks[held:], b.watermarks[held-1])
	}
}

// oneWatermarkServes reports whether the batch's first watermark will do both for
// the events that it had and for those of seg.
func (b *batch) oneWatermarkServes(windows *grid.Grid, seg *segment) bool {
	if len(b.watermarks) > 0 || len(seg.watermarks) > 0 {
		return false
	}
	if seg.punctual || seg.firstWatermark <= b.firstWatermark {
		return true
	}
	return seg.firstWatermark < paneEnd(windows, b.firstWatermark)
}

// appendTimes appends the elements of src at the indexes, unless src is empty.
// There is room for them in dst.
func appendTimes(dst, src []window.Time, indexes []uint32) []window.Time {
	if len(src) == 0 {
		return dst
	}
	grown := dst[:len(dst)+len(indexes)]
	gather(grown[len(dst):], src, indexes)
	return grown
}

// padTimes appends t until there are n times. There is room for them.
func padTimes(times []window.Time, n int, t window.Time) []window.Time {
	added := times[len(times):n]
	for i := range added {
		added[i] = t
	}
	return times[:n]
}

// raiseTimes raises times, which never fall, to at least t.
func raiseTimes(times []window.Time, t window.Time) {
	for i := 0; i < len(times) && times[i] < t; i++ {
		times[i] = t
	}
}
