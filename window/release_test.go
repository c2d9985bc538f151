package window_test

import (
	"runtime"
	"testing"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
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
