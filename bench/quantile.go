package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/DataDog/sketches-go/ddsketch"
	hdr "github.com/HdrHistogram/hdrhistogram-go"

	"github.com/sash/sash/aggregate"
)

func quantileRows() []row {
	return []row{
		{id: "quantile/add", speedup: 2, build: quantileMatch(func(m *match, s, h, d *sketch) {
			m.add(s.adding(), h.adding())
			m.peers = append(m.peers, d.adding())
		})},
		{id: "quantile/merge", speedup: 2, build: quantileMatch(func(m *match, s, h, d *sketch) {
			m.add(repeated(s.name, s.merge), repeated(d.name, d.merge))
			m.peers = append(m.peers, repeated(h.name, h.merge))
		})},
		{id: "quantile/read", build: quantileMatch(func(m *match, s, h, d *sketch) {
			m.add(s.reading(), d.reading())
			m.peers = append(m.peers, h.reading())
			for _, build := range sketches {
				for _, n := range []int{10, cachedValues} {
					values := latencies(n)
					m.figures[fmt.Sprintf("%s bytes at %d values", build(nil).name, n)] = bytesEach(func() any { return filled(build, values).itself })
				}
			}
		})},
	}
}

// latencies are nanoseconds, log-normal around a millisecond.
func latencies(n int) []int64 {
	random, values := rand.New(rand.NewPCG(7, 8)), make([]int64, n)
	for i := range values {
		values[i] = int64(1e6 * math.Exp(random.NormFloat64()))
	}
	return values
}

// sketch is one library's sketch at 1% error, over fixed values.
type sketch struct {
	name   string
	itself any    // for its size
	add    func() // all the values
	merge  func() // into a second sketch, which is made on first use
	at     func(q float64) float64
}

var sketches = [...]func(values []int64) *sketch{sashSketch, hdrSketch, ddSketch}

func filled(build func([]int64) *sketch, values []int64) *sketch {
	s := build(values)
	s.add()
	return s
}

func quantileMatch(enter func(m *match, sash, hdr, dd *sketch)) func(*match) error {
	return func(m *match) error {
		values := latencies(cachedValues)
		var all [len(sketches)]*sketch
		for i, build := range sketches {
			all[i] = filled(build, values)
			if err := checkP99(all[i].name, all[i].at(0.99), values); err != nil {
				return err
			}
		}
		enter(m, all[0], all[1], all[2])
		return nil
	}
}

// checkP99 allows 2%, since the libraries also differ in the rank that they take.
func checkP99(name string, got float64, values []int64) error {
	if want := float64(slices.Sorted(slices.Values(values))[len(values)*99/100]); !(math.Abs(got-want) <= want/50) {
		return fmt.Errorf("%s: p99 is %v, want %v", name, got, want)
	}
	return nil
}

func (s *sketch) adding() *contestant {
	return &contestant{name: s.name, step: func() int { s.add(); return cachedValues }}
}

// reading asks for two quantiles by turns, since the same one again would be found at once.
func (s *sketch) reading() *contestant {
	q, other := 0.99, 0.5
	return repeated(s.name, func() {
		keep += int64(s.at(q))
		q, other = other, q
	})
}

// repeated times one call of op.
func repeated(name string, op func()) *contestant {
	const calls = 64
	return &contestant{name: name, step: func() int {
		for range calls {
			op()
		}
		return calls
	}}
}

// bytesEach returns the live bytes of one thing that build makes.
func bytesEach(build func() any) float64 {
	all := make([]any, 200)
	grown := heapGrowth(func() {
		for i := range all {
			all[i] = build()
		}
	})
	runtime.KeepAlive(all)
	return grown / float64(len(all))
}

func sashSketch(values []int64) *sketch {
	agg, acc, total := aggregate.Quantile[int64](0.99), new(aggregate.Sketch), new(aggregate.Sketch)
	return &sketch{
		name: "Sash", itself: acc,
		add:   func() { agg.Add(acc, values) },
		merge: func() { agg.Merge(total, acc) },
		at:    acc.Quantile,
	}
}

func hdrSketch(values []int64) *sketch {
	const minute = 60e9
	h, total := hdr.New(1, minute, 2), (*hdr.Histogram)(nil)
	return &sketch{
		name: "HdrHistogram", itself: h,
		add: func() {
			for _, v := range values {
				check(h.RecordValue(v))
			}
		},
		merge: func() {
			if total == nil {
				total = hdr.New(1, minute, 2)
			}
			total.Merge(h)
		},
		at: func(q float64) float64 { return float64(h.ValueAtQuantile(100 * q)) },
	}
}

func ddSketch(values []int64) *sketch {
	d, total := must(ddsketch.LogUnboundedDenseDDSketch(0.01)), (*ddsketch.DDSketch)(nil)
	return &sketch{
		name: "DDSketch", itself: d,
		add: func() {
			for _, v := range values {
				check(d.Add(float64(v)))
			}
		},
		merge: func() {
			if total == nil {
				total = d.Copy()
			}
			check(total.MergeWith(d))
		},
		at: func(q float64) float64 { return must(d.GetValueAtQuantile(q)) },
	}
}
