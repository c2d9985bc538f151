package window_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/model"
	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/window"
)

func TestResultsMatchModelWhileMemoryIsGivenBack(t *testing.T) {
	for i, c := range []struct {
		spec string
		idle time.Duration
	}{
		{"20s", 0}, {"90s", 0}, {"1m/10s", 0}, {"100s/45s", 0}, {"session:25s", 0}, {"batch:4/70s", 0},
		{"5", 0}, {"7/2", 0}, {"5", time.Minute}, {"6/1", time.Minute},
	} {
		config := model.Config{Spec: mustParse(t, c.spec), IdleTimeout: c.idle, Follow: true, Lag: time.Minute}
		t.Run(fmt.Sprint(c.spec, " idle ", c.idle), func(t *testing.T) {
			t.Parallel()
			if !testkit.Race {
				shrinkBesideModel(t, config, uint64(i), model.Digest{}, func(n int) int { return n })
			}
			shrinkBesideModel(t, config, uint64(100+i), eachWay(), func(n int) string { return fmt.Sprint("key", n) })
		})
	}
}

// The keys whose rows move last are the first to be due, one each second.
func TestWindowsFireOnTimeWhileTheirTimersMove(t *testing.T) {
	const lasting, every = 4000, 20
	for _, spec := range []string{"1s", "session:1s", "batch:5/1s", "5"} {
		options := inOrder(t, spec, time.Second)
		options.Watermark = window.Watermark{}
		w := newSum[int](t, spec, options)
		for key := range lasting * every {
			second := 0
			if key%every == 0 {
				second = lasting - key/every
			}
			require.NoError(t, w.Add(key, at(second), 1))
		}
		for second := range lasting + 1 {
			w.Advance(at(second + 1))
			require.EqualValues(t, lasting*(every-1)+second, w.Stats().Results, spec)
		}
	}
}

// shrinkBesideModel has a spike of keys pass, of which every twelfth goes on. A single event
// takes one step in shrinking, so the large call after it finds the rows half moved.
func shrinkBesideModel[K comparable, Acc, Out any](
	t *testing.T, config model.Config, seed uint64, agg aggregate.Aggregator[int64, Acc, Out], keyOf func(int) K,
) {
	const spike, every = 8400, 12
	r := &twins[K, Acc, Out]{
		t: t, config: config, agg: agg, random: rand.New(rand.NewPCG(seed, 1)), watermark: math.MinInt64,
		models: map[K]*model.Model[K, int64]{}, got: map[K][]window.Result[K, Out]{},
	}
	r.engine = r.newEngine()
	var passing []K
	for n := range spike {
		passing = append(passing, keyOf(n))
		if n%every == 0 {
			r.lasting = append(r.lasting, keyOf(n))
		}
	}
	r.addBatch(passing)
	for n, key := range passing {
		if n%every != 0 && config.Spec.Kind() == window.KindCount && config.IdleTimeout == 0 {
			r.delete(key)
		}
	}
	for tick := range 32 {
		r.now += at(15)
		keys := make([]K, len(r.lasting)/2)
		for i := range keys {
			keys[i] = r.anyKey()
		}
		r.addBatch(keys)
		r.add(r.anyKey())
		r.callsBack = true
		r.advance(r.now.Add(-config.Lag + 7*time.Second))
		r.add(r.anyKey())
		for range 3 {
			r.current(r.anyKey())
			r.delete(r.anyKey())
		}
		r.callsBack = false
		if tick >= 14 && tick < 26 && tick%2 == int(seed%2) {
			r.checkSnapshot()
		}
	}
	r.engine.Close()
	for key, m := range r.models {
		m.Advance(r.watermark)
		m.Close()
		if want := model.ApplyAll(agg, m)[key]; !reflect.DeepEqual(want, r.got[key]) {
			require.Equal(t, want, r.got[key], "key %v", key)
		}
	}
	require.Zero(t, r.engine.Stats().Keys)
}

// twins gives an engine and the model the same calls. Each key has a model of its own, which is
// brought up to the watermark only when it is used.
type twins[K comparable, Acc, Out any] struct {
	t      *testing.T
	config model.Config
	agg    aggregate.Aggregator[int64, Acc, Out]
	random *rand.Rand

	engine *window.Keyed[K, int64, Out]
	models map[K]*model.Model[K, int64]
	got    map[K][]window.Result[K, Out]

	lasting        []K
	now, watermark window.Time
	callsBack      bool // emit calls the engine now and then
}

func (r *twins[K, Acc, Out]) newEngine() *window.Keyed[K, int64, Out] {
	engine, err := window.NewKeyed(r.config.Spec, r.agg, r.emit, r.config.Options())
	require.NoError(r.t, err)
	return engine
}

func (r *twins[K, Acc, Out]) emit(result window.Result[K, Out]) {
	r.got[result.Key] = append(r.got[result.Key], result)
	if !r.callsBack {
		return
	}
	switch key := r.anyKey(); r.random.IntN(200) {
	case 0:
		r.delete(key)
	case 1:
		r.current(key)
	case 2, 3:
		r.add(key)
	}
}

func (r *twins[K, Acc, Out]) add(key K) {
	t, value := r.nextEvent(key)
	require.NoError(r.t, r.engine.Add(key, t, value))
}

func (r *twins[K, Acc, Out]) anyKey() K { return r.lasting[r.random.IntN(len(r.lasting))] }

func (r *twins[K, Acc, Out]) model(key K) *model.Model[K, int64] {
	if r.models[key] == nil {
		r.models[key] = model.New[K, int64](r.config)
	}
	r.models[key].Advance(r.watermark)
	return r.models[key]
}

// nextEvent makes up an event, some of them behind the watermark, and adds it to the model.
func (r *twins[K, Acc, Out]) nextEvent(key K) (window.Time, int64) {
	t, value := r.now-at(r.random.IntN(90)*r.random.IntN(2)), r.random.Int64N(1000)
	m := r.model(key)
	m.Add(key, t, value)
	r.watermark = m.Watermark()
	return t, value
}

func (r *twins[K, Acc, Out]) addBatch(keys []K) {
	times, values := make([]window.Time, len(keys)), make([]int64, len(keys))
	for i, key := range keys {
		times[i], values[i] = r.nextEvent(key)
	}
	require.NoError(r.t, r.engine.AddBatch(keys, times, values))
}

func (r *twins[K, Acc, Out]) advance(t window.Time) {
	r.watermark = max(r.watermark, t)
	r.engine.Advance(t)
	for range 50 {
		key := r.anyKey()
		require.Len(r.t, r.got[key], len(r.model(key).Results[key]), "a result of key %v is early or held back", key)
	}
}

func (r *twins[K, Acc, Out]) delete(key K) {
	if want := r.model(key).Delete(key); want != r.engine.Delete(key) {
		r.t.Fatalf("Delete(%v) is not %v", key, want)
	}
}

func (r *twins[K, Acc, Out]) current(key K) { r.requireCurrent(r.engine, key) }

func (r *twins[K, Acc, Out]) requireCurrent(engine *window.Keyed[K, int64, Out], key K) {
	want, wantOK := r.model(key).Current(key)
	got, ok := engine.Current(key)
	require.Equal(r.t, wantOK, ok, "key %v", key)
	if ok {
		require.Equal(r.t, model.Apply(r.agg, want), got)
	}
}

func (r *twins[K, Acc, Out]) checkSnapshot() {
	snapshot, err := r.engine.AppendSnapshot(nil)
	require.NoError(r.t, err)
	restored := r.newEngine()
	require.NoError(r.t, restored.Restore(snapshot))
	require.Equal(r.t, r.engine.Stats().Keys, restored.Stats().Keys)
	for range 30 {
		r.requireCurrent(restored, r.anyKey())
	}
}
