package keytable

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// A count that stayed up would only make probes longer, so no other test would notice.
func TestDeletionLeavesNoTraceInTheIndex(t *testing.T) {
	table := newTyped[int]()
	for key := range 100_000 {
		table.insert(key)
	}
	for id := table.Next(0); id != 0; id = table.Next(id) {
		table.Delete(id)
	}
	for _, s := range table.index.segments {
		require.True(t, *s == segment{})
	}
}
