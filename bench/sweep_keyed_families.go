package main

import (
	"fmt"
	"time"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/window"
)

// keyedFamilyCells has string keys and larger aggregates, in tumbling windows by time.
func keyedFamilyCells() (cells []row) {
	for _, s := range keyedShapes() {
		for _, distinct := range []int{1000, 20_000} {
			spec := s.spec(time.Duration(distinct) * apart)
			if size, slide := spec.Duration(); size != slide || size == 0 || size > 200_000*apart {
				continue
			}
			for _, batch := range []int{1, 8, 64, 1024} {
				id := func(family string) string { return fmt.Sprintf("keyed/%s/%s/%d", family, s.name, distinct) }
				cells = append(cells,
					cell(id("stats"), batch, true, statsCell(spec, aggregate.Stats[int64](), distinct, intKey, batch)),
					cell(id("own"), batch, false, statsCell(spec, ownStats{}, distinct, intKey, batch)),
					cell(id("strings"), batch, true, statsCell(spec, aggregate.Stats[int64](), distinct, stringKey, batch)))
			}
		}
	}
	return cells
}

func statsCell[K comparable, Acc any](spec window.Spec, agg aggregate.Aggregator[int64, Acc, aggregate.Summary[int64]], distinct int, keyOf func(int) K, batch int) func(*match) error {
	return func(m *match) error {
		var got, want digest
		size, _ := spec.Duration()
		w := must(window.NewKeyed(spec, agg, func(r window.Result[K, aggregate.Summary[int64]]) { got.add(r.Value.Sum + r.Value.Max) }, window.Options{Watermark: window.Lag(0)}))
		rival := &tallyMap[K]{size: window.Time(size), tallies: map[K]*tally[int64]{}, emit: func(s aggregate.Summary[int64]) { want.add(s.Sum + s.Max) }}
		events := func() *traffic[K] { return newTraffic(max(cachedValues, int(size/apart)), distinct, keyOf) }
		add, each := addTo(w, batch)
		m.addByHand(events().step(each, add), events().step(each, rival.addBatch))
		m.warmUp(3)
		return got.check(&want)
	}
}

// tallyMap is timeMap for a tally.
type tallyMap[K comparable] struct {
	size, end window.Time
	tallies   map[K]*tally[int64]
	emit      func(aggregate.Summary[int64])
}

func (m *tallyMap[K]) addBatch(keys []K, times []window.Time, values []int64) {
	for i, key := range keys {
		if times[i] >= m.end {
			m.advance(times[i])
		}
		t, v := m.tallies[key], values[i]
		if t == nil {
			t = new(noTally[int64]())
			m.tallies[key] = t
		}
		*t = t.merge(tally[int64]{1, v, v, v})
	}
}

func (m *tallyMap[K]) advance(now window.Time) {
	for key, t := range m.tallies {
		if t.count == 0 {
			delete(m.tallies, key)
			continue
		}
		m.emit(t.summary())
		*t = noTally[int64]()
	}
	m.end = now - now%m.size + m.size
}
