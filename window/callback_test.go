package window_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/window"
)

// crowded returns a window in which key a, and the other keys together, each have
// more results to come than are delivered at once.
func crowded(t *testing.T, spec string) *recorder {
	w := record(t, spec, window.Options{})
	for i := range 300 {
		w.add("a", 2*i, fmt.Sprint(i%10))
		w.add(fmt.Sprint(i), i%3, "-")
	}
	w.lines = nil
	return w
}

// byKey returns the results, each key's in the order in which they came.
func (r *recorder) byKey() []string {
	slices.SortStableFunc(r.lines, func(a, b string) int {
		return strings.Compare(a[:strings.IndexByte(a, '[')], b[:strings.IndexByte(b, '[')])
	})
	return r.lines
}

func TestCallFromEmitActsAsIfItCameAfterTheCallThatEmits(t *testing.T) {
	outer := map[string]func(*recorder){
		"Advance": func(w *recorder) { w.Advance(at(400)) },
		"Delete":  func(w *recorder) { w.Delete("a") },
		"Close":   (*recorder).Close,
	}
	inner := map[string]func(*recorder) error{
		"Add": func(w *recorder) error { return w.Add("a", at(401), "x") },
		"AddBatch, Advance": func(w *recorder) error {
			defer w.Advance(at(410))
			return w.AddBatch([]string{"a", "b", "a"}, []window.Time{at(1), at(399), at(402)}, []string{"x", "y", "z"})
		},
		"Delete": func(w *recorder) error { w.Delete("a"); w.Delete("299"); return nil },
		"Close":  func(w *recorder) error { w.Close(); return nil },
	}
	for _, spec := range []string{"1s", "7s/2s", "session:1s", "batch:500/1000s"} {
		for outerName, outer := range outer {
			for innerName, inner := range inner {
				t.Run(spec+"/"+outerName+"/"+innerName, func(t *testing.T) {
					after, within := crowded(t, spec), crowded(t, spec)
					outer(after)
					want := inner(after)
					call := func(window.Result[string, string]) {
						within.then = nil
						require.Equal(t, want, inner(within))
					}
					within.then = call
					if outer(within); within.then != nil { // nothing was due
						call(window.Result[string, string]{})
					}
					require.Equal(t, after.Stats(), within.Stats())
					after.Close()
					within.Close()
					require.Equal(t, after.byKey(), within.byKey())
				})
			}
		}
	}
}

func TestCurrentFromEmitIsAWindowYetToCome(t *testing.T) {
	for _, spec := range []string{"1s", "7s/2s", "session:1s"} {
		for _, end := range []func(*recorder){(*recorder).Close, func(w *recorder) { w.Advance(at(400)); w.Close() }} {
			w, fired := crowded(t, spec), map[window.Time]string{}
			var seen []window.Result[string, string]
			w.then = func(r window.Result[string, string]) {
				if r.Key == "a" {
					fired[r.End] = r.Value
				}
				if current, ok := w.Current("a"); ok {
					require.NotContains(t, fired, current.End, spec)
					seen = append(seen, current)
				}
			}
			end(w)
			for _, current := range seen {
				require.Equal(t, fired[current.End], current.Value, spec)
			}
		}
	}
}

func TestCloseFromEmitEndsTheBatch(t *testing.T) {
	w := record(t, "1s", lag(0))
	w.then = func(window.Result[string, string]) { w.Close() }
	err := w.AddBatch([]string{"a", "a", "a"}, []window.Time{0, at(1), at(1)}, []string{"x", "y", "z"})
	require.ErrorIs(t, err, window.ErrClosed)
	require.ErrorContains(t, err, "2 events of the batch to go")
	w.expect("a[0,1)x")
}

func TestAddIsRefusedIfWhatWasDueClosesTheEngine(t *testing.T) {
	behind, ahead := record(t, "1s", window.Options{}), record(t, "1s", window.Options{})
	behind.add("a", 0, "x")
	ahead.Advance(at(5))
	first, err := behind.AppendSnapshot(nil)
	require.NoError(t, err)
	second, err := ahead.AppendSnapshot(nil)
	require.NoError(t, err)

	w := record(t, "1s", window.Options{})
	require.NoError(t, w.Restore(first, second))
	w.then = func(window.Result[string, string]) { w.Close() }
	require.ErrorIs(t, w.Add("b", at(9), "y"), window.ErrClosed)
}

func TestResultsThatCauseOneAnotherAreNotAllHeld(t *testing.T) {
	const chain = 100_000
	var w *window.Keyed[int, int64, int64]
	w, err := window.NewKeyed(mustParse(t, "1s"), aggregate.Sum[int64](), func(r window.Result[int, int64]) {
		if r.Value < chain && w.Add(r.Key, r.End, r.Value+1) == nil {
			w.Advance(r.End + at(1))
		}
	})
	require.NoError(t, err)
	require.NoError(t, w.Add(0, 0, 1))
	testkit.Budget(t, mebibyte, func() { w.Advance(at(1)) })
	require.EqualValues(t, chain, w.Stats().Results)
}
