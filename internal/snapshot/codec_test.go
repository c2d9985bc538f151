package snapshot

import (
	"math"
	"math/big"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/internal/raw"
)

var testFormat = Format{Kind: "test", Version: 1}

// roundTrip reads the stored value into a variable that holds dirty.
func roundTrip[T any](t *testing.T, value, dirty T) T {
	t.Helper()
	codec, err := NewCodec(reflect.TypeFor[T](), "value")
	require.NoError(t, err)
	w := testFormat.Begin(nil)
	codec.Write(w, raw.Pointer(&value))
	data, err := w.Seal()
	require.NoError(t, err)
	r, err := testFormat.OpenWhole(data)
	require.NoError(t, err)
	codec.Read(r, raw.Pointer(&dirty))
	require.NoError(t, r.Done())
	return dirty
}

type numbers struct {
	A int8
	B uint16
	C float32
	D struct{ E int }
}

type point struct{ X, Y int }

type everything struct {
	point
	Omitted float64 `json:"omitted,omitempty"`
	Floats  []float64
	Text    string
	Set     map[point]struct{}
	Pointer *int
	At      time.Time
	Addr    netip.Addr
	Big     *big.Int
	Bytes   [3]byte
	Scratch int `cbor:"-"`
}

func TestValuesComeBackWhole(t *testing.T) {
	n := numbers{A: -3, B: math.MaxUint16, C: -1.5, D: struct{ E int }{-9}}
	require.Equal(t, n, roundTrip(t, n, numbers{}))
	require.Equal(t, "\xff\x00", roundTrip(t, "\xff\x00", "x"))
	require.Equal(t, struct{}{}, roundTrip(t, struct{}{}, struct{}{}))

	want := everything{
		point: point{1, 2}, Floats: []float64{math.Inf(-1), 0.1}, Text: "\xfe", Set: map[point]struct{}{{3, 4}: {}},
		Pointer: new(0), At: time.Unix(5, 6).UTC(), Addr: netip.MustParseAddr("::1"),
		Big: new(big.Int).Lsh(big.NewInt(1), 100), Bytes: [3]byte{7, 8, 9}, Scratch: 1,
	}
	got := roundTrip(t, want, everything{Omitted: math.Inf(1), Set: map[point]struct{}{{}: {}}, Scratch: 2})
	want.Scratch = 2
	require.Equal(t, want, got)

	floats := roundTrip(t, []float64{math.Copysign(0, -1), math.NaN()}, nil)
	require.True(t, math.Signbit(floats[0]) && math.IsNaN(floats[1]))
}

func refusal[T any]() error {
	_, err := NewCodec(reflect.TypeFor[T](), "accumulator")
	return err
}

func keyRefusal[K comparable]() error {
	_, err := NewKeyCodec(reflect.TypeFor[K]())
	return err
}

type list struct{ Next *list }

func TestTypesThatWouldLoseDataAreRefused(t *testing.T) {
	type hidden struct {
		A int `json:"-"`
	}
	type shadowed struct {
		point
		X int
	}
	type stamped struct {
		time.Time
		N int
	}
	for cause, err := range map[string]error{
		"is unexported":        refusal[[]struct{ B strings.Builder }](),
		"left out by its tag":  refusal[hidden](),
		"are named X":          refusal[shadowed](),
		"embeds time.Time":     refusal[stamped](),
		"refers to itself":     refusal[list](),
		"a error does not":     refusal[map[int]error](),
		"a func() does not":    refusal[struct{ F func() }](),
		"a *int does not":      keyRefusal[*int](),
		"a *string does not":   refusal[map[*string]int](),
		"a time.Time does not": keyRefusal[struct{ T time.Time }](),
	} {
		require.ErrorContains(t, err, cause)
		require.ErrorContains(t, err, "MarshalBinary")
	}
}

func TestEnvelopeRefusesDamage(t *testing.T) {
	w := testFormat.Begin([]byte("before"))
	w.Text("payload")
	data, err := w.Seal()
	require.NoError(t, err)
	data = data[len("before"):]
	for i := range data {
		_, err := testFormat.OpenWhole(data[:i])
		require.ErrorIs(t, err, ErrDamaged)
		data[i] ^= 0xff
		_, err = testFormat.OpenWhole(data)
		require.ErrorIs(t, err, ErrDamaged)
		data[i] ^= 0xff
	}
	_, err = Format{Kind: "test"}.OpenWhole(data)
	require.ErrorIs(t, err, ErrNewer)
	_, err = Format{Kind: "else", Version: 1}.OpenWhole(data)
	require.ErrorIs(t, err, ErrMismatch)
}
