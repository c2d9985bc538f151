package main

import (
	"runtime"
	"slices"
	"time"
)

const (
	rounds      = 7
	fullSample  = 15 * time.Millisecond
	briefSample = 300 * time.Microsecond
)

// row is one line of the results.
type row struct {
	id       string
	speedup  float64       // the target: at least this many times as fast as the rival
	loops    float64       // or: at most this many steps of the yardstick loop
	limit    time.Duration // or: at most this long
	behind   float64       // or: at most this many nanoseconds slower than the rival
	optional bool          // runs only when asked for
	brief    bool          // one of hundreds, so its samples are short
	// build sets the contestants up, and checks their results.
	build func(m *match) error
}

// match is a row's contestants. Its figure is that of the worst heat.
type match struct {
	heats   []heat
	peers   []*contestant // shown beside
	figures map[string]float64
	cleanup []func()
}

type heat struct{ sash, rival *contestant }

func (m *match) add(sash, rival *contestant) { m.heats = append(m.heats, heat{sash, rival}) }

func (m *match) close() {
	for _, f := range m.cleanup {
		f()
	}
}

func (m *match) contestants() (all []*contestant) {
	for _, h := range m.heats {
		if all = append(all, h.sash); !slices.Contains(all, h.rival) {
			all = append(all, h.rival)
		}
	}
	return append(all, m.peers...)
}

type contestant struct {
	name string
	// step does some work and returns the number of operations in it.
	step func() int
	// prepare, if set, runs untimed before each step.
	prepare func()
	// figure, if set, gives the last step's nanoseconds in place of its mean time.
	figure func() float64

	samples       []float64
	mallocs, done uint64
}

func (c *contestant) sample(sampleTime time.Duration) {
	var before, after runtime.MemStats
	var took time.Duration
	ops := 0
	for steps := 1; took < sampleTime; {
		if c.prepare != nil {
			c.prepare()
		}
		runtime.ReadMemStats(&before)
		start := time.Now()
		for range steps {
			ops += c.step()
		}
		took += time.Since(start)
		runtime.ReadMemStats(&after)
		if c.mallocs += after.Mallocs - before.Mallocs; c.prepare == nil {
			steps *= 2
		}
	}
	c.done += uint64(ops)
	if c.figure != nil {
		c.samples = append(c.samples, c.figure())
	} else {
		c.samples = append(c.samples, float64(took)/float64(ops))
	}
}

func (c *contestant) median() float64 {
	return slices.Sorted(slices.Values(c.samples))[len(c.samples)/2]
}

// spread is the range of the samples without the two extremes, over the median.
func (c *contestant) spread() float64 {
	s := slices.Sorted(slices.Values(c.samples))
	return (s[len(s)-2] - s[1]) / c.median()
}

func (r row) setUp() (*match, error) {
	m := &match{figures: map[string]float64{}}
	return m, r.build(m)
}

// measure lets the contestants take turns, so that a noisy moment hits all alike.
func (r row) measure() (result, error) {
	m, err := r.setUp()
	defer m.close()
	if err != nil {
		return result{}, err
	}
	all, sampleTime := m.contestants(), fullSample
	if r.brief {
		sampleTime = briefSample
	}
	for _, c := range all {
		c.sample(sampleTime)
		c.samples, c.mallocs, c.done = nil, 0, 0
	}
	runtime.GC()
	for range rounds {
		for _, c := range all {
			c.sample(sampleTime)
		}
	}
	return r.result(m), nil
}
