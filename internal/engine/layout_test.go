package engine_test

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/engine"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/window"
)

type odd struct {
	Text string
	Flag bool
	None struct{}
}

func TestResultsAndEventsAreLaidOutAsPackageWindowHasThem(t *testing.T) {
	t.Run("no size", sameLayout(struct{}{}, struct{}{}))
	t.Run("no size, aligned", sameLayout([0]int64{}, [0]*int{}))
	t.Run("bytes", sameLayout(byte(7), true))
	t.Run("odd arrays", sameLayout([3]byte{1, 2, 3}, [5]int16{1, 4: 5}))
	t.Run("half words", sameLayout(int32(7), complex64(1i)))
	t.Run("pointers", sameLayout(odd{Text: "key", Flag: true}, odd{Text: "value", Flag: true}))
	t.Run("interfaces", sameLayout[any, any]("key", 1.5))
}

func sameLayout[K comparable, V any](key K, value V) func(*testing.T) {
	return func(t *testing.T) {
		config, err := engine.Configure[K, V, aggregate.Held[V], V](window.SlidingDuration(20, 10), aggregate.Last[V]())
		require.NoError(t, err)
		var results []window.Result[K, V]
		var late []window.Event[K, V]
		e := engine.New(config, engine.Receiver(func(r window.Result[K, V]) { results = append(results, r) }))
		e.OnLate(engine.Receiver(func(event window.Event[K, V]) { late = append(late, event) }))
		result, event := e.Layouts()
		require.Equal(t, layoutOf(reflect.TypeFor[window.Result[K, V]]()), layoutOf(result))
		require.Equal(t, layoutOf(reflect.TypeFor[window.Event[K, V]]()), layoutOf(event))

		e.Advance(10)
		keys, values := raw.SliceOf([]K{key, key, key}), raw.SliceOf([]V{value, value, value})
		require.NoError(t, e.AddBatch(keys, values, []int64{-30, -20, 15}, nil))
		e.Close()
		require.Equal(t, []window.Event[K, V]{
			{Key: key, Time: -30, Value: value},
			{Key: key, Time: -20, Value: value},
		}, late)
		require.Equal(t, []window.Result[K, V]{
			{Key: key, Start: 0, End: 20, Value: value, Partial: true},
			{Key: key, Start: 10, End: 30, Value: value, Partial: true},
		}, results)
	}
}

func layoutOf(t reflect.Type) []uintptr {
	layout := []uintptr{t.Size(), uintptr(t.Align())}
	for field := range t.Fields() {
		layout = append(layout, field.Offset, field.Type.Size())
	}
	return layout
}
