package window_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/window"
)

func skipUnderRace(t *testing.T) {
	if testkit.Race {
		t.Skip("one goroutine, and slow under the race detector")
	}
}

// gauge is an engine whose heap is measured.
type gauge[K comparable, Out any] struct {
	*window.Keyed[K, int64, Out]
	t      *testing.T
	before int64
}

func newGauge[K comparable, Acc, Out any](
	t *testing.T, spec string, agg aggregate.Aggregator[int64, Acc, Out], options window.Options,
) gauge[K, Out] {
	skipUnderRace(t)
	before := liveHeap()
	w, err := window.NewKeyed(mustParse(t, spec), agg, ignore[K, Out], options)
	require.NoError(t, err)
	return gauge[K, Out]{w, t, before}
}

// liveHeap is testkit.LiveHeap for code that has no sync.Pool, at half the cost.
func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func (g gauge[K, Out]) held() int64 {
	defer runtime.KeepAlive(g.Keyed)
	return liveHeap() - g.before
}

func (g gauge[K, Out]) add(key K, second int, value int64) {
	if err := g.Add(key, at(second), value); err != nil {
		g.t.Fatal(err)
	}
}

func (g gauge[K, Out]) addRun(key K, second int, values []int64) {
	require.NoError(g.t, g.AddBatch(slices.Repeat([]K{key}, len(values)), []window.Time{at(second)}, values))
}

// inOrder has events move time, and the keys of a count window time out.
func inOrder(t *testing.T, spec string, idle time.Duration) window.Options {
	options := lag(0)
	if mustParse(t, spec).Kind() == window.KindCount {
		options.IdleTimeout = idle
	}
	return options
}

func upTo(n int) []int64 {
	values := make([]int64, n)
	for i := range values {
		values[i] = int64(i)
	}
	return values
}

// bag keeps its values, and has Merge but no Retract.
type bag struct{}

func (bag) Init(acc *[]int64)                { *acc = (*acc)[:0] }
func (bag) Add(acc *[]int64, values []int64) { *acc = append(*acc, values...) }
func (bag) Merge(acc, later *[]int64)        { *acc = append(*acc, *later...) }
func (bag) Result(acc *[]int64) int          { return len(*acc) }

func TestHeapIsFlatWhicheverKeyIsBusy(t *testing.T) {
	for _, spec := range []string{"1s", "3s/1s", "session:500ms", "batch:5000/1s", "5000", "4000/1000", "4000/200"} {
		t.Run(spec, func(t *testing.T) {
			heapIsFlat(t, spec, aggregate.Distinct[int64]())
			heapIsFlat(t, spec, bag{})
			heapIsFlat(t, spec, withoutMerge(bag{}))
		})
	}
}

func heapIsFlat[Acc, Out any](t *testing.T, spec string, agg aggregate.Aggregator[int64, Acc, Out]) {
	const keys = 130
	g, burst := newGauge[int](t, spec, agg, inOrder(t, spec, 2*time.Second)), upTo(3000)
	var early int64
	for second := range keys {
		for key := range keys {
			// A count window holds a burst until its key has timed out.
			if sinceBusy := second - key; sinceBusy < 1 || sinceBusy > 3 {
				g.add(key, second, 1)
			}
		}
		g.addRun(second, second, burst)
		if second == 40 {
			early = g.held()
		}
	}
	assert.Less(t, g.held(), early+early/2+128<<10, "%T", agg)
}

var spikeSpecs = []string{"10s", "30s/10s", "session:30s", "batch:50/30s", "50", "50/5", "1h", "1h/10m"}

func TestMemoryGoesBackAfterASpikeOfKeys(t *testing.T) {
	text := func(n int) string { return fmt.Sprint("a key with a long name ", n) }
	for _, spec := range spikeSpecs {
		t.Run(spec, func(t *testing.T) {
			spikeOfKeysPasses(t, spec, 10, aggregate.Sum[int64](), func(n int) int { return n })
			spikeOfKeysPasses(t, spec, 1000, aggregate.Sum[int64](), text)
			spikeOfKeysPasses(t, spec, 1000, aggregate.Pair(aggregate.Distinct[int64](), bag{}), text)
		})
	}
}

// spikeOfKeysPasses has some of the spike's keys go on, which are scattered among the others.
func spikeOfKeysPasses[K comparable, Acc, Out any](
	t *testing.T, spec string, lasting int, agg aggregate.Aggregator[int64, Acc, Out], keyOf func(int) K,
) {
	const spike = 30_000
	keys, ones := make([]K, lasting), slices.Repeat([]int64{1}, lasting)
	for i := range keys {
		keys[i] = keyOf(i * spike / lasting)
	}
	g := newGauge[K](t, spec, agg, inOrder(t, spec, 30*time.Second))
	size, slide := mustParse(t, spec).Duration()
	for _, second := range []int{0, int(slide.Seconds()) % max(1, int(size.Seconds()))} {
		for n := range spike {
			g.add(keyOf(n), second, 1)
		}
	}
	peak, end := g.held(), int((size + slide).Seconds())
	for second := 0; second < end+300; second += 20 {
		if second < end-600 {
			second += 280
		}
		require.NoError(t, g.AddBatch(keys, []window.Time{at(second)}, ones))
		for range 4 {
			g.add(keys[0], second, 1)
		}
	}
	assert.Less(t, g.held(), peak/5, "%d keys of type %T, %T", lasting, keys[0], agg)
	runtime.KeepAlive(keys)
}

func TestMemoryGoesBackAfterKeysAreDeleted(t *testing.T) {
	for _, spec := range []string{"50", "50/1", "600/300"} {
		t.Run(spec, func(t *testing.T) {
			deletedKeysPass(t, spec, aggregate.Sum[int64]())
			deletedKeysPass(t, spec, aggregate.Distinct[int64]())
		})
	}
}

func deletedKeysPass[Acc, Out any](t *testing.T, spec string, agg aggregate.Aggregator[int64, Acc, Out]) {
	const spike, every = 30_000, 300
	g := newGauge[int](t, spec, agg, window.Options{})
	for n := range 2 * spike {
		g.add(n/2, 0, 1)
	}
	peak := g.held()
	for key := range spike {
		if key%every != 0 {
			g.Delete(key)
		}
	}
	for n := range 12_000 {
		g.add(n*every%spike, 0, 1)
	}
	assert.Less(t, g.held(), peak/5, "%T", agg)
}

// The lasting keys' panes were made during the spike, and their windows are too long to have moved on.
func TestKeysWithManyPanesDoNotPinTheMemoryOfASpike(t *testing.T) {
	const spike, every = 6000, 60
	g := newGauge[int](t, "1000/1", bag{}, window.Options{})
	for n := range 20 * spike {
		g.add(n/20, 0, 1)
	}
	for key := range spike {
		if key%every != 0 {
			g.Delete(key)
		}
	}
	fresh := newGauge[int](t, "1000/1", bag{}, window.Options{})
	for n := range 20 * spike / every {
		fresh.add(n/20, 0, 1)
	}
	goOn := func(g gauge[int, int]) int64 {
		for range 10_000 {
			g.add(-1, 0, 1)
			g.Delete(-1)
		}
		return g.held()
	}
	want := goOn(fresh)
	assert.Less(t, goOn(g), 3*want)
}

func TestMemoryGoesBackAfterTheSpikeOfOneKey(t *testing.T) {
	for _, spec := range []string{"10s", "30s/10s", "session:5s", "batch:200000/30s", "200000", "1h", "1h/10m"} {
		t.Run(spec, func(t *testing.T) {
			spikeOfValuesPasses(t, spec, aggregate.Distinct[int64]())
			spikeOfValuesPasses(t, spec, bag{})
			if spec != "1h" { // without Merge, the values of an open window cannot move to a smaller accumulator
				spikeOfValuesPasses(t, spec, withoutMerge(bag{}))
			}
		})
	}
}

func spikeOfValuesPasses[Acc, Out any](t *testing.T, spec string, agg aggregate.Aggregator[int64, Acc, Out]) {
	g := newGauge[int](t, spec, agg, inOrder(t, spec, 5*time.Second))
	g.add(1, 0, 1)
	g.addRun(0, 0, upTo(100_000))
	size, _ := mustParse(t, spec).Duration()
	for second := 10; second < int(size.Seconds())+300; second += 10 {
		for key := range 5 {
			g.add(4-key, second, 1)
		}
	}
	assert.Less(t, g.held(), int64(400<<10), "%T", agg)
}

func TestPanesOfOneKeysSpikeGoBack(t *testing.T) {
	for _, spec := range []string{"1s", "10s/1s", "session:500ms"} {
		g := newGauge[int](t, spec, aggregate.Sum[int64](), window.Options{})
		const spike = 60_000
		for second := range spike {
			g.add(0, second, 1)
		}
		peak := g.held()
		for second := spike; second < spike+300; second++ {
			g.add(0, second, 1)
			g.Advance(at(second))
		}
		assert.Less(t, g.held(), peak/5, spec)
	}
}

func TestSnapshotLeavesNoBufferBehind(t *testing.T) {
	for _, spec := range []string{"20000/1", "10h/1s", "session:500ms"} {
		g := newGauge[int](t, spec, aggregate.Sum[int64](), window.Options{})
		for second := range 20_000 {
			g.add(0, second, 1)
		}
		before := g.held()
		_, err := g.AppendSnapshot(nil)
		require.NoError(t, err)
		assert.Less(t, g.held(), before+32<<10, spec)
	}
}

func TestRingOfADeletedKeyIsReused(t *testing.T) {
	const keys = 50_000 // rings come a page at a time, so it takes many to see one that is not reused
	w := newSum[int](t, "100/1", window.Options{})
	testkit.Budget(t, 256<<10, func() {
		for key := range keys {
			if w.Add(key, 0, 1) != nil || !w.Delete(key) {
				t.Fatal("event refused")
			}
		}
	})
	require.EqualValues(t, keys, w.Stats().Results)
}

func TestSteadyLoadAllocatesNothingOverManyMinutes(t *testing.T) {
	for _, spec := range []string{"20s", "1m/20s", "5m", "15m/5m", "session:30s", "batch:7/1m", "12", "12/2"} {
		for name, drift := range map[string]int{"same keys": 0, "keys come and go": 5} {
			t.Run(spec+" "+name, func(t *testing.T) {
				staysWarm(t, spec, drift, aggregate.Sum[int64]())
				staysWarm(t, spec, drift, aggregate.Distinct[int64]())
				staysWarm(t, spec, drift, aggregate.Percentiles[int64]())
				staysWarm(t, spec, drift, aggregate.ApproxDistinct[int64]())
			})
		}
	}
}

// staysWarm gives each of a few keys an event every 20 seconds. The keys move on by drift each time.
func staysWarm[Acc, Out any](t *testing.T, spec string, drift int, agg aggregate.Aggregator[int64, Acc, Out]) {
	skipUnderRace(t)
	w, err := window.NewKeyed(mustParse(t, spec), agg, ignore[int, Out], inOrder(t, spec, time.Minute))
	require.NoError(t, err)
	keys, values, times, tick := make([]int, 100), make([]int64, 100), []window.Time{0}, 0
	minutes := func(n int) {
		for range 3 * n {
			tick++
			times[0] = at(20 * tick)
			for i := range keys {
				keys[i], values[i] = tick*drift+i, int64(1000+tick%15)
			}
			if w.AddBatch(keys, times, values) != nil {
				t.Fatal("events refused")
			}
		}
	}
	minutes(90)
	requireComesToRest(t, func() { minutes(30) }, "%T", agg)
}

// requireComesToRest requires that one of a few calls of f allocates nothing.
func requireComesToRest(t *testing.T, f func(), msgAndArgs ...any) {
	t.Helper()
	var before, after runtime.MemStats
	for range 5 {
		runtime.ReadMemStats(&before)
		f()
		runtime.ReadMemStats(&after)
		if after.Mallocs == before.Mallocs {
			return
		}
	}
	assert.Zero(t, after.Mallocs-before.Mallocs, msgAndArgs...)
}

func TestSteadyLoadWithABusyKeyAllocatesNothing(t *testing.T) {
	skipUnderRace(t)
	for _, spec := range []string{"20s", "1m/20s", "5m", "15m/5m"} {
		w, err := window.NewKeyed(mustParse(t, spec), aggregate.Distinct[int64](), ignore[int, int64], lag(0))
		require.NoError(t, err)
		keys, values, times := make([]int, 250), upTo(250), []window.Time{0}
		for i := range 50 {
			keys[5*i] = 1 + i // and key 0 has the rest
		}
		minutes := func(n int) {
			for range 3 * n {
				times[0] += at(20)
				if w.AddBatch(keys, times, values) != nil {
					t.Fatal("events refused")
				}
			}
		}
		minutes(90)
		requireComesToRest(t, func() { minutes(30) }, spec)
	}
}

// set is a user's aggregator whose accumulator grows, and that cannot retract.
type set struct{}

func (set) Result(acc *map[int64]struct{}) int { return len(*acc) }

func (set) Init(acc *map[int64]struct{}) {
	clear(*acc)
	if *acc == nil {
		*acc = map[int64]struct{}{}
	}
}

func (set) Add(acc *map[int64]struct{}, values []int64) {
	for _, v := range values {
		(*acc)[v] = struct{}{}
	}
}

func (set) Merge(acc, later *map[int64]struct{}) {
	for v := range *later {
		(*acc)[v] = struct{}{}
	}
}

// wrapped hides all but Merge of an aggregator's optional methods.
func wrapped[Acc, Out any](agg aggregate.Mergeable[int64, Acc, Out]) aggregate.Aggregator[int64, Acc, Out] {
	return struct {
		aggregate.Mergeable[int64, Acc, Out]
	}{agg}
}

func TestMemoryOfASlidingWindowIsLinear(t *testing.T) {
	distinct, percentiles := aggregate.Distinct[int64](), aggregate.Percentiles[int64]()
	t.Run("a user's set", slidesInLinearMemory(set{}))
	t.Run("wrapped Distinct", slidesInLinearMemory(wrapped(distinct)))
	t.Run("Percentiles", slidesInLinearMemory(percentiles))
	t.Run("ApproxDistinct", slidesInLinearMemory(aggregate.ApproxDistinct[int64]()))
	t.Run("Pair with Sum", slidesInLinearMemory(aggregate.Pair(distinct, aggregate.Sum[int64]())))
	t.Run("Pair of Pairs", slidesInLinearMemory(aggregate.Pair(aggregate.Pair(bag{}, percentiles), distinct)))
}

func slidesInLinearMemory[Acc, Out any](agg aggregate.Aggregator[int64, Acc, Out]) func(*testing.T) {
	return func(t *testing.T) {
		const panes = 600 // a suffix for each would hold every value 300 times
		for _, spec := range []string{fmt.Sprint(panes, "/1"), fmt.Sprint(panes, "s/1s")} {
			g, random := newGauge[int](t, spec, agg, lag(0)), rand.New(rand.NewPCG(1, 1))
			for second := range 2*panes + 10 {
				g.add(0, second, random.Int64N(1<<30))
			}
			assert.Less(t, g.held()/panes, int64(1000), "bytes a value under %s", spec)
		}
	}
}

func TestCurrentLeavesASteadyLoadWithoutAllocation(t *testing.T) {
	skipUnderRace(t)
	w, err := window.NewKeyed(mustParse(t, "10s/1s"), aggregate.Percentiles[int](), ignore[int, aggregate.Distribution], lag(1))
	require.NoError(t, err)
	var now window.Time
	source := new(rand.PCG)
	random := rand.New(source)
	feed := func() {
		source.Seed(1, 1)
		for i := range 10_000 {
			now = now.Add(25 * time.Millisecond)
			if w.Add(random.IntN(2), now-window.Time(random.Int64N(int64(at(4)))), random.IntN(1000)) != nil {
				t.Fatal("event refused")
			}
			if i%50 == 0 {
				w.Current(0)
			}
		}
	}
	for range 40 {
		feed()
	}
	requireComesToRest(t, feed)
}

func TestMemoryGoesBackInAFewCallsThatMoveTimeFar(t *testing.T) {
	g := newGauge[int](t, "10s", aggregate.Sum[int64](), window.Options{})
	for key := range 400_000 {
		g.add(key, 0, 1)
	}
	peak := g.held()
	for minute := 1; minute <= 4; minute++ {
		g.Advance(at(60 * minute))
	}
	assert.Less(t, g.held(), peak/10)
}
