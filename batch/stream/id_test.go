package stream_test

import (
	"context"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/batch/store"
	"github.com/sash/sash/batch/stream"
)

// distinctIDs runs s so many times, and returns how many IDs it gave.
func distinctIDs[T any](t *testing.T, runs int, s stream.Stream[T], options ...stream.Options) int {
	seen := map[stream.ID]bool{}
	for range runs {
		require.NoError(t, s.ToWithIDs(t.Context(), func(_ context.Context, ids []stream.ID, _ []T) error {
			for _, id := range ids {
				seen[id] = true
			}
			return nil
		}, options...))
	}
	return len(seen)
}

func TestIDsDifferThroughTwoFlatMapsAndRepeatInAReplay(t *testing.T) {
	thrice := func(dst []int, n int) []int { return append(dst, n, n, n) }
	require.Equal(t, 18, distinctIDs(t, 2, stream.FlatMap(stream.FlatMap(stream.From(stream.Fixed(1, 1, 2)), thrice), thrice)))
}

func TestNewValuesOfASourceThatCannotReplayGetNewIDs(t *testing.T) {
	source := failing(io.EOF, 1, 2, 3)
	require.Equal(t, 6, distinctIDs(t, 2, source))
	require.Equal(t, 4, distinctIDs(t, 2, counted(source, "2"), stream.Options{Store: new(store.Memory)}))
	require.Equal(t, 2, distinctIDs(t, 2, counted(stamped(source, stream.EventTime{}), "10s"), stream.Options{Store: new(store.Memory)}))
}
