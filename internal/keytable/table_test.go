package keytable

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/testkit"
)

type route struct {
	Method [2]string
	Status int16
}

func TestTableMatchesMap(t *testing.T) {
	t.Run("int64", func(t *testing.T) { matchesMap(t, func(n int) int64 { return int64(n) << 32 }) })
	t.Run("uint16", func(t *testing.T) { matchesMap(t, func(n int) uint16 { return uint16(n) }) })
	t.Run("float64", func(t *testing.T) { matchesMap(t, func(n int) float64 { return float64(n) }) })
	t.Run("empty", func(t *testing.T) { matchesMap(t, func(int) struct{} { return struct{}{} }) })
	t.Run("string", func(t *testing.T) {
		matchesMap(t, func(n int) string { return strings.Repeat(strconv.Itoa(n), n%11) })
	})
	t.Run("struct", func(t *testing.T) {
		matchesMap(t, func(n int) route { return route{[2]string{"GET", strconv.Itoa(n / 3)}, int16(n % 3)} })
	})
}

func matchesMap[K comparable](t *testing.T, keyOf func(int) K) {
	random := rand.New(rand.NewPCG(1, 2))
	table, want := New[K, int](), map[K]*Entry[K, int]{}
	keys, found := make([]K, MaxBatch), make([]*Entry[K, int], MaxBatch)
	for round := range 400 {
		for i := range keys {
			keys[i] = keyOf(random.IntN(1 + 150*round))
		}
		table.FindAll(found, keys)
		for i, key := range keys {
			if found[i] != want[key] || table.Find(key) != want[key] {
				t.Fatalf("round %d: wrong entry for %v", round, key)
			}
		}
		for _, key := range keys {
			if e := want[key]; e == nil {
				want[key] = table.Insert(key)
			} else if random.IntN(2) == 0 {
				table.Delete(e)
				delete(want, key)
			}
		}
	}
	require.Equal(t, len(want), table.Len())
	for e := range table.All() {
		require.Same(t, want[e.Key], e)
		delete(want, e.Key)
	}
	require.Empty(t, want)
}

func TestBucketIsHalfACacheLine(t *testing.T) {
	require.EqualValues(t, 32, unsafe.Sizeof(bucket{}))
}

func TestKeyDoesNotKeepCallersBuffer(t *testing.T) {
	before := testkit.LiveHeap()
	table := New[route, int]()
	for i := range 20 {
		buffer := strings.Repeat(strconv.Itoa(i+10), 1<<19)
		table.Insert(route{Method: [2]string{buffer[:0], buffer[:5]}})
	}
	require.Less(t, testkit.LiveHeap()-before, int64(1<<19))
	require.Equal(t, 20, table.Len())
}

func TestLastingKeysDoNotPinTheBlocksOfPassingOnes(t *testing.T) {
	before := testkit.LiveHeap()
	table := New[string, int]()
	for i := range 200_000 {
		if e := table.Insert(fmt.Sprintf("%0100d", i)); i%2000 != 0 {
			table.Delete(e)
		}
	}
	require.Less(t, testkit.LiveHeap()-before, int64(3*maxBlock))
	require.NotNil(t, table.Find(fmt.Sprintf("%0100d", 2000)))
}

// A wrong guess is only slow, so no other test would notice one.
func TestGuessesAreMostlyRightAndMatchThePortableTwin(t *testing.T) {
	for _, shift := range []int{0, 12, 32, 48} {
		table, keys := New[uint64, [3]int](), make([]uint64, 5*(MaxBatch-1))
		for i := range keys {
			keys[i] = uint64(i) << shift
			table.Insert(keys[i])
		}
		wrong := 0
		for chunk := range slices.Chunk(keys, MaxBatch-1) {
			want, got, hashes := make([]*Entry[uint64, [3]int], len(chunk)), make([]*Entry[uint64, [3]int], len(chunk)), table.hashes[:len(chunk)]
			table.hasher.HashAll(hashes, chunk)
			table.guess(table.ids[:], hashes)
			table.resolve(want, table.ids[:len(chunk)])
			if kernel.Guess(untyped(got), hashes, table.layout()) {
				require.True(t, slices.Equal(want, got))
			}
			wrong += wrongGuesses(&table.misses, want, chunk)
		}
		require.Less(t, wrong, len(keys)/20)
	}
}
