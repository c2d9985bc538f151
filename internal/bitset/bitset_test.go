package bitset_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/internal/bitset"
)

func TestSetMatchesSortedList(t *testing.T) {
	for _, reach := range []uint32{3, 200, 10_000, 1 << 19, 1<<24 + 100} {
		var set bitset.Set
		var want []uint32
		random := rand.New(rand.NewPCG(uint64(reach), 1))
		for step := range 3000 {
			id := random.Uint32N(reach)
			if len(want) > 0 && random.IntN(2) == 0 { // a member, or one close to it
				id = want[random.IntN(len(want))] + random.Uint32N(3)*random.Uint32N(40)
			}
			i, has := slices.BinarySearch(want, id)
			require.Equal(t, has, set.Has(id))
			next, ok := set.Next(id)
			require.Equal(t, i < len(want), ok)
			if ok {
				end, _ := slices.BinarySearch(want, next|63+1)
				require.Equal(t, want[i:end], set.AppendGroup(nil, next))
			}
			switch grows := step/500%2 == 0; {
			case grows && !has:
				set.Add(id)
				want = slices.Insert(want, i, id)
			case grows:
				set.Add(id)
			case ok:
				set.Remove(id)
				set.Remove(next)
				want = slices.Delete(want, i, i+1)
			}
			if step%250 == 0 {
				set.Trim()
			}
			require.Equal(t, len(want) == 0, set.IsEmpty())
		}
		_, ok := set.Next(math.MaxUint32)
		require.False(t, ok)
	}
}
