package pane_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/window"
)

// Rings come a page at a time, so it takes many keys to see one that is not reused.
func TestRingOfADeletedKeyIsReused(t *testing.T) {
	const keys = 50_000
	w, err := window.NewKeyed(window.SlidingCount(100, 1), aggregate.Sum[int64](), func(window.Result[int, int64]) {})
	require.NoError(t, err)
	testkit.Budget(t, 256<<10, func() {
		for key := range keys {
			if w.Add(key, 0, 1) != nil || !w.Delete(key) {
				t.Fatal("event refused")
			}
		}
	})
	require.EqualValues(t, keys, w.Stats().Results)
}
