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
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slab"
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

// typed is a table of keys of one type, whose state is three words.
type typed[K comparable] struct {
	*Table
	group slab.Group
}

func newTyped[K comparable]() *typed[K] {
	t := new(typed[K])
	t.Table = New(KeysOf[K](), raw.TypeFor[[3]int](), &t.group)
	return t
}

func (t *typed[K]) insert(key K) uint32 {
	_, id := t.Insert(raw.Pointer(&key))
	return id
}

func (t *typed[K]) lookUp(key K) raw.Pointer { return t.Find(raw.Pointer(&key)) }

func matchesMap[K comparable](t *testing.T, keyOf func(int) K) {
	random := rand.New(rand.NewPCG(1, 2))
	table, want := newTyped[K](), map[K]raw.Pointer{}
	keys, found := make([]K, MaxBatch), make([]raw.Pointer, MaxBatch)
	for round := range 400 {
		for i := range keys {
			keys[i] = keyOf(random.IntN(1 + 150*round))
		}
		table.FindAll(found, raw.SliceOf(keys))
		for i, key := range keys {
			if found[i] != want[key] || table.lookUp(key) != want[key] {
				t.Fatalf("round %d: wrong row for %v", round, key)
			}
		}
		for _, key := range keys {
			if row := want[key]; row == nil {
				want[key] = table.At(table.insert(key))
			} else if random.IntN(2) == 0 {
				table.Delete(table.ID(row))
				delete(want, key)
			}
		}
	}
	require.Equal(t, len(want), table.Len())
	for id := table.Next(0); id != 0; id = table.Next(id) {
		key := *(*K)(table.Key(table.At(id)))
		require.Equal(t, want[key], table.At(id))
		delete(want, key)
	}
	require.Empty(t, want)
}

func TestBucketIsHalfACacheLine(t *testing.T) {
	require.EqualValues(t, bucketBytes, unsafe.Sizeof(bucket{}))
}

func TestKeyDoesNotKeepCallersBuffer(t *testing.T) {
	before := testkit.LiveHeap()
	table := newTyped[route]()
	for i := range 20 {
		buffer := strings.Repeat(strconv.Itoa(i+10), 1<<19)
		table.insert(route{Method: [2]string{buffer[:0], buffer[:5]}})
	}
	require.Less(t, testkit.LiveHeap()-before, int64(1<<19))
	require.Equal(t, 20, table.Len())
}

func TestLastingKeysDoNotPinTheBlocksOfPassingOnes(t *testing.T) {
	before := testkit.LiveHeap()
	table := newTyped[string]()
	for i := range 200_000 {
		if id := table.insert(fmt.Sprintf("%0100d", i)); i%2000 != 0 {
			table.Delete(id)
		}
	}
	require.Less(t, testkit.LiveHeap()-before, int64(3*maxBlock))
	require.NotNil(t, table.lookUp(fmt.Sprintf("%0100d", 2000)))
}

// A wrong guess is only slow, so no other test would notice one.
func TestGuessesAreMostlyRightAndMatchThePortableTwin(t *testing.T) {
	for _, shift := range []int{0, 12, 32, 48} {
		table, keys := newTyped[uint64](), make([]uint64, 5*(MaxBatch-1))
		for i := range keys {
			keys[i] = uint64(i) << shift
			table.insert(keys[i])
		}
		wrong := 0
		for chunk := range slices.Chunk(keys, MaxBatch-1) {
			want, got, hashes := make([]raw.Pointer, len(chunk)), make([]raw.Pointer, len(chunk)), table.hashes[:len(chunk)]
			table.keys.hashAll(hashes, raw.SliceOf(chunk))
			table.index.guessAll(table.ids[:], hashes)
			table.resolve(want, table.ids[:len(chunk)])
			if kernel.Guess(got, hashes, table.layout()) {
				require.True(t, slices.Equal(want, got))
			}
			wrong += len(table.keys.differing(table.wrong[:0], want, table.keyOffset, table.noRow, raw.SliceOf(chunk)))
		}
		require.Less(t, wrong, len(keys)/20)
	}
}
