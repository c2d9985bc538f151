package migrate_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/model"
	"github.com/sash/sash/internal/snapshot"
	"github.com/sash/sash/window"
)

// The files in testdata were written by commit 4ce48af, and no later code can make them.
// In each, a key's i-th value is values(n)[i]. A window.Keyed has a key for each of
// several moments, which is named by its number of events.

func values(n int) []int64 {
	all := make([]int64, n)
	for i := range int64(n) {
		all[i] = (7*i*i + i) % 251
	}
	return all
}

// list is a mergeable aggregator whose accumulator has the layout of kept values.
type list struct{}

func (list) String() string                   { return "list" }
func (list) Init(acc *[]int64)                { *acc = (*acc)[:0] }
func (list) Add(acc *[]int64, values []int64) { *acc = append(*acc, values...) }
func (list) Merge(acc, later *[]int64)        { *acc = append(*acc, *later...) }
func (list) Result(acc *[]int64) []int64      { return slices.Clone(*acc) }

// hidden cannot be stored.
type hidden struct{ n int64 }

// subject is an aggregator without its types.
type subject struct {
	name     string
	naive    func(values []int64) any
	newKeyed func(*testing.T, window.Spec) stream
	newCount func(*testing.T, window.Spec) stream
}

// stream is a window.Keyed, or a window.Count that ignores keys.
type stream struct {
	add     func(key string, value int64) (result any, fired bool)
	current func(key string) (result any, ok bool)
	save    func([]byte) ([]byte, error)
	restore func([]byte) error
}

func subjectOf[Acc, Out any](name string, agg aggregate.Aggregator[int64, Acc, Out]) subject {
	s := subject{name: name}
	s.naive = func(values []int64) any {
		return model.Apply(agg, window.Result[string, []int64]{Value: values}).Value
	}
	s.newKeyed = func(t *testing.T, spec window.Spec) stream {
		var last any
		w, err := window.NewKeyed(spec, agg, func(r window.Result[string, Out]) { last = r.Value }, window.Options{})
		require.NoError(t, err)
		return stream{
			add: func(key string, value int64) (any, bool) {
				last = nil
				require.NoError(t, w.Add(key, 0, value))
				return last, last != nil
			},
			current: func(key string) (any, bool) {
				r, ok := w.Current(key)
				return r.Value, ok
			},
			save:    w.AppendSnapshot,
			restore: func(data []byte) error { return w.Restore(data) },
		}
	}
	s.newCount = func(t *testing.T, spec window.Spec) stream {
		w, err := window.NewCount(spec, agg)
		require.NoError(t, err)
		return stream{
			add:     func(_ string, value int64) (any, bool) { return w.Add(value) },
			current: func(string) (any, bool) { return w.Current() },
			save:    w.AppendSnapshot,
			restore: w.Restore,
		}
	}
	return s
}

var (
	digest      = subjectOf("digest", model.Digest{})
	lists       = subjectOf("list", list{})
	sum         = subjectOf("sum", aggregate.Sum[int64]())
	least       = subjectOf("min", aggregate.Min[int64]())
	mean        = subjectOf("mean", aggregate.Mean[int64]())
	count       = subjectOf("count", aggregate.Count[int64]())
	collect     = subjectOf("collect", aggregate.Collect[int64]())
	quantile    = subjectOf("quantile", aggregate.Quantile[int64](0.9))
	distinct    = subjectOf("distinct", aggregate.Distinct[int64]())
	approx      = subjectOf("approx", aggregate.ApproxDistinct[int64]())
	countMean   = subjectOf("countmean", aggregate.Pair(aggregate.Count[int64](), aggregate.Mean[int64]()))
	distinctSum = subjectOf("distinctsum", aggregate.Pair(aggregate.Distinct[int64](), aggregate.Sum[int64]()))
	narrowSum   = subjectOf("narrowsum", aggregate.Field(func(v int64) uint16 { return uint16(v) }, aggregate.Sum64[uint16]()))
	stringCount = subjectOf("stringcount", aggregate.Field(func(int64) string { return "" }, aggregate.Count[string]()))
	unstorable  = subjectOf("unstorable", aggregate.Field(func(v int64) hidden { return hidden{v % 40} }, aggregate.Distinct[hidden]()))
)

type sample struct {
	holds   string
	subject subject
	spec    string
	moments []int
}

func (s sample) name() string { return strings.ReplaceAll(s.spec, "/", "by") + "-" + s.subject.name }

// check restores a file and goes on from it: directly, and through a new snapshot.
func (s sample) check(t *testing.T, file string, open func(*testing.T, window.Spec) stream, moments ...int) {
	t.Run(s.holds+"/"+file, func(t *testing.T) {
		spec, err := window.ParseSpec(s.spec)
		require.NoError(t, err)
		data, err := os.ReadFile(filepath.Join("testdata", file+".snapshot"))
		require.NoError(t, err)
		for range 2 {
			w := open(t, spec)
			require.NoError(t, w.restore(data))
			data, err = w.save(nil)
			require.NoError(t, err)
			for _, moment := range moments {
				s.goOn(t, w, spec, moment)
			}
		}
	})
}

// goOn adds a key's values until all that was stored has left its window.
func (s sample) goOn(t *testing.T, w stream, spec window.Spec, moment int) {
	size, slide := spec.Count()
	key, all := strconv.Itoa(moment), values(moment+size+2*slide)
	start := max(0, moment-moment%slide+slide-size)
	result, ok := w.current(key)
	require.Equal(t, start < moment, ok, "after %d events", moment)
	if ok {
		require.Equal(t, s.subject.naive(all[start:moment]), result, "after %d events", moment)
	}
	for end := moment + 1; end <= len(all); end++ {
		result, fired := w.add(key, all[end-1])
		require.Equal(t, end%slide == 0, fired, "stored after %d events, now %d", moment, end)
		if fired {
			require.Equal(t, s.subject.naive(all[max(0, end-size):end]), result, "stored after %d events, now %d", moment, end)
		}
	}
}

func TestKeyedGoesOnFromVersion1(t *testing.T) {
	tumbling, short := []int{3, 7, 20}, []int{1, 2, 5, 10, 23, 31}
	for _, s := range []sample{
		{"no ring", digest, "7", tumbling},
		{"no ring", sum, "7", tumbling},
		{"no ring", collect, "7", tumbling},
		{"no ring", countMean, "7", tumbling},
		{"one half", digest, "2/1", []int{1, 2, 3, 6}},
		{"one half", digest, "10/3", short},
		{"one half", digest, "32/1", []int{1, 31, 32, 33, 70}},
		{"two halves", digest, "33/1", []int{5, 16, 17, 32, 33, 48, 50}},
		{"several chunks", digest, "141/2", []int{1, 40, 70, 71, 110, 141, 175, 215, 282, 300}},
		{"one number", sum, "70/1", []int{20, 69, 100, 174}},
		{"one number", least, "10/3", short},
		{"one number", narrowSum, "10/3", short},
		{"one number", mean, "10/3", short},
		{"a position", count, "10/3", short},
		{"counts that are dropped", stringCount, "10/3", short},
		{"counts that are dropped", countMean, "10/3", short},
		{"growing suffixes", lists, "34/1", []int{10, 20, 40, 60}},
		{"growing suffixes", approx, "34/1", []int{10, 40, 60}},
		{"suffixes to retract", quantile, "40/10", []int{5, 35, 40, 65, 101}},
		{"suffixes to retract", distinct, "900/300", []int{100, 1300}},
		{"suffixes to retract", distinctSum, "20/2", []int{1, 19, 20, 51}},
		{"values", collect, "10/3", short},
		{"values", quantile, "40/2", []int{1, 39, 101}},
		{"values", distinctSum, "40/1", []int{1, 39, 101}},
		{"values", unstorable, "40/2", []int{1, 39, 101}},
	} {
		s.check(t, "keyed-"+s.name(), s.subject.newKeyed, s.moments...)
	}
}

func TestCountGoesOnFromVersion1(t *testing.T) {
	for _, s := range []sample{
		{"a position", count, "10/3", []int{23}},
		{"values", collect, "10/3", []int{23}},
		{"one half", digest, "10/3", []int{0, 23}},
		{"one half", sum, "512/1", []int{700}},
		{"two halves", sum, "513/1", []int{600}},
		{"long chunks", digest, "1100/1", []int{800, 1700}},
		{"long chunks", sum, "16385/1", []int{600}},
		{"short chunks", sum, "16386/1", []int{20000}},
	} {
		for _, moment := range s.moments {
			s.check(t, fmt.Sprintf("count-%s-after%d", s.name(), moment), s.subject.newCount, moment)
		}
	}
}

func TestImpossibleStateOfVersion1IsRefused(t *testing.T) {
	for name, c := range map[string]struct {
		size               int
		layout             string
		seen, place, slots uint64
		want               error
		why                string
	}{
		"another layout":        {4, "string", 1, 0, 0, window.ErrSnapshotMismatch, "string"},
		"another's position":    {4, "position", 1, 0, 0, window.ErrSnapshotMismatch, "position"},
		"place past one half":   {4, "int64", 4, 5, 7, window.ErrSnapshotDamaged, "outside the ring"},
		"place past two halves": {600, "int64", 900, 901, 7, window.ErrSnapshotDamaged, "outside the ring"},
		"panes without a ring":  {4, "int64", 2, 0, 0, window.ErrSnapshotDamaged, "0 of 2 panes"},
		"short ring":            {4, "int64", 2, 3, 6, window.ErrSnapshotDamaged, ""},
		"missing values":        {4, "[]int64", 9, 0, 0, window.ErrSnapshotDamaged, ""},
	} {
		spec := window.SlidingCount(c.size, 1)
		w := snapshot.Format{Kind: "cont", Version: 1}.Begin(nil)
		for _, text := range []string{spec.String(), fmt.Sprint(aggregate.Sum[int64]()), "", c.layout} {
			w.Text(text)
		}
		w.Uint(c.seen)
		w.Fixed(0) // the open pane
		w.Uint(c.place)
		for range c.slots {
			w.Fixed(0)
		}
		data, err := w.Seal()
		require.NoError(t, err)
		err = sum.newCount(t, spec).restore(data)
		require.ErrorIs(t, err, c.want, name)
		require.ErrorContains(t, err, c.why, name)
	}
}
