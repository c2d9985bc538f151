package window_test

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/model"
	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/window"
)

// job is an engine of one stored layout, whose results are lines.
type job struct {
	engine interface {
		Add(string, window.Time, int64) error
		AppendSnapshot([]byte) ([]byte, error)
		Restore(...[]byte) error
		Close()
	}
	lines []string
}

type layout struct {
	owner  string // "keyed" or "count"
	name   string
	newJob func(testing.TB) *job
}

// storedVersions are those of which every layout has a sample. The last is the one written.
var storedVersions = []uint16{1, 2}

// growingList is a user's aggregator whose accumulator grows with its values.
type growingList struct{}

func (growingList) String() string                   { return "list" }
func (growingList) Init(acc *[]int64)                { *acc = (*acc)[:0] }
func (growingList) Add(acc *[]int64, values []int64) { *acc = append(*acc, values...) }
func (growingList) Merge(acc, later *[]int64)        { *acc = append(*acc, *later...) }
func (growingList) Result(acc *[]int64) []int64      { return slices.Clone(*acc) }

func layouts() (all []layout) {
	for _, spec := range []string{"7", "10/3", "141/2", "4s", "61s/2s", "session:3s", "batch:5/9s"} {
		all = append(all, plainLayouts("keyed", spec)...)
	}
	for _, spec := range []string{"10/3", "41/2"} {
		all = slices.Concat(all, richLayouts("keyed", spec), plainLayouts("count", spec), richLayouts("count", spec))
	}
	return all
}

func plainLayouts(owner, spec string) []layout {
	return []layout{
		layoutOf(owner, spec, "sum", aggregate.Sum[int64]()),
		layoutOf(owner, spec, "digest", model.Digest{}),
		layoutOf(owner, spec, "collect", aggregate.Collect[int64]()),
	}
}

// richLayouts are of aggregators that a count window keeps each in a way of its own.
func richLayouts(owner, spec string) []layout {
	return []layout{
		layoutOf(owner, spec, "quantile", aggregate.Quantile[int64](0.9)),
		layoutOf(owner, spec, "distinct", aggregate.Distinct[int64]()),
		layoutOf(owner, spec, "distinctsum", aggregate.Pair(aggregate.Distinct[int64](), aggregate.Sum[int64]())),
		layoutOf(owner, spec, "mean", aggregate.Mean[int64]()),
		layoutOf(owner, spec, "list", growingList{}),
	}
}

func layoutOf[Acc, Out any](owner, spec, name string, agg aggregate.Aggregator[int64, Acc, Out]) layout {
	return layout{owner, strings.NewReplacer("/", "by", ":", "").Replace(spec) + "-" + name, func(t testing.TB) *job {
		j, options := new(job), lag(5)
		if owner == "count" {
			w, err := window.NewCount(mustParse(t, spec), agg)
			require.NoError(t, err)
			j.engine = unkeyed[Out]{w, j}
			return j
		}
		if spec == "7" {
			options.IdleTimeout = time.Minute
		}
		var err error
		j.engine, err = window.NewKeyed(mustParse(t, spec), agg, func(r window.Result[string, Out]) { j.note(r, true) }, options)
		require.NoError(t, err)
		return j
	}}
}

// unkeyed is a window.Count as the engine of a job.
type unkeyed[Out any] struct {
	*window.Count[int64, Out]
	job *job
}

func (u unkeyed[Out]) Restore(snapshots ...[]byte) error { return u.Count.Restore(snapshots[0]) }
func (u unkeyed[Out]) Close()                            { u.job.note(u.Count.Close()) }

func (u unkeyed[Out]) Add(_ string, _ window.Time, value int64) error {
	u.job.note(u.Count.Add(value))
	return nil
}

func (j *job) note(result any, fired bool) {
	if fired {
		j.lines = append(j.lines, fmt.Sprint(result))
	}
}

func (j *job) feed(t testing.TB, from, to int) *job {
	for i := from; i < to; i++ {
		key := "often"
		if i%9 == 0 {
			key = "seldom"
		}
		require.NoError(t, j.engine.Add(key, at(i/2-i%4), int64(i)))
	}
	return j
}

// finish returns the results of the stream's second half.
func (j *job) finish(t testing.TB) []string {
	j.lines = nil
	j.feed(t, 200, 400).engine.Close()
	return slices.Sorted(slices.Values(j.lines))
}

// storedSample returns a sample, and checks that it is of the version that its name says.
func storedSample(t testing.TB, name string, version uint16, save func([]byte) ([]byte, error)) []byte {
	data := testkit.Sample(t, name, func() []byte {
		data, err := save(nil)
		require.NoError(t, err)
		require.Equal(t, version, versionOf(data), "%s is missing, and this release cannot write it", name)
		return data
	})
	require.Equal(t, version, versionOf(data), name)
	return data
}

func versionOf(snapshot []byte) uint16 { return binary.LittleEndian.Uint16(snapshot[8:]) }

func (l layout) sample(t testing.TB, version uint16) []byte {
	name := fmt.Sprintf("%s-%d-%s.snapshot", l.owner, version, l.name)
	return storedSample(t, name, version, func(dst []byte) ([]byte, error) {
		return l.newJob(t).feed(t, 0, 200).engine.AppendSnapshot(dst)
	})
}

func TestStoredSnapshotsOpen(t *testing.T) {
	for _, l := range layouts() {
		want := l.newJob(t).feed(t, 0, 200).finish(t)
		for _, version := range storedVersions {
			restored := l.newJob(t)
			require.NoError(t, restored.engine.Restore(l.sample(t, version)), "%s-%d-%s", l.owner, version, l.name)
			require.Equal(t, want, restored.finish(t), "%s-%d-%s", l.owner, version, l.name)
		}
	}
}

func TestStoredCountSnapshotOpens(t *testing.T) {
	values := make([]int64, 3000)
	for i := range values {
		values[i] = int64(i * i % 101)
	}
	for version, name := range map[uint16]string{1: "count-1.snapshot", 2: "count-2-1100by1-sum.snapshot"} {
		whole, restored := newCount(t, "1100/1", aggregate.Sum[int64]()), newCount(t, "1100/1", aggregate.Sum[int64]())
		whole.AddBatch(nil, values[:1500])
		require.NoError(t, restored.Restore(storedSample(t, name, version, whole.AppendSnapshot)))
		require.Equal(t, whole.AddBatch(nil, values[1500:]), restored.AddBatch(nil, values[1500:]))
	}
}

func TestRefusedSnapshotLeavesTheEngineEmpty(t *testing.T) {
	all := layouts()
	for i, l := range all {
		for _, version := range storedVersions {
			j, whole, other := l.newJob(t), l.sample(t, version), all[(i+1)%len(all)].sample(t, version)
			if l.owner == "keyed" {
				require.ErrorIs(t, j.engine.Restore(whole, whole), window.ErrSnapshotDamaged, "each key stands twice")
				require.ErrorIs(t, j.engine.Restore(whole, other), window.ErrSnapshotMismatch)
			}
			require.ErrorIs(t, j.engine.Restore(other), window.ErrSnapshotMismatch)
			require.ErrorIs(t, j.engine.Restore(whole[:len(whole)-1]), window.ErrSnapshotDamaged)
			require.ErrorIs(t, j.engine.Restore(resealed(whole[:len(whole)-1])), window.ErrSnapshotDamaged)
			newer := slices.Clone(whole)
			newer[8] = 3
			require.ErrorIs(t, j.engine.Restore(resealed(newer)), window.ErrSnapshotNewer)
			require.Equal(t, l.newJob(t).finish(t), j.finish(t))
			if l.owner == "count" { // closing made it as new
				j.feed(t, 0, 1)
			}
			require.ErrorContains(t, j.engine.Restore(whole), "has been used")
		}
	}
}

// resealed corrects an envelope's length and checksum, so that damage reaches the decoder.
func resealed(data []byte) []byte {
	const header, checksum = 18, 4
	if len(data) < header+checksum {
		return data
	}
	body := slices.Clone(data[:len(data)-checksum])
	binary.LittleEndian.PutUint64(body[header-8:], uint64(len(body)-header))
	return binary.LittleEndian.AppendUint32(body, crc32.Checksum(body, crc32.MakeTable(crc32.Castagnoli)))
}

// FuzzRestore wants no panic, and memory in proportion to the input.
func FuzzRestore(f *testing.F) {
	all := layouts()
	for i, l := range all {
		for _, version := range storedVersions {
			f.Add(uint8(i), l.sample(f, version))
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		j, data := all[int(which)%len(all)].newJob(t), resealed(data)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := j.engine.Restore(data)
		runtime.ReadMemStats(&after)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20+1000*len(data)))
		if err == nil {
			_, err = j.engine.AppendSnapshot(nil)
			require.NoError(t, err)
			j.finish(t)
		}
	})
}

func TestEngineWhoseRestoredWindowsHaveFiredIsUsed(t *testing.T) {
	w := newSum[int](t, "1s", window.Options{})
	require.NoError(t, w.Add(1, 0, 1))
	snapshot, err := w.AppendSnapshot(nil)
	require.NoError(t, err)
	w = newSum[int](t, "1s", window.Options{})
	require.NoError(t, w.Restore(snapshot))
	w.Advance(at(1))
	require.ErrorContains(t, w.Restore(snapshot), "has been used")
}

// lossy comes back from a snapshot without its Scratch.
type lossy struct {
	ID      int
	Scratch int `cbor:"-"`
}

func TestMembersThatComeBackEqualCountAsOne(t *testing.T) {
	const members = 20
	var results []int64
	agg := aggregate.Pair(aggregate.Count[lossy](), aggregate.Distinct[lossy]())
	newKeyed := func() *window.Keyed[int, lossy, aggregate.Both[int64, int64]] {
		w, err := window.NewKeyed(window.SlidingDuration(30, 10), agg, func(r window.Result[int, aggregate.Both[int64, int64]]) {
			results = append(results, r.Value.Second)
		})
		require.NoError(t, err)
		return w
	}
	saved := newKeyed()
	for id := range members {
		require.NoError(t, saved.Add(0, 0, lossy{id, 1}))
		require.NoError(t, saved.Add(0, 0, lossy{id, 2}))
		require.NoError(t, saved.Add(0, 10, lossy{members + id, 0}))
	}
	data, err := saved.AppendSnapshot(nil)
	require.NoError(t, err)

	restored := newKeyed()
	require.NoError(t, restored.Restore(data))
	restored.Advance(100)
	require.Equal(t, []int64{members, 2 * members, 2 * members, members}, results)
}

func TestRestoreShardsRefusesAShardThatIsNotThere(t *testing.T) {
	saved := record(t, "3", window.Options{})
	saved.add("a", 0, "x")
	data, err := saved.AppendSnapshot(nil)
	require.NoError(t, err)

	shards := []*window.Keyed[string, string, string]{record(t, "3", window.Options{}).Keyed}
	err = window.RestoreShards(shards, func(string) int { return -1 }, data)
	require.EqualError(t, err, "window: shardOf gives -1, want 0 to 0")
}
