package aggregate_test

import (
	"runtime"
	"sync"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/window"
)

func refusal[In, Acc, Out any](agg aggregate.Aggregator[In, Acc, Out]) error {
	_, err := window.NewCount(window.TumblingCount(2), agg)
	return err
}

func TestBadParametersAreRefusedByName(t *testing.T) {
	for want, err := range map[string]error{
		"aggregate.Quantile: q is 99, want 0 to 1":        refusal(aggregate.Quantile[int](99)),
		"aggregate.Quantile: q is NaN":                    refusal(aggregate.Quantile[int](nan)),
		"aggregate.Quantiles: qs[1] is -0.5, want 0 to 1": refusal(aggregate.Quantiles[int](0.5, -0.5)),
		"aggregate.Quantiles: qs is empty":                refusal(aggregate.Quantiles[int]()),
		"aggregate.Top: n is 0, want at least 1":          refusal(aggregate.Top[int](0)),
		"aggregate.MinBy: the function is nil":            refusal(aggregate.MinBy[int, int](nil)),
		"aggregate.Bars: the function is nil":             refusal(aggregate.Bars[int, int64](nil)),
		"aggregate.Func: add or result is nil":            refusal(aggregate.Func(addTo, (func(*int64) int64)(nil))),
		"aggregate.MergeFunc: add, merge or result":       refusal(aggregate.MergeFunc(addTo, nil, read)),
		"aggregate.Field: get is nil":                     refusal(aggregate.Field[trade](nil, aggregate.Sum[int]())),
		"aggregate.Field: aggregator is nil":              refusal(aggregate.Field[trade, int64, int, int](trade.at, nil)),
		"aggregate.Pair: second: aggregate.Top: n is -1":  refusal(aggregate.Pair(aggregate.Sum[int](), aggregate.Top[int](-1))),
	} {
		assert.ErrorContains(t, err, want)
	}
}

type wrongMerge struct {
	aggregate.Aggregator[int64, int64, int64]
}

func (wrongMerge) Merge(_, _ int64) {}

func TestWrappersDoNotHideAWrongMerge(t *testing.T) {
	wrong := wrongMerge{aggregate.Count[int64]()}
	assert.ErrorContains(t, refusal(aggregate.Field(trade.at, wrong)), "want Merge(acc, later *int64)")
	assert.ErrorContains(t, refusal(aggregate.Field(trade.at, aggregate.Pair(wrong, aggregate.Sum[int64]()))), "want Merge(acc, later *int64)")
}

// merges reports whether agg has Merge, and whether windows find it.
func merges[In, Acc, Out any](agg aggregate.Aggregator[In, Acc, Out]) [2]bool {
	_, ok := agg.(aggregate.Mergeable[In, Acc, Out])
	return [2]bool{ok, must(fold.Of[In, Acc, Out](agg)).NewOps().Merge != nil}
}

func TestWrappersHaveMergeExactlyWhenTheirPartsDo(t *testing.T) {
	with, without := aggregate.Sum[int64](), aggregate.Collect[int64]()
	assert.Equal(t, [2]bool{true, true}, merges(aggregate.Field(trade.at, aggregate.Pair(with, with))))
	assert.Zero(t, merges(aggregate.Field(trade.at, without)))
	assert.Zero(t, merges(aggregate.Pair(with, without)))
	assert.Zero(t, merges(aggregate.Pair(without, with)))
}

func TestOneWrapperServesManyGoroutines(t *testing.T) {
	agg := aggregate.Pair(aggregate.Field(trade.at, aggregate.Sum[int64]()), aggregate.Count[trade]())
	var all sync.WaitGroup
	for g := range int64(4) {
		all.Go(func() {
			trades, want := make([]trade, 1000), aggregate.Both[int64, int64]{First: 1000 * g, Second: 1000}
			for i := range trades {
				trades[i].At = g
			}
			assert.Equal(t, want, of(agg, trades...), "as it is")
			assert.Equal(t, want, ofLast(1000, agg, trades...), "in a window")
		})
	}
	all.Wait()
}

func TestValuesThatHaveLeftCanBeCollected(t *testing.T) {
	type payload = *[64]byte
	itself := func(p payload) payload { return p }
	w := must(window.NewCount(window.TumblingCount(20), aggregate.Field(itself, aggregate.Pair(aggregate.Distinct[payload](), aggregate.Last[payload]()))))
	var gone []weak.Pointer[[64]byte]
	for range 20 {
		p := new([64]byte)
		gone = append(gone, weak.Make(p))
		w.Add(p)
	}
	w.Add(nil)
	runtime.GC()
	for _, p := range gone {
		assert.Nil(t, p.Value())
	}
	runtime.KeepAlive(w)
}
