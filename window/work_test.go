package window_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/model"
	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/window"
)

// bridgings returns orders in which the odd seconds below n join the even ones into one session.
func bridgings(n int) map[string][]int {
	var even, odd []int
	for second := 0; second < n; second += 2 {
		even, odd = append(even, second), append(odd, second+1)
	}
	backwards, shuffled := slices.Clone(odd), slices.Clone(odd)
	slices.Reverse(backwards)
	random := rand.New(rand.NewPCG(1, 1))
	random.Shuffle(len(odd), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	outwards := slices.Clone(odd)
	slices.SortStableFunc(outwards, func(a, b int) int { return max(a-n/2, n/2-a) - max(b-n/2, n/2-b) })
	return map[string][]int{
		"forwards": slices.Concat(even, odd), "backwards": slices.Concat(even, backwards),
		"outwards": slices.Concat(even, outwards), "shuffled": slices.Concat(even, shuffled),
	}
}

func TestSessionsBridgeInLinearWorkInAnyDirection(t *testing.T) {
	const events = 2000
	for name, seconds := range bridgings(events) {
		var copied, calls int
		agg := aggregate.Pair(list{&copied}, tally{calls: &calls})
		sessions := 0
		w, err := window.NewKeyed(mustParse(t, "session:1s"), agg, func(window.Result[int, aggregate.Both[int, int]]) {
			sessions++
		})
		require.NoError(t, err)
		for _, second := range seconds {
			require.NoError(t, w.Add(0, at(second), 1))
		}
		w.Close()
		require.Equal(t, 1, sessions, name)
		assert.Less(t, calls, 2*events, name)
		assert.Less(t, copied, 6*events, name)
	}
}

func TestBridgedSessionsKeepTheOrderOfTheirValues(t *testing.T) {
	for name, seconds := range bridgings(200) {
		config := model.Config{Spec: mustParse(t, "session:1s")}
		want, got := model.New[int, int64](config), map[int][]window.Result[int, []int64]{}
		w, err := window.NewKeyed(config.Spec, pinned{}, func(r window.Result[int, []int64]) {
			got[0] = append(got[0], r)
		})
		require.NoError(t, err)
		for _, second := range seconds {
			want.Add(0, at(second), int64(second))
			require.NoError(t, w.Add(0, at(second), int64(second)))
		}
		want.Close()
		w.Close()
		require.Equal(t, want.Results, got, name)
	}
}

func TestNoAddAfterABatchDoesWorkInProportionToTheWindow(t *testing.T) {
	const size = 6000
	for _, slide := range []int{1, 2, 7} {
		spec, calls, worst := fmt.Sprint(size, "/", slide), 0, 0
		w := newCount(t, spec, tally{calls: &calls})
		k, err := window.NewKeyed(mustParse(t, spec), tally{calls: &calls}, ignore[int, int])
		require.NoError(t, err)
		random, zeros := rand.New(rand.NewPCG(1, 1)), make([]int, 2*size)
		for range 80 {
			n := random.IntN([]int{10, size / 10, size / 2, 2 * size}[random.IntN(4)])
			w.AddBatch(nil, zeros[:n])
			require.NoError(t, k.AddBatch(zeros[:n], nil, zeros[:n]))
			for range random.IntN(300) {
				for _, add := range []func(){func() { w.Add(1) }, func() { _ = k.Add(0, 0, 1) }} {
					before := calls
					add()
					worst = max(worst, calls-before)
				}
			}
			if random.IntN(4) == 0 {
				w.Current()
				k.Current(0)
			}
		}
		assert.Less(t, worst, 80, spec)
	}
}

func TestNoAddAfterARestoreDoesWorkInProportionToTheWindow(t *testing.T) {
	const size = 3000
	for _, filled := range []int{10, size / 3, size - 10, size, size + size/3} {
		calls, worst := 0, 0
		agg, spec := tally{calls: &calls}, fmt.Sprint(size, "/1")
		w := newCount(t, spec, agg)
		w.AddBatch(nil, make([]int, filled))
		snapshot, err := w.AppendSnapshot(nil)
		require.NoError(t, err)
		w = newCount(t, spec, agg)
		require.NoError(t, w.Restore(snapshot))
		for range 2 * size {
			before := calls
			w.Add(1)
			worst = max(worst, calls-before)
		}
		assert.Less(t, worst, 80, "after %d values", filled)
	}
}

// Windows this long are scanned in steps, even by the vector kernels.
func TestLongCountWindowMatchesPrefixSumsThroughAddAndAddBatch(t *testing.T) {
	for _, size := range []int{1030, 2500, 17_000} {
		w, random := newCount(t, fmt.Sprint(size, "/1"), aggregate.Sum[int64]()), rand.New(rand.NewPCG(2, 2))
		sums, got := []int64{0}, []int64(nil)
		for len(got) < 6*size {
			values := make([]int64, random.IntN(size/(1+random.IntN(20))))
			for i := range values {
				values[i] = random.Int64N(1 << 30)
				sums = append(sums, sums[len(sums)-1]+values[i])
			}
			if random.IntN(3) == 0 {
				got = w.AddBatch(got, values)
				continue
			}
			for _, v := range values {
				sum, _ := w.Add(v)
				got = append(got, sum)
			}
		}
		for i, sum := range got {
			if want := sums[i+1] - sums[max(0, i+1-size)]; sum != want {
				t.Fatalf("size %d: result %d is %d, want %d", size, i, sum, want)
			}
		}
	}
}

func isAlive(p weak.Pointer[[64]byte]) bool { return p.Value() != nil }

func TestValuesCanBeCollectedOnceTheyHaveLeftALiveKey(t *testing.T) {
	byAge := func(p payload) int { return -int(p[0])<<8 - int(p[1]) } // the oldest is the greatest
	t.Run("First", valuesLeave(aggregate.First[payload]()))
	t.Run("Last", valuesLeave(aggregate.Last[payload]()))
	t.Run("MaxBy", valuesLeave(aggregate.MaxBy(byAge)))
	t.Run("Distinct", valuesLeave(aggregate.Distinct[payload]()))
	t.Run("Merge", valuesLeave(mergedLastOf{}))
	t.Run("no Merge", valuesLeave(lastOf{}))
	t.Run("Pair", valuesLeave(aggregate.Pair(aggregate.First[payload](), aggregate.Collect[payload]())))
	t.Run("Pair with Merge", valuesLeave(aggregate.Pair(aggregate.MaxBy(byAge), aggregate.Distinct[payload]())))
}

// valuesLeave gives a key a value a second, a few of them behind the watermark.
func valuesLeave[Acc, Out any](agg aggregate.Aggregator[payload, Acc, Out]) func(*testing.T) {
	return func(t *testing.T) {
		const values = 400
		type trial struct {
			spec   string
			span   int
			engine any
			sent   []weak.Pointer[[64]byte]
		}
		var trials []trial
		for spec, span := range map[string]int{
			"5": 5, "9/1": 9, "9/2": 10, "100/1": 100, "5s": 5, "9s/1s": 9, "100s/3s": 100, "batch:5/9s": 5,
		} {
			for _, longest := range []int{1, 60} {
				w, err := window.NewKeyed(mustParse(t, spec), agg, ignore[int, Out], lag(0))
				require.NoError(t, err)
				random, sent := rand.New(rand.NewPCG(3, 3)), []weak.Pointer[[64]byte](nil)
				for len(sent) < values {
					n := 1 + random.IntN(longest)
					times, batch := make([]window.Time, n), make([]payload, n)
					for i := range batch {
						batch[i], times[i] = &[64]byte{byte(len(sent) >> 8), byte(len(sent))}, at(len(sent))
						sent = append(sent, weak.Make(batch[i]))
						if len(sent)%150 == 0 {
							times[i] -= at(4)
						}
					}
					require.NoError(t, w.AddBatch(make([]int, n), times, batch))
					w.Current(0)
				}
				trials = append(trials, trial{spec, span, w, sent})
			}
		}
		runtime.GC()
		for _, trial := range trials {
			left := trial.sent[:len(trial.sent)-trial.span]
			kept := slices.IndexFunc(left, isAlive)
			assert.Equal(t, -1, kept, "%s keeps that value of %d", trial.spec, len(trial.sent))
		}
		runtime.KeepAlive(trials)
	}
}

func TestAddKeepsNoValueThatItsAggregatorDoesNot(t *testing.T) {
	for _, spec := range everyKind {
		w, err := window.NewKeyed(mustParse(t, spec), aggregate.Count[payload](), ignore[int, int64])
		require.NoError(t, err)
		value := new([64]byte)
		sent := weak.Make(value)
		require.NoError(t, w.Add(0, 0, value))
		runtime.GC()
		require.Nil(t, sent.Value(), spec)
		runtime.KeepAlive(w)
	}
}

func TestCountDropsValuesThatHaveLeft(t *testing.T) {
	for _, size := range []int{3, 40, 700} {
		w := newCount(t, fmt.Sprint(size, "/1"), aggregate.First[payload]())
		var sent []weak.Pointer[[64]byte]
		for round := range 7 {
			batch := make([]payload, size*2/3)
			for i := range batch {
				batch[i] = new([64]byte)
				sent = append(sent, weak.Make(batch[i]))
				if round%2 == 0 {
					w.Add(batch[i])
				}
			}
			if round%2 == 1 {
				w.AddBatch(nil, batch)
			}
		}
		runtime.GC()
		for i, p := range sent {
			require.Equal(t, i > len(sent)-size, p.Value() != nil, "size %d: value %d of %d", size, i, len(sent))
		}
		runtime.KeepAlive(w)
	}
}

func TestKeysCanBeCollectedAfterTheirRowsHaveMoved(t *testing.T) {
	for _, spec := range []string{"20s", "1m/20s", "session:30s", "batch:500/30s", "5/1"} {
		w := newSum[payload](t, spec, inOrder(t, spec, 30*time.Second))
		var lasting []payload
		var sent []weak.Pointer[[64]byte]
		for n := range 5000 {
			key := new([64]byte)
			sent = append(sent, weak.Make(key))
			if n%100 == 0 {
				lasting = append(lasting, key)
			}
			require.NoError(t, w.Add(key, 0, 1))
		}
		for second := 0; second < 300; second += 10 {
			require.NoError(t, w.AddBatch(lasting, []window.Time{at(second)}, make([]int64, len(lasting))))
		}
		w.Advance(at(400))
		testkit.LiveHeap()
		require.False(t, slices.ContainsFunc(sent, isAlive), spec)
		runtime.KeepAlive(w)
	}
}

// boxedTally is a tally whose accumulator may grow, as far as a window can tell.
type boxedTally struct{ calls *int }

func (boxedTally) Init(acc **int)     { *acc = nil }
func (boxedTally) Add(**int, []int)   {}
func (boxedTally) Result(**int) int   { return 0 }
func (s boxedTally) Merge(_, _ **int) { *s.calls++ }

func TestResultOfAnAccumulatorThatMayGrowMergesAFewForEachLevel(t *testing.T) {
	const size = 2000
	calls := 0
	newCount(t, fmt.Sprint(size, "/1"), boxedTally{&calls}).AddBatch(nil, make([]int, 2*size))
	require.Less(t, calls/(2*size), 60)
}

func TestSessionsBridgedFromTheirEndsLeaveNothingBehind(t *testing.T) {
	g, seconds := newGauge[int](t, "session:1s", bag{}, window.Options{}), bridgings(200)["backwards"]
	for range 200 {
		for _, second := range seconds {
			g.add(0, second, 1)
		}
		g.Delete(0)
	}
	require.Less(t, g.held(), int64(200<<10))
}

func TestOneLongKeyDoesNotMakeEachDeletionCostly(t *testing.T) {
	w, err := window.NewKeyed(window.TumblingCount(10), aggregate.Count[int](), ignore[string, int64])
	require.NoError(t, err)
	long := strings.Repeat("k", 1<<20)
	require.NoError(t, w.Add(long, 0, 0))

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range 1000 {
		require.NoError(t, w.Add("short", 0, 0))
		require.True(t, w.Delete("short"))
	}
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(4*len(long)))
}

func TestBatchIntoTheLongestSlideFiresNothing(t *testing.T) {
	same := func(v int) int { return v }
	w, err := window.NewCount(window.TumblingCount(window.MaxCount), aggregate.Field(same, aggregate.Sum[int]()))
	require.NoError(t, err)
	require.Empty(t, w.AddBatch(nil, []int{1, 2, 3}))
	sum, _ := w.Current()
	require.Equal(t, 6, sum)
}
