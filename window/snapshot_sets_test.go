package window_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
)

// goesOnAfterRestore holds a restored count window against one that was never stopped.
func goesOnAfterRestore[Acc, Out any](t *testing.T, agg aggregate.Aggregator[int64, Acc, Out]) {
	t.Helper()
	values := make([]int64, 3000)
	for i := range values {
		values[i] = int64(i * i % 11)
	}
	for _, spec := range []string{"20/1", "100/2", "900/300"} {
		whole, restored := newCount(t, spec, agg), newCount(t, spec, agg)
		whole.AddBatch(nil, values[:1001])
		snapshot, err := whole.AppendSnapshot(nil)
		require.NoError(t, err, spec)
		require.NoError(t, restored.Restore(snapshot), spec)
		require.Equal(t, whole.AddBatch(nil, values[1001:]), restored.AddBatch(nil, values[1001:]), spec)
	}
}

func TestSlidingSetOfMembersThatWouldNotComeBackIsStoredAsItsValues(t *testing.T) {
	type hidden struct{ n int64 }
	var users [11]string
	zone := time.FixedZone("CET", 3600)
	day := func(v int64) time.Time { return time.Unix(v*86400, 0).In(zone) }
	hiddenSum := aggregate.MergeFunc(
		func(h *hidden, v int64) { h.n += v },
		func(h, later *hidden) { h.n += later.n },
		func(h *hidden) int64 { return h.n },
	)
	goesOnAfterRestore(t, aggregate.Field(day, aggregate.Distinct[time.Time]()))
	goesOnAfterRestore(t, aggregate.Field(func(v int64) *string { return &users[v] }, aggregate.Distinct[*string]()))
	goesOnAfterRestore(t, aggregate.Field(func(v int64) hidden { return hidden{v} }, aggregate.Distinct[hidden]()))
	goesOnAfterRestore(t, aggregate.Pair(hiddenSum, aggregate.Distinct[int64]()))
}
