package stream_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch/store"
	"github.com/sash/sash/batch/stream"
	"github.com/sash/sash/internal/model"
	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/internal/testkit/bubble"
	"github.com/sash/sash/window"
)

var errCrash = errors.New("crash")

// fuse fails its so-manyth step, if that is above 0.
type fuse struct{ steps int }

func (f *fuse) step() error {
	if f.steps--; f.steps == 0 {
		return errCrash
	}
	return nil
}

// crashingStore may fail before a save, or after it.
type crashingStore struct {
	store.Memory
	*fuse
}

func (s *crashingStore) Save(ctx context.Context, data []byte, previous store.Version) (store.Version, error) {
	if err := s.step(); err != nil {
		return 0, err
	}
	version, err := s.Memory.Save(ctx, data, previous)
	return version, errors.Join(err, s.step())
}

// ledger is a Committer that truncates.
type ledger[T any] struct {
	*fuse
	values []T
}

func (l *ledger[T]) Recover(_ context.Context, mark []byte) error {
	n, _ := strconv.Atoi(string(mark))
	l.values = l.values[:n]
	return nil
}

func (l *ledger[T]) Write(_ context.Context, values []T) error {
	l.values = append(l.values, values...)
	return l.step()
}

func (l *ledger[T]) Prepare(context.Context) ([]byte, error) {
	return []byte(strconv.Itoa(len(l.values))), l.step()
}

func (l *ledger[T]) Commit(context.Context, []byte) error { return l.step() }

type (
	event    = window.Event[int, int64]
	digested = window.Result[int, uint64]
)

// crashes runs a random topology again and again, with other batches, until it
// gets through. It returns the model's results.
func crashes(t *rapid.T, f *fuse, run func(stream.Stream[digested], stream.Options) error) map[int][]digested {
	config, events := model.DrawConfig(t), model.DrawEvents(t)
	config.Follow, config.IdleTimeout = true, 0
	want := model.New[int, int64](config)
	for _, e := range events {
		want.Add(e.Key, e.Time, e.Value)
	}
	want.Close()

	options := stream.Options{Store: &crashingStore{fuse: f}, CheckpointEvery: 1}
	for _, f.steps = range append(rapid.SliceOfN(rapid.IntRange(1, 30), 0, 6).Draw(t, "crashes"), 0, 0) {
		// A source that pauses has a checkpoint after each batch. One that does not has them gather.
		pause := rapid.SampledFrom([]time.Duration{time.Second, time.Second, 0}).Draw(t, "pause")
		source := stream.From(stream.Fixed(rapid.IntRange(1, 60).Draw(t, "batch"), events...).Every(pause)).
			Stamp(func(e event) window.Time { return e.Time }, stream.EventTime{Lag: config.Lag, Recorded: true})
		values := stream.MapValues(stream.KeyBy(source, func(e event) int { return e.Key }), func(e event) int64 { return e.Value })
		if err := run(stream.Window(values.OnLate(func(event) {}), config.Spec, model.Digest{}), options); err != nil {
			require.ErrorIs(t, err, errCrash)
		}
	}
	return model.ApplyAll(model.Digest{}, want)
}

func checkInBubble(t *testing.T, property func(*rapid.T)) {
	rapid.Check(t, func(t *rapid.T) { rapid.SyncTest(t, property) })
}

func byKey(results []digested) map[int][]digested {
	keyed := map[int][]digested{}
	for _, r := range results {
		keyed[r.Key] = append(keyed[r.Key], r)
	}
	return keyed
}

func TestCommitterGetsEachResultOnceThroughCrashes(t *testing.T) {
	checkInBubble(t, func(t *rapid.T) {
		sink := &ledger[digested]{fuse: new(fuse)}
		want := crashes(t, sink.fuse, func(s stream.Stream[digested], options stream.Options) error {
			return s.Commit(context.Background(), sink, options)
		})
		require.Equal(t, want, byKey(sink.values))
	})
}

func TestIDsLetAPlainSinkSkipRepeats(t *testing.T) {
	checkInBubble(t, func(t *rapid.T) {
		f, seen := new(fuse), map[stream.ID]digested{}
		var got []digested
		want := crashes(t, f, func(s stream.Stream[digested], options stream.Options) error {
			padded := stream.FlatMap(s, func(dst []digested, r digested) []digested { return append(dst, digested{Key: -1}, r) })
			return padded.ToWithIDs(context.Background(), func(_ context.Context, ids []stream.ID, results []digested) error {
				for i, id := range ids {
					if before, again := seen[id]; again {
						require.Equal(t, before, results[i])
					} else if seen[id] = results[i]; results[i].Key >= 0 {
						got = append(got, results[i])
					}
				}
				return f.step()
			}, options)
		})
		require.Equal(t, want, byKey(got))
	})
}

// interrupted runs a topology over so many values, a batch a second, and then over all.
func interrupted[T any](t *testing.T, batchSize, first int, values []T, topology func(stream.Stream[T]) stream.Stream[string]) (lines []string) {
	synctest.Test(t, func(t *testing.T) {
		options := stream.Options{Store: new(store.Memory)}
		l := start(t, topology(stream.From(stream.Fixed(batchSize, values...).Every(time.Second))), options)
		bubble.SleepUntil(first/batchSize - 1)
		require.ErrorIs(t, l.stop(), context.Canceled)
		for line := range l.lines {
			lines = append(lines, line)
		}
		lines = append(lines, collect(t, topology(stream.From(stream.Fixed(batchSize, values...))), options)...)
	})
	return lines
}

func lists(text string) func(stream.Stream[int]) stream.Stream[string] {
	return func(s stream.Stream[int]) stream.Stream[string] {
		return describe(stream.Window(s, spec(text), aggregate.Collect[int]()))
	}
}

func TestBatchThatIsDeliveredAgainCountsOnce(t *testing.T) {
	options := stream.Options{Store: &crashingStore{fuse: &fuse{1}}, CheckpointEvery: 1}
	topology := lists("5")(stream.From(stream.Fixed(3, 1, 2, 3, 4, 5)))
	require.ErrorIs(t, topology.Run(t.Context(), options), errCrash)
	require.Equal(t, []string{"[1 2 3 4 5]"}, collect(t, topology, options))
	require.Empty(t, collect(t, topology, options), "a finished job has nothing more to say")
}

func TestOpenWindowSurvivesARestart(t *testing.T) {
	values := make([]int, 30)
	for i := range values {
		values[i] = i + 1
	}
	require.Equal(t, []string{fmt.Sprint(values[:10]), fmt.Sprint(values[:20]), fmt.Sprint(values)}, interrupted(t, 6, 24, values, lists("30/10")))
}

func TestWatermarkSurvivesARestart(t *testing.T) {
	var late []int
	lines := interrupted(t, 2, 2, []int{2, 12, 5, 20}, func(s stream.Stream[int]) stream.Stream[string] {
		return counted(stamped(s, stream.EventTime{}).OnLate(func(e window.Event[struct{}, int]) { late = append(late, e.Value) }), "10s")
	})
	require.Equal(t, []string{"[0,10)1", "[10,20)1", "[20,30)1 partial"}, lines)
	require.Equal(t, []int{5}, late)
}

func TestRestoredWindowFiresByTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in, options := make(chan int), stream.Options{Store: new(store.Memory)}
		l := start(t, counted(stream.FromChan(in), "10s"), options)
		bubble.SleepUntil(3)
		in <- 0
		bubble.SleepUntil(4)
		require.ErrorIs(t, l.stop(), context.Canceled)
		l.expect()
		bubble.SleepUntil(6)
		l = start(t, counted(stream.FromChan(in), "10s"), options)
		bubble.SleepUntil(9)
		l.expect()
		bubble.SleepUntil(10)
		l.expect("[0,10)1")
		require.ErrorIs(t, l.stop(), context.Canceled)
	})
}

func TestCheckpointLeavesTheWindowAsItWas(t *testing.T) {
	letters := stream.From(stream.Fixed(1, "x", "y", "x"))
	options := stream.Options{Store: new(store.Memory), CheckpointEvery: 1}
	require.Equal(t, []string{"2"}, collect(t, describe(stream.Window(letters, spec("3"), aggregate.Distinct[string]())), options))
}

var sampleSeconds = []int{1, 2, 12, 3, 13, 14, 25, 26}

func sampleTopology(s stream.Stream[int]) stream.Stream[string] {
	return counted(stream.Merge(map[string]stream.Stream[int]{"only": stamped(s, stream.EventTime{Lag: 10 * time.Second})}, 0), "20s/10s")
}

// sample returns the stored checkpoint of sampleTopology after four values.
func sample(t *testing.T) []byte {
	return testkit.Sample(t, "topology-1.checkpoint", func() (data []byte) {
		synctest.Test(t, func(t *testing.T) {
			s := new(store.Memory)
			l := start(t, sampleTopology(stream.From(stream.Fixed(4, sampleSeconds...).Every(time.Hour))), stream.Options{Store: s})
			require.ErrorIs(t, l.stop(), context.Canceled)
			data, _, _ = s.Load(t.Context())
		})
		return data
	})
}

func holding(t *testing.T, data []byte) stream.Options {
	s := new(store.Memory)
	_, err := s.Save(t.Context(), data, 0)
	require.NoError(t, err)
	return stream.Options{Store: s}
}

func TestStoredCheckpointOpens(t *testing.T) {
	require.Equal(t, []string{"[-10,10)3", "[0,20)6 partial", "[10,30)5 partial", "[20,40)2 partial"},
		collect(t, sampleTopology(stream.From(stream.Fixed(1, sampleSeconds...))), holding(t, sample(t))))
}

func TestWrongCheckpointIsRefusedAndLeftAlone(t *testing.T) {
	whole, source := sample(t), stream.From(stream.Fixed(1, sampleSeconds...))
	refuse := func(s stream.Stream[string], data []byte, want error) string {
		options := holding(t, data)
		err := s.Run(t.Context(), options)
		require.ErrorIs(t, err, want)
		_, version, _ := options.Store.Load(t.Context())
		require.EqualValues(t, 1, version)
		return err.Error()
	}
	for i := range whole {
		flipped := slices.Clone(whole)
		flipped[i] ^= 0x10
		refuse(sampleTopology(source), flipped, window.ErrSnapshotDamaged)
		refuse(sampleTopology(source), whole[:i], window.ErrSnapshotDamaged)
	}
	merged := stream.Merge(map[string]stream.Stream[int]{"only": stamped(source, stream.EventTime{})}, 0)
	for want, other := range map[string]stream.Stream[string]{
		"its topology":   counted(source, "20s/10s"),
		"its spec":       counted(merged, "20s/5s"),
		"its aggregator": describe(stream.Window(merged, spec("20s/10s"), aggregate.Max[int]())),
		"other values":   sampleTopology(stream.From(stream.Fixed(1, 1, 2, 12, 3, 13, 14, 25, 27))),
	} {
		require.Contains(t, refuse(other, whole, window.ErrSnapshotMismatch), want)
	}
}

func TestFeedsThatHadEndedStartAfreshIfTheirSourcesDo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		options := stream.Options{Store: new(store.Memory)}
		run := func(a, b stream.Stream[int]) []string {
			feeds := map[string]stream.Stream[int]{"a": stamped(a, stream.EventTime{}), "b": stamped(b, stream.EventTime{})}
			return collect(t, counted(stream.Merge(feeds, 0), "10s"), options)
		}
		require.Empty(t, run(play(0), play(0)))
		require.Equal(t, []string{"[0,10)2 partial"}, run(play(0, cue{0, 1}), play(1, cue{1, 2})))
	})
}

// skipper is a source that passes over a record, and then has nothing.
type skipper struct{ position string }

func (s *skipper) AppendPosition(dst []byte) []byte { return append(dst, s.position...) }

func (s *skipper) Resume(_ context.Context, position []byte) error {
	s.position = string(position)
	return nil
}

func (s *skipper) Next(_ context.Context, dst []int) ([]int, error) {
	if s.position != "" {
		return dst, errCause
	}
	s.position = "skipped"
	return dst, nil
}

func TestPositionThatMovesWithoutValuesIsSaved(t *testing.T) {
	options := stream.Options{Store: new(store.Memory)}
	require.ErrorIs(t, stream.From(new(skipper)).Run(t.Context(), options), errCause)
	data, _, err := options.Store.Load(t.Context())
	require.NoError(t, err)
	require.Contains(t, string(data), "skipped")
}

// sizeStore keeps only the length of a checkpoint.
type sizeStore struct {
	store.Memory
	size int
}

func (s *sizeStore) Save(ctx context.Context, data []byte, previous store.Version) (store.Version, error) {
	s.size = len(data)
	return s.Memory.Save(ctx, nil, previous)
}

func TestCheckpointLeavesNoBufferBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// All keys share one large string, so a checkpoint is far larger than the state.
		large := strings.Repeat("x", 1<<20)
		in, saved := make(chan int), new(sizeStore)
		values := stream.MapValues(stream.KeyBy(stream.FromChan(in), func(n int) int { return n }), func(int) string { return large })
		latest := aggregate.MergeFunc(func(a *string, v string) { *a = v }, func(a, b *string) { *a = *b }, func(a *string) int { return len(*a) })
		l := start(t, describe(stream.Window(values, spec("1h"), latest)), stream.Options{Store: saved})
		before := testkit.LiveHeap()
		for key := range 16 {
			in <- key
		}
		bubble.SleepUntil(2)
		require.Less(t, testkit.LiveHeap()-before, int64(4<<20))
		require.ErrorIs(t, l.stop(), context.Canceled)
		require.Greater(t, saved.size, 16<<20)
	})
}
