package load

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/sash/sash/cmd/loadgen/internal/console"
)

const (
	mostSamples = 100
	// warmUp is the part of a run, one in so many, whose allocations are not counted.
	warmUp = 5
)

// sample is the counts at one time of a run.
type sample struct {
	at               time.Duration
	offered, results int64
}

// monitor watches a run from outside, and allocates nothing while it lasts.
type monitor struct {
	Config
	offered, results *atomic.Int64

	timeline     []sample
	heap         [1]metrics.Sample
	peakHeap     uint64
	before, warm runtime.MemStats
	end          runtime.MemStats // of sending
	warmOffered  int64
}

// newMonitor takes the heap as it is, with the generator's tape, as its zero.
func newMonitor(c Config, offered, results *atomic.Int64) *monitor {
	m := &monitor{Config: c, offered: offered, results: results, timeline: make([]sample, 1, mostSamples+2)}
	m.heap[0].Name = "/memory/classes/heap/objects:bytes"
	metrics.Read(m.heap[:]) // the first call allocates
	runtime.GC()
	runtime.ReadMemStats(&m.before)
	m.warm = m.before
	return m
}

// watch samples until the duration is up, or returns false at the end of ctx.
func (m *monitor) watch(ctx context.Context, start time.Time) bool {
	defer console.Progress(m.Progress, func() string {
		elapsed := time.Since(start)
		return fmt.Sprintf("%v of %v, %s events a second", elapsed.Round(time.Second), m.Duration, console.Short(float64(m.offered.Load())/elapsed.Seconds()))
	})()
	samples := min(max(int64(m.Duration/(50*time.Millisecond)), warmUp), mostSamples)
	timer := time.NewTimer(0)
	defer timer.Stop()
	defer runtime.ReadMemStats(&m.end)
	for i := int64(1); i <= samples; i++ {
		timer.Reset(time.Duration(mulDiv(int64(m.Duration), i, samples)) - time.Since(start))
		select {
		case <-timer.C:
		case <-ctx.Done():
			return false
		}
		m.timeline = append(m.timeline, sample{time.Since(start), m.offered.Load(), m.results.Load()})
		metrics.Read(m.heap[:])
		m.peakHeap = max(m.peakHeap, m.heap[0].Value.Uint64())
		if i == samples/warmUp {
			runtime.ReadMemStats(&m.warm)
			m.warmOffered = m.offered.Load()
		}
	}
	return true
}

// finish enters the use of memory, and the timeline, in o.
func (m *monitor) finish(o *Outcome) {
	var after runtime.MemStats
	runtime.ReadMemStats(&after)
	o.timeline = m.timeline
	o.PeakHeap = max(m.peakHeap, after.HeapAlloc, m.before.HeapAlloc) - m.before.HeapAlloc
	o.Allocs = m.end.Mallocs - m.warm.Mallocs
	// The runtime and this monitor make a few, which are not the events'.
	o.AllocsPerEvent = math.Round(1e4*float64(o.Allocs)/float64(max(1, m.offered.Load()-m.warmOffered))) / 1e4
	o.GCCycles = after.NumGC - m.before.NumGC
	o.GCPauseTotal = time.Duration(after.PauseTotalNs - m.before.PauseTotalNs)
	recent := uint32(len(after.PauseNs))
	for back := range min(o.GCCycles, recent) {
		o.GCPauseMax = max(o.GCPauseMax, time.Duration(after.PauseNs[(after.NumGC-1-back)%recent]))
	}
}
