package stream_test

import (
	"context"
	"io"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch/store"
	"github.com/sash/sash/batch/stream"
	"github.com/sash/sash/window"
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

// Users store IDs, so every release must give these.
func TestIDsStayTheSame(t *testing.T) {
	source := stream.From(stream.Fixed(2, 1, 2, 12, 3, 13))
	twice := stream.FlatMap(source, func(dst []int, n int) []int { return append(dst, n, n) })
	byParity := stream.KeyBy(stamped(source, stream.EventTime{}), func(n int) int { return n % 2 })
	windows := func(text string) stream.Stream[string] {
		return describe(stream.Window(byParity.OnLate(func(window.Event[int, int]) {}), spec(text), aggregate.Count[int]()))
	}
	for _, c := range []struct {
		name   string
		stream stream.Stream[string]
		sum    stream.ID
	}{
		{"values", stream.Map(twice, strconv.Itoa), 0x7c04b1c25fdd6732},
		{"count", windows("2"), 0xb9be6fb5cafd5c45},
		{"duration", windows("10s"), 0xf3372a6b5ce6b5e7},
		{"count or duration", windows("batch:2/5s"), 0x17083abfcef07066},
	} {
		var sum stream.ID
		require.NoError(t, c.stream.ToWithIDs(t.Context(), func(_ context.Context, ids []stream.ID, _ []string) error {
			for _, id := range ids {
				sum += id
			}
			return nil
		}))
		require.Equal(t, c.sum, sum, c.name)
	}
}
