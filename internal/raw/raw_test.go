package raw_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"unsafe"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/internal/raw"
)

// mixed has each kind of pointer, between fields that are none.
type mixed struct {
	Flag    bool
	Pointer *int
	None    [0]*int
	Text    string
	Short   int16
	Slice   []int
	Any     any
	Pairs   [2]struct {
		Number  int32
		Pointer *int
	}
	Map map[int]int
}

func mixedOf(n int) mixed {
	m := mixed{Flag: true, Pointer: &n, Text: fmt.Sprint(n), Short: int16(n), Slice: []int{n}, Any: new(n)}
	m.Pairs[1].Number, m.Pairs[1].Pointer, m.Map = int32(n), new(n), map[int]int{n: n}
	return m
}

func TestCopyAndClearMatchAssignment(t *testing.T) {
	t.Run("no size", matchesAssignment(func(int) struct{} { return struct{}{} }))
	t.Run("three bytes", matchesAssignment(func(n int) [3]byte { return [3]byte{1, byte(n), 3} }))
	t.Run("number", matchesAssignment(func(n int) int64 { return int64(n) }))
	t.Run("eight bytes", matchesAssignment(func(n int) [8]byte { return [8]byte{byte(n), 7: 1} }))
	t.Run("short", matchesAssignment(func(n int) [8]int64 { return [8]int64{1, 7: int64(n)} }))
	t.Run("long", matchesAssignment(func(n int) [9]int64 { return [9]int64{1, 8: int64(n)} }))
	t.Run("pointer", matchesAssignment(func(n int) *int { return &n }))
	t.Run("mixed", matchesAssignment(mixedOf))
}

func matchesAssignment[T any](valueOf func(int) T) func(*testing.T) {
	return func(t *testing.T) {
		const size = 20
		typ, random := raw.TypeFor[T](), rand.New(rand.NewPCG(1, 1))
		got, want := typ.Make(size), make([]T, size)
		for n := range 500 {
			i := random.IntN(size)
			j := i + random.IntN(size-i)
			switch random.IntN(8) {
			case 0:
				typ.CopyAll(got.From(i), got.From(j))
				copy(want[i:], want[j:])
			case 1:
				typ.Clear(got.At(i))
				clear(want[i : i+1])
			case 2:
				typ.ClearAll(got.Cut(i, j))
				clear(want[i:j])
			case 3:
				typ.ClearAll(got.From(i).Every(3))
				for ; i < size; i += 3 {
					clear(want[i : i+1])
				}
			default:
				typ.Copy(got.At(i), raw.Pointer(new(valueOf(n))))
				want[i] = valueOf(n)
			}
			require.Equal(t, want, raw.Values[T](got))
		}
	}
}

// Each value is only ever in one place, so the collector frees it if a copy hides it.
func TestValuesSurviveCollectionsWhileTheyMove(t *testing.T) {
	const size = 2000
	typ := raw.TypeFor[mixed]()
	from, to := typ.Make(size), typ.Make(size)
	for i := range size {
		*(*mixed)(from.At(i)) = mixedOf(i)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range 10 {
			runtime.GC()
		}
	}()
	for collecting := true; collecting; from, to = to, from {
		for i := range size {
			typ.Copy(to.At(i), from.At(i))
			typ.Clear(from.At(i))
		}
		select {
		case <-done:
			collecting = false
		default:
		}
	}
	for i, m := range raw.Values[mixed](from) {
		require.Equal(t, mixedOf(i), m)
	}
}

func TestForgottenValuesCanBeCollected(t *testing.T) {
	typ := raw.TypeFor[struct {
		Number int8
		Any    any
	}]()
	var list raw.List
	var sent []weak.Pointer[[64]byte]
	for range 10 {
		p := new([64]byte)
		*raw.Field[any](typ.Go.Field(1).Offset).Of(list.Extend(typ, 1).Data) = p
		sent = append(sent, weak.Make(p))
	}
	list.Truncate(typ, 6)
	typ.Forget(list.Slice(typ).Cut(0, 2))
	runtime.GC()
	for i, p := range sent {
		require.Equal(t, 2 <= i && i < 6, p.Value() != nil, "value %d", i)
	}
	runtime.KeepAlive(&list)
}

func TestPointersAreFoundInEveryKindOfType(t *testing.T) {
	for _, v := range []any{
		new(int), "", []int{}, map[int]int{}, make(chan int), func() {}, [1]any{}, raw.Pointer(nil),
	} {
		require.True(t, raw.TypeOf(reflect.TypeOf(v)).HasPointers(), "%T", v)
	}
	for _, v := range []any{true, uintptr(0), 1i, [0]*int{}, struct{}{}, [3]struct{ A, B float32 }{}} {
		require.False(t, raw.TypeOf(reflect.TypeOf(v)).HasPointers(), "%T", v)
	}
}

func TestStructIsLaidOutAsTheCompilerWould(t *testing.T) {
	var want struct {
		A byte
		B string
		C [3]byte
		D struct{}
	}
	typ, offsets := raw.Struct(
		raw.TypeFor[byte](), raw.TypeFor[string](), raw.TypeFor[[3]byte](), raw.TypeFor[struct{}]())
	require.Equal(t, unsafe.Sizeof(want), typ.Size)
	require.Equal(t, []uintptr{0, unsafe.Offsetof(want.B), unsafe.Offsetof(want.C), unsafe.Offsetof(want.D)}, offsets)
}

func TestListIsAGoSlice(t *testing.T) {
	var got, want []string
	typ, list, random := raw.TypeFor[string](), (*raw.List)(raw.Pointer(&got)), rand.New(rand.NewPCG(1, 1))
	for n := range 300 {
		values := slices.Repeat([]string{fmt.Sprint(n)}, random.IntN(9))
		switch random.IntN(5) {
		case 0:
			want = want[:random.IntN(len(want)+1)]
			list.Truncate(typ, len(want))
		case 1:
			*(*string)(list.Next(typ)) = "one"
			list.Commit(1)
			want = append(want, "one")
		default:
			list.Append(typ, raw.SliceOf(values))
			want = append(want, values...)
		}
		require.True(t, slices.Equal(want, got))
		require.Equal(t, make([]string, cap(got)-len(got)), append([]string{}, got[len(got):cap(got)]...))
	}
}
