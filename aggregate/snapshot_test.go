package aggregate_test

import (
	"encoding"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/window"
)

// The samples in testdata are never rewritten: every later release must open them.
func TestBuiltinsSurviveSnapshots(t *testing.T) {
	for _, b := range builtins {
		t.Run(b.name, func(t *testing.T) { b.survivesSnapshots(t, b.name) })
	}
}

// survivesSnapshots stores a key with few values and one with many, so that
// sketches are stored in both forms. The values that follow repeat stored ones,
// which a changed hash would count again.
func (s *subject[In, Acc, Out]) survivesSnapshots(t *testing.T, name string) {
	const few, many = 1, 2
	for kind, spec := range map[string]window.Spec{"panes": window.SlidingCount(800, 400), "events": window.SlidingCount(330, 10)} {
		held := map[int][]In{few: s.values(3, 5, 300), many: s.values(4, 345, 300)}
		start := func() *window.Keyed[int, In, Out] {
			return must(window.NewKeyed(spec, s.agg, func(window.Result[int, Out]) {}))
		}
		feed := func(w *window.Keyed[int, In, Out], key int) {
			for _, v := range held[key] {
				require.NoError(t, w.Add(key, 0, v))
			}
		}
		original := start()
		feed(original, few)
		feed(original, many)
		snapshots := [][]byte{must(original.AppendSnapshot(nil))}
		if kind == "panes" || name == "quantile" || name == "distinct_strings" {
			snapshots = append(snapshots, testkit.Sample(t, "snapshots/"+name+"."+kind, func() []byte { return snapshots[0] }))
		}
		for _, snapshot := range snapshots {
			restored := start()
			require.NoError(t, restored.Restore(snapshot))
			for key, values := range held {
				for range 2 {
					r, ok := restored.Current(key)
					require.True(t, ok)
					s.requireResult(t, r.Value, values[r.Start:])
					feed(restored, key)
					values = append(values, held[key]...)
				}
			}
		}
	}
}

func TestNamesHoldTheParameters(t *testing.T) {
	assert.Equal(t, "quantile(0.99)", fmt.Sprint(aggregate.Quantile[int](0.99)))
	assert.Equal(t, "quantiles(0.5,1)", fmt.Sprint(aggregate.Quantiles[int](0.5, 1)))
	assert.Equal(t, "top(3)", fmt.Sprint(aggregate.Top[int](3)))
	assert.Equal(t, "field(pair(sum,max))", fmt.Sprint(aggregate.Field(trade.at, aggregate.Pair(aggregate.Sum[int64](), aggregate.Max[int64]()))))
}

func FuzzSketch(f *testing.F) { fuzzLayout(f, aggregate.Quantile[int](0.5)) }

func FuzzHyperLogLog(f *testing.F) { fuzzLayout(f, aggregate.ApproxDistinct[int]()) }

// fuzzLayout demands that what is accepted be fit for use, and be stored as itself.
func fuzzLayout[Acc, Out any, Stored interface {
	*Acc
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}](f *testing.F, agg aggregate.Mergeable[int, Acc, Out]) {
	var seed Acc
	for i := range 200 {
		if i%60 == 0 {
			f.Add(must(Stored(&seed).MarshalBinary()))
		}
		agg.Add(&seed, []int{i*i - 900})
	}
	empty := must(Stored(new(Acc)).MarshalBinary())
	f.Fuzz(func(t *testing.T, data []byte) {
		var acc, again Acc
		agg.Add(&acc, []int{1})
		if Stored(&acc).UnmarshalBinary(data) != nil {
			require.Equal(t, empty, must(Stored(&acc).MarshalBinary()))
			return
		}
		stored := must(Stored(&acc).MarshalBinary())
		require.NoError(t, Stored(&again).UnmarshalBinary(stored))
		require.Equal(t, stored, must(Stored(&again).MarshalBinary()))
		agg.Merge(&acc, &seed)
		agg.Merge(&again, &seed)
		require.Equal(t, fmt.Sprint(agg.Result(&acc)), fmt.Sprint(agg.Result(&again)))
	})
}

func TestDamagedSketchesAreRefused(t *testing.T) {
	for why, data := range map[string]string{
		"empty": "", "another version": "\x02", "no count": "\x01\x02", "a count of 0": "\x01\x02\x00",
		"a repeated bucket": "\x01\x02\x01\x00\x01", "descending": "\x01\x04\x01\x01\x01", "past NaN": "\x01\x80\x80\x10\x01",
		"too many values": "\x01\x02\xff\xff\xff\xff\xff\xff\xff\xff\x7f\x02\x01",
	} {
		assert.Error(t, new(aggregate.Sketch).UnmarshalBinary([]byte(data)), why)
	}
	for why, data := range map[string]string{
		"empty": "", "another form": "\x03", "part of a hash": "\x01abc", "a repeated hash": "\x01abcdefghabcdefgh",
		"too few registers": "\x02\x01", "a register past its limit": "\x02\x35" + string(make([]byte, 4095)),
	} {
		assert.Error(t, new(aggregate.HyperLogLog).UnmarshalBinary([]byte(data)), why)
	}
}
