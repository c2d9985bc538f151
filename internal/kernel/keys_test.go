package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestScrambleAllMatchesScramble(t *testing.T) {
	from, to := guarded[uint64](t), guarded[uint64](t)
	for n := range 35 {
		src, dst := from[len(from)-n:], to[len(to)-n:]
		for i := range src {
			src[i] = uint64(i+n) << (2 * i)
		}
		ScrambleAll(dst, src, 12345, golden+2)
		for i, x := range src {
			require.Equal(t, Scramble(x, 12345, golden+2), dst[i])
		}
	}
}

func TestPartitionIsAStableSort(t *testing.T) {
	random, memory, orders := rand.New(rand.NewPCG(1, 2)), guarded[uint64](t), guarded[uint32](t)
	for _, parts := range []int{2, 3, 7, 16, 17, 256} {
		for _, n := range []int{0, 1, 63, 64, 130, 1000, 1024} {
			hashes, want := memory[len(memory)-n:], make([]uint32, n)
			for i := range hashes {
				edge := math.MaxUint32 / uint64(parts) * random.Uint64N(uint64(parts)+1)
				hashes[i], want[i] = (edge+random.Uint64N(20)-10)<<32|uint64(random.Uint32()), uint32(i)
			}
			slices.SortStableFunc(want, func(a, b uint32) int { return Part(hashes[a], parts) - Part(hashes[b], parts) })
			for _, sort := range []func([]uint32, []uint16, []uint64){Partition, partition} {
				order, ends := orders[len(orders)-n-PartitionSlack:], make([]uint16, parts+1)
				sort(order, ends, hashes)
				require.Equal(t, want, order[:n])
				require.EqualValues(t, n, ends[parts])
				for part := range parts {
					for _, i := range order[ends[part]:ends[part+1]] {
						require.Equal(t, part, Part(hashes[i], parts))
					}
				}
			}
		}
	}
}
