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
	name   string
	newJob func(testing.TB) *job
}

func layouts() (all []layout) {
	for _, spec := range []string{"7", "10/3", "141/2", "4s", "61s/2s", "session:3s", "batch:5/9s"} {
		all = append(all, layoutOf(spec, "sum", aggregate.Sum[int64]()), layoutOf(spec, "digest", model.Digest{}), layoutOf(spec, "collect", aggregate.Collect[int64]()))
	}
	return all
}

func layoutOf[Acc, Out any](spec, name string, agg aggregate.Aggregator[int64, Acc, Out]) layout {
	return layout{strings.NewReplacer("/", "by", ":", "").Replace(spec) + "-" + name, func(t testing.TB) *job {
		j, options := new(job), lag(5)
		if spec == "7" {
			options.IdleTimeout = time.Minute
		}
		var err error
		j.engine, err = window.NewKeyed(mustParse(t, spec), agg, func(r window.Result[string, Out]) { j.lines = append(j.lines, fmt.Sprint(r)) }, options)
		require.NoError(t, err)
		return j
	}}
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

func (l layout) sample(t testing.TB) []byte {
	return testkit.Sample(t, "keyed-1-"+l.name+".snapshot", func() []byte {
		data, err := l.newJob(t).feed(t, 0, 200).engine.AppendSnapshot(nil)
		require.NoError(t, err)
		return data
	})
}

func TestStoredSnapshotsOpen(t *testing.T) {
	for _, l := range layouts() {
		restored := l.newJob(t)
		require.NoError(t, restored.engine.Restore(l.sample(t)), l.name)
		require.Equal(t, l.newJob(t).feed(t, 0, 200).finish(t), restored.finish(t), l.name)
	}
}

func TestStoredCountSnapshotOpens(t *testing.T) {
	values := make([]int64, 3000)
	for i := range values {
		values[i] = int64(i * i % 101)
	}
	whole, restored := newCount(t, "1100/1", aggregate.Sum[int64]()), newCount(t, "1100/1", aggregate.Sum[int64]())
	whole.AddBatch(nil, values[:1500])
	require.NoError(t, restored.Restore(testkit.Sample(t, "count-1.snapshot", func() []byte {
		data, _ := whole.AppendSnapshot(nil)
		return data
	})))
	require.Equal(t, whole.AddBatch(nil, values[1500:]), restored.AddBatch(nil, values[1500:]))
}

func TestRefusedSnapshotLeavesTheEngineEmpty(t *testing.T) {
	all := layouts()
	for i, l := range all {
		j, whole := l.newJob(t), l.sample(t)
		require.ErrorIs(t, j.engine.Restore(whole, whole), window.ErrSnapshotDamaged, "each key stands twice")
		require.ErrorIs(t, j.engine.Restore(whole, all[(i+1)%len(all)].sample(t)), window.ErrSnapshotMismatch)
		require.ErrorIs(t, j.engine.Restore(whole[:len(whole)-1]), window.ErrSnapshotDamaged)
		newer := slices.Clone(whole)
		newer[8] = 3
		require.ErrorIs(t, j.engine.Restore(resealed(newer)), window.ErrSnapshotNewer)
		require.Equal(t, l.newJob(t).finish(t), j.finish(t))
		require.ErrorContains(t, j.engine.Restore(whole), "has been used")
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
		f.Add(uint8(i), l.sample(f))
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		j, data := all[int(which)%len(all)].newJob(t), resealed(data)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := j.engine.Restore(data)
		runtime.ReadMemStats(&after)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20+1000*len(data)))
		if err == nil {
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
