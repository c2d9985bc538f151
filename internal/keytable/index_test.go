package keytable

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// A count that stayed up would only make probes longer, so no other test would notice.
func TestDeletionLeavesNoTraceInTheIndex(t *testing.T) {
	table := New[int, int]()
	for key := range 100_000 {
		table.Insert(key)
	}
	for e := range table.All() {
		table.Delete(e)
	}
	for _, s := range table.segments {
		require.True(t, *s == segment{})
	}
}
