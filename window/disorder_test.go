package window_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/internal/model"
	"github.com/sash/sash/window"
)

// Drawn streams are too short for a key to queue many panes, spill them to a tree,
// and queue others behind that.
func TestLongWindowsWithStragglersMatchModel(t *testing.T) {
	for seed, spec := range []window.Spec{window.SlidingDuration(100, 1), window.SlidingDuration(151, 3), window.TumblingDuration(2)} {
		random, config := rand.New(rand.NewPCG(uint64(seed), 0)), model.Config{Spec: spec}
		want, got := model.New[int, int64](config), map[int][]window.Result[int, uint64]{}
		w, err := window.NewKeyed(spec, model.Digest{}, func(r window.Result[int, uint64]) { got[r.Key] = append(got[r.Key], r) })
		require.NoError(t, err)
		var batch []window.Event[int, int64]
		for now := range window.Time(3000) {
			// Key 0 is hardly ever far behind, and key 2 often. Now and then there is a lull.
			key, behind := random.IntN(3), random.IntN(4)
			if random.IntN(60>>(2*key)) == 0 {
				behind = random.IntN(200)
			}
			if now%1000 < 850 || random.IntN(20) == 0 {
				batch = append(batch, window.Event[int, int64]{Key: key, Time: now - window.Time(behind), Value: int64(now)})
				want.Add(key, now-window.Time(behind), int64(now))
			}
			if random.IntN(4) > 0 {
				continue
			}
			require.NoError(t, w.AddBatch(model.Columns(batch)))
			mark := now - now/1000*80 // the lag grows
			batch = batch[:0]
			want.Advance(mark)
			w.Advance(mark)
			if r, ok := want.Current(key); ok && random.IntN(4) == 0 {
				current, _ := w.Current(key)
				require.Equal(t, model.Apply(model.Digest{}, r), current, spec)
			}
		}
		require.NoError(t, w.AddBatch(model.Columns(batch)))
		want.Close()
		w.Close()
		require.Equal(t, model.ApplyAll(model.Digest{}, want), got, spec)
	}
}

// list keeps its values, and counts those that Merge copies.
type list struct{ copied *int }

func (list) Init(acc *[]int)              { *acc = (*acc)[:0] }
func (list) Add(acc *[]int, values []int) { *acc = append(*acc, values...) }
func (list) Result(acc *[]int) int        { return len(*acc) }

func (l list) Merge(acc, later *[]int) {
	*l.copied += len(*later)
	l.Add(acc, *later)
}

func TestSessionThatGrowsByBridgesIsNotCopiedForEach(t *testing.T) {
	const events = 2000
	for name, second := range map[string]func(int) int{
		"pairs change places":   func(i int) int { return i ^ 1 },
		"the odd ones are last": func(i int) int { return 2*(i%(events/2)) + i/(events/2) },
	} {
		var copied int
		var sizes []int
		w, err := window.NewKeyed(mustParse(t, "session:1s"), list{&copied}, func(r window.Result[int, int]) { sizes = append(sizes, r.Value) })
		require.NoError(t, err)
		for i := range events {
			require.NoError(t, w.Add(0, at(second(i)), i))
		}
		w.Close()
		require.Equal(t, []int{events}, sizes, name)
		require.Less(t, copied, 2*events, name)
	}
}

func TestManyKeysSlideAsFewDo(t *testing.T) {
	const keys = 20_000 // enough for the table to prefetch
	w := newSum[int](t, "3s/1s", window.Options{})
	for second := range 2 {
		for key := range keys {
			if err := w.Add(key, at(second*(key%2)), 1); err != nil {
				t.Fatal(err)
			}
		}
	}
	w.Advance(at(9))
	require.Equal(t, window.Stats{Aggregated: 2 * keys, Results: keys / 2 * (3 + 4)}, w.Stats())
}
