package window_test

import (
	"runtime"
	"testing"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/window"
)

type payload = *[64]byte

// lastOf has no Merge, so windows keep its events.
type lastOf struct{}

func (lastOf) Init(acc *payload)                  { *acc = nil }
func (lastOf) Add(acc *payload, values []payload) { *acc = values[len(values)-1] }
func (lastOf) Result(acc *payload) payload        { return *acc }

type mergedLastOf struct{ lastOf }

func (mergedLastOf) Merge(acc, later *payload) {
	if *later != nil {
		*acc = *later
	}
}

func TestNoValueOutlivesItsKey(t *testing.T) {
	for _, spec := range everyKind {
		for name, agg := range map[string]aggregate.Aggregator[payload, payload, payload]{"replayed": lastOf{}, "merged": mergedLastOf{}} {
			w, err := window.NewKeyed(mustParse(t, spec), agg, func(window.Result[int, payload]) {})
			require.NoError(t, err)
			var sent []weak.Pointer[[64]byte]
			for i := range 100 {
				p := new([64]byte)
				sent = append(sent, weak.Make(p))
				require.NoError(t, w.Add(0, at(4*i), p))
				w.Advance(at(2 * i))
			}
			w.Delete(0)
			runtime.GC()
			for i, p := range sent {
				require.Nil(t, p.Value(), "%s, %s: value %d", spec, name, i)
			}
			runtime.KeepAlive(w)
		}
	}
}

func TestKeyIsReleasedWithItsLastWindow(t *testing.T) {
	for _, spec := range []string{"4s", "4s/1s", "session:4s", "batch:5/4s"} {
		w, err := window.NewKeyed(mustParse(t, spec), aggregate.Count[int](), func(window.Result[any, int64]) {})
		require.NoError(t, err)
		deleted, expired := new([64]byte), new([64]byte)
		keys := []weak.Pointer[[64]byte]{weak.Make(deleted), weak.Make(expired)}
		require.NoError(t, w.AddBatch([]any{deleted, expired}, []window.Time{0}, []int{1, 1}))
		w.Delete(deleted)
		w.Advance(at(4))
		runtime.GC()
		require.Nil(t, keys[0].Value(), "%s: deleted", spec)
		require.Nil(t, keys[1].Value(), "%s: expired", spec)
		runtime.KeepAlive(w)
	}
}

func TestRoomOfABurstServesOtherKeysOnceItHasPassed(t *testing.T) {
	const keys, burst = 100, 1000
	w := newSum[int](t, "1s", window.Options{})
	testkit.Budget(t, mebibyte, func() {
		for key := range keys {
			for second := range burst + 2 {
				if second >= burst {
					second += keys * burst // these two keep the key, and its queue
				}
				if err := w.Add(key, at(key*burst+second), 1); err != nil {
					t.Fatal(err)
				}
			}
			w.Advance(at((key + 1) * burst))
		}
	})
	require.Equal(t, keys, w.Stats().Keys)
}
