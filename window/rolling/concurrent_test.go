package rolling_test

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sash/sash/internal/pause"
	"github.com/sash/sash/window"
	"github.com/sash/sash/window/rolling"
)

// onEachProcs runs test with 1, 2 and 8 threads. Under the pause tag, goroutines
// also yield at the steps of the protocols.
func onEachProcs(t *testing.T, test func(t *testing.T)) {
	var visits atomic.Int64
	defer pause.Visit(func(string) {
		if visits.Add(1)%3 == 0 {
			runtime.Gosched()
		}
	})()
	for _, procs := range []int{1, 2, 8} {
		t.Run(fmt.Sprint("procs=", procs), func(t *testing.T) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(procs))
			test(t)
		})
	}
}

func together(goroutines int, work func(g int)) {
	var all sync.WaitGroup
	for g := range goroutines {
		all.Go(func() { work(g) })
	}
	all.Wait()
}

func TestEveryRecordLandsInItsOwnBucket(t *testing.T) {
	const goroutines, each, width = 8, 5000, 50
	onEachProcs(t, func(t *testing.T) {
		spec := window.SlidingDuration(goroutines*each, width)
		c, s, h := must(rolling.NewCounter(spec)), must(rolling.NewStats[int64](spec)), must(rolling.NewHistogram[int](spec))
		var ticks atomic.Int64
		together(goroutines, func(int) {
			for i := range each {
				at := window.Time(ticks.Add(1) - 1)
				if c.AddAt(at, 3) != nil || s.AddAt(at, int64(at)) != nil || h.AddAt(at, i) != nil {
					t.Error("refused at", int64(at))
				}
				if i%500 == 0 {
					c.SumAt(at)
					s.SummaryAt(at)
					h.PercentilesAt(at)
				}
			}
		})
		for _, sum := range c.BucketsAt(0) {
			require.EqualValues(t, 3*width, sum)
		}
		for start, summary := range s.BucketsAt(0) {
			require.Equal(t, []int64{width, int64(start), int64(start) + width - 1}, []int64{summary.Count, summary.Min, summary.Max})
		}
		assert.EqualValues(t, 3*goroutines*each, *data(c.SumAt(0)))
		assert.EqualValues(t, goroutines*each, data(h.PercentilesAt(0)).Count)
	})
}

func TestAddsByTheClockGiveTheExactTotal(t *testing.T) {
	const goroutines, each = 8, 20_000
	onEachProcs(t, func(t *testing.T) {
		c := must(rolling.NewCounter(window.SlidingDuration(100*time.Second, time.Millisecond)))
		last := must(rolling.NewRatio(window.SlidingCount(goroutines*each, 1)))
		together(goroutines, func(g int) {
			for range each {
				c.Add(1)
				last.Add(g < 2)
			}
		})
		assert.EqualValues(t, goroutines*each, *data(c.Sum()))
		assert.Equal(t, &rolling.Outcomes{Calls: goroutines * each, Failures: 2 * each, Ratio: 0.25}, data(last.Outcomes()))
	})
}

func TestTheLastCallsStayInBoundsAndSettle(t *testing.T) {
	onEachProcs(t, func(t *testing.T) {
		r := must(rolling.NewRatio(window.SlidingCount(2, 1)))
		together(8, func(g int) {
			for i := range 3000 {
				if r.Add(i%3 == 0); g == 0 {
					r.Reset()
				}
				if o, _ := r.Outcomes(); o.Failures < 0 || o.Failures > o.Calls || o.Calls > 2 {
					t.Errorf("read %+v", o)
				}
			}
		})
		r.Add(true)
		r.Add(false)
		assert.Equal(t, &rolling.Outcomes{Calls: 2, Failures: 1, Ratio: 0.5}, data(r.Outcomes()))
	})
}

// Each round finds every key idle, so its records race with the eviction of their keys.
func TestEvictionLosesNoRecord(t *testing.T) {
	const goroutines, keys = 6, 8
	onEachProcs(t, func(t *testing.T) {
		m := must(rolling.NewMap[int, rolling.Counter](lastSeconds(2)))
		for round := range 300 {
			at := second(float64(10 * round))
			together(goroutines, func(g int) {
				for key := range keys {
					assert.NoError(t, m.Get((key+g)%keys).AddAt(at, 1))
					m.Len()
				}
			})
			for key := range keys {
				require.Equal(t, new(int64(goroutines)), data(m.Get(key).SumAt(at)))
			}
		}
	})
}

// A history's records each add a bit of their own. To each record, every read is
// a look at one flag, and that history must be linearizable.
func TestEachRecordTakesEffectAtOneInstant(t *testing.T) {
	const writers, readers, each = 3, 2, 20
	flag := porcupine.Model{
		Init: func() any { return false },
		Step: func(isSet, isRecord, seen any) (bool, any) {
			return isRecord == true || seen == isSet, isRecord == true || isSet == true
		},
	}
	onEachProcs(t, func(t *testing.T) {
		for round := range 20 {
			p := probesOf(window.SlidingDuration(each, 2))[round%2]
			var ticks atomic.Int64
			var ops [writers + readers][each]porcupine.Operation
			together(len(ops), func(g int) {
				for i := range each {
					op := &ops[g][i]
					if op.Input, op.Call = g < writers, ticks.Add(1); g < writers {
						assert.NoError(t, p.addAt(window.Time(i), 1<<(g*each+i)))
					} else {
						op.Output = p.sumAt(0)
					}
					op.Return = ticks.Add(1)
					runtime.Gosched()
				}
			})
			for bit := range writers * each {
				history := []porcupine.Operation{ops[bit/each][bit%each]}
				for _, reads := range ops[writers:] {
					for _, read := range reads {
						read.Output = read.Output.(int64)>>bit&1 == 1
						history = append(history, read)
					}
				}
				require.True(t, porcupine.CheckOperations(flag, history), "%s, record %d", p.name, bit)
			}
		}
	})
}

// probe is a statistic of either protocol, as a sum.
type probe struct {
	name  string
	add   func(int64)
	addAt func(window.Time, int64) error
	sumAt func(window.Time) int64
	reset func()
	keys  func() int // sweeps the map that it is in
}

func probesOf(spec window.Spec) []probe {
	counters, stats := must(rolling.NewMap[int, rolling.Counter](spec)), must(rolling.NewMap[int, rolling.Stats[int64]](spec))
	c, s := counters.Get(0), stats.Get(0)
	return []probe{
		{"Counter", c.Add, c.AddAt, func(at window.Time) int64 { sum, _ := c.SumAt(at); return sum }, c.Reset, counters.Len},
		{"Stats", s.Add, s.AddAt, func(at window.Time) int64 { summary, _ := s.SummaryAt(at); return summary.Sum }, s.Reset, stats.Len},
	}
}
