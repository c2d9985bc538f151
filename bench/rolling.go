package main

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

func rollingRows() []row {
	return []row{
		{id: "rolling/add/1", speedup: 2.5, build: recordMatch(sashCounter, goZeroCounter, 1)},
		{id: "rolling/add/2", speedup: 4, build: recordMatch(sashCounter, goZeroCounter, 2)},
		{id: "rolling/addat", speedup: 2, build: recordMatch(sashCounterAt, rateCounter, 1, 2)},
		{id: "rolling/histogram", speedup: 15, build: recordMatch(sashHistogram, prometheusSummary, 2)},
		{id: "rolling/read/counter", build: readMatch(sashCounter, goZeroCounter, rateCounter)},
		{id: "rolling/read/histogram", build: readMatch(sashHistogram, prometheusSummary)},
	}
}

const rollingBuckets = 10

// recorder is one library's statistic over ten buckets of a given width.
type recorder struct {
	name    string
	itself  any // for its size
	record  func(values []int64)
	read    func() float64
	readsAs func(name string, got float64, values []int64) error
}

type newRecorder func(width time.Duration) recorder

func checkSum(name string, got float64, values []int64) error {
	if want := float64(plainSum(values)); got != want {
		return fmt.Errorf("%s: the sum is %v, want %v", name, got, want)
	}
	return nil
}

func (build newRecorder) check(values []int64) error {
	r := build(time.Second)
	r.record(values)
	return r.readsAs(r.name, r.read(), values)
}

func recordMatch(sash, rival newRecorder, goroutines ...int) func(*match) error {
	return func(m *match) error {
		values := latencies(cachedValues)
		for _, build := range []newRecorder{sash, rival} {
			if err := build.check(values); err != nil {
				return err
			}
		}
		for _, n := range goroutines {
			ours := recording(sash(time.Second), values, n)
			ours.name = fmt.Sprintf("%d goroutine(s)", n)
			m.add(ours, recording(rival(time.Second), values, n))
		}
		m.peers = append(m.peers, floor())
		return nil
	}
}

// floor is the least that a shared counter with an exact clock can do.
func floor() *contestant {
	var total atomic.Int64
	start := time.Now()
	return &contestant{name: "a clock reading and an atomic add", step: func() int {
		for range cachedValues {
			total.Add(int64(time.Since(start)))
		}
		return cachedValues
	}}
}

func recording(r recorder, values []int64, goroutines int) *contestant {
	const passes = 8 // long beside the start of a goroutine
	var done sync.WaitGroup
	work := func() {
		for range passes {
			r.record(values)
		}
	}
	return &contestant{name: r.name, step: func() int {
		for range goroutines - 1 {
			done.Go(work)
		}
		work()
		done.Wait()
		return goroutines * passes * len(values)
	}}
}

// readMatch times reads with every bucket in use, and gives the bytes of an
// instance that holds ten values.
func readMatch(builds ...newRecorder) func(*match) error {
	const width = 15 * time.Millisecond
	return func(m *match) error {
		values := latencies(1000)
		var all []*contestant
		for _, build := range builds {
			r := build(width)
			fill := func() {
				for range rollingBuckets {
					time.Sleep(width)
					r.record(values)
				}
			}
			all = append(all, &contestant{name: r.name, prepare: fill, step: func() (reads int) {
				for start := time.Now(); time.Since(start) < fullSample; reads += 64 {
					for range 64 {
						keep += int64(r.read())
					}
				}
				return reads
			}})
			m.figures[r.name+" bytes at 10 values"] = bytesEach(func() any {
				small := build(time.Second)
				small.record(values[:10])
				return small.itself
			})
		}
		m.add(all[0], all[1])
		m.peers = all[2:]
		return nil
	}
}
