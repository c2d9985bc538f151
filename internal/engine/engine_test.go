package engine_test

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/engine"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/window"
)

func sumConfig(t *testing.T, spec window.Spec) engine.Config {
	config, err := engine.Configure[string, int64](spec, aggregate.Sum[int64]())
	require.NoError(t, err)
	return config
}

func ignore(raw.Pointer) {}

func add(e *engine.Engine, watermarks []int64, keys ...string) error {
	return e.AddBatch(raw.SliceOf(keys), raw.SliceOf(make([]int64, len(keys))), []int64{0}, watermarks)
}

func TestBadWatermarksAreRefusedWithTheirBatch(t *testing.T) {
	e := engine.New(sumConfig(t, window.TumblingDuration(time.Second)), ignore)
	before := e.Watermark()
	require.ErrorContains(t, add(e, []int64{0}, "a", "b"), "got 1 watermarks for 2 keys")
	require.ErrorContains(t, add(e, []int64{0, 0, 0}, "a", "b"), "got 3 watermarks for 2 keys")
	require.ErrorContains(t, add(e, []int64{1, 0}, "a", "b"), "watermark 1 goes back")
	require.Zero(t, e.Stats())
	require.Equal(t, before, e.Watermark())
}

func TestEnginesOfOneConfigShareTheCapOnKeys(t *testing.T) {
	for _, spec := range []window.Spec{
		window.TumblingCount(5), window.TumblingDuration(time.Second),
		window.Session(time.Second), window.CountOrDuration(5, time.Second),
	} {
		config, unrelated := sumConfig(t, spec), sumConfig(t, spec)
		config.MaxKeys, unrelated.MaxKeys = 2, 2
		first, second, other := engine.New(config, ignore), engine.New(config, ignore), engine.New(unrelated, ignore)
		require.NoError(t, add(first, nil, "z"))
		require.NoError(t, add(second, nil, "a", "b", "a"))
		require.NoError(t, add(other, nil, "a", "b"))
		require.Equal(t, engine.Stats{Aggregated: 2, OverCap: 1, Keys: 1}, second.Stats(), spec)
		require.Equal(t, 2, other.Stats().Keys, spec)

		require.True(t, first.Delete(raw.Pointer(new("z"))))
		require.NoError(t, add(second, nil, "b", "c"))
		require.Equal(t, 2, second.Stats().Keys, spec)
		second.Close()
		require.NoError(t, add(first, nil, "x", "y", "z"))
		require.Equal(t, 2, first.Stats().Keys, spec)
	}
}

func TestEngineThatSleepsIsWokenUntilASpikeIsGivenBack(t *testing.T) {
	config, err := engine.Configure[int, int64](window.Session(time.Second), aggregate.Sum[int64]())
	require.NoError(t, err)
	e, keys := engine.New(config, ignore), make([]int, 50_000)
	for i := range keys {
		keys[i] = i
	}
	require.NoError(t, e.AddBatch(raw.SliceOf(keys), raw.SliceOf(make([]int64, len(keys))), []int64{0}, nil))
	peak, wakes := testkit.LiveHeap(), 0
	for next, ok := e.NextWork(); ok; next, ok = e.NextWork() {
		require.Greater(t, next, e.Watermark())
		e.Advance(next)
		wakes++
		require.Less(t, wakes, 100)
	}
	require.Less(t, testkit.LiveHeap(), peak-int64(40*len(keys)))
	require.Less(t, e.Watermark(), int64(5*time.Minute))
	runtime.KeepAlive(keys)
}
