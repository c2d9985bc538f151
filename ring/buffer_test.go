package ring

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestBufferMatchesSlice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b, err := NewBuffer[int](rapid.IntRange(1, 9).Draw(t, "capacity"))
		require.NoError(t, err)
		var want []int
		t.Repeat(map[string]func(*rapid.T){
			"push": func(t *rapid.T) {
				values := rapid.SliceOfN(rapid.IntRange(1, 99), 0, 20).Draw(t, "values")
				b.Push(values...)
				want = append(want, values...)
				want = want[max(0, len(want)-b.Cap()):]
			},
			"discard": func(t *rapid.T) {
				n := rapid.IntRange(0, 10).Draw(t, "n")
				b.Discard(n)
				want = want[min(n, len(want)):]
			},
			"": func(t *rapid.T) {
				require.True(t, slices.Equal(want, slices.Concat(b.Slices())))
				require.Equal(t, len(want), b.Len())
				require.Len(t, slices.DeleteFunc(slices.Clone(b.slots), func(v int) bool { return v == 0 }), len(want), "a free slot is not cleared")
			},
		})
	})
}

func TestBadCapacityIsRefused(t *testing.T) {
	_, err := NewBuffer[int](0)
	require.ErrorContains(t, err, "capacity 0")
	_, err = NewQueue[int](MaxCapacity + 1)
	require.ErrorContains(t, err, "capacity 1073741825")
}
