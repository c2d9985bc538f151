package stream_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch/store"
	"github.com/sash/sash/batch/stream"
	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/internal/testkit/bubble"
	"github.com/sash/sash/window"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func spec(text string) window.Spec {
	s, err := window.ParseSpec(text)
	if err != nil {
		panic(err)
	}
	return s
}

// describe turns results into lines such as "[0,10)3".
func describe[K comparable, Out any](s stream.Stream[window.Result[K, Out]]) stream.Stream[string] {
	return stream.Map(s, func(r window.Result[K, Out]) string {
		line := fmt.Sprintf("[%v,%v)%v", r.Start.Sub(bubble.At(0)).Seconds(), r.End.Sub(bubble.At(0)).Seconds(), r.Value)
		if r.Start < bubble.At(0)/2 {
			line = fmt.Sprint(r.Value)
		}
		if r.Partial {
			line += " partial"
		}
		return line
	})
}

func collect[T any](t *testing.T, s stream.Stream[T], options ...stream.Options) (all []T) {
	t.Helper()
	for v, err := range s.All(t.Context(), options...) {
		require.NoError(t, err)
		all = append(all, v)
	}
	return all
}

// live is a topology that runs in the background of a bubble.
type live struct {
	t     *testing.T
	lines chan string
	stop  func() error
}

func start(t *testing.T, s stream.Stream[string], options ...stream.Options) *live {
	ctx, cancel := context.WithCancel(t.Context())
	l, done := &live{t: t, lines: make(chan string, 100)}, make(chan error, 1)
	go func() { done <- s.ToChan(ctx, l.lines, options...) }()
	l.stop = func() error { cancel(); return <-done }
	synctest.Wait()
	return l
}

func (l *live) expect(want ...string) {
	l.t.Helper()
	synctest.Wait()
	var got []string
	for len(l.lines) > 0 {
		got = append(got, <-l.lines)
	}
	require.Equal(l.t, want, got)
}

func stamped(seconds stream.Stream[int], options stream.EventTime) stream.Stream[int] {
	options.Recorded = true
	return seconds.Stamp(bubble.At, options)
}

func counted(s stream.Stream[int], text string) stream.Stream[string] {
	return describe(stream.Window(s, spec(text), aggregate.Count[int]()))
}

func TestStages(t *testing.T) {
	lines := stream.FromSeq(slices.Values([]string{"a bb", "", "# c", "dd e ff"}))
	words := stream.FlatMap(lines.Filter(func(line string) bool { return !strings.HasPrefix(line, "#") }),
		func(dst []string, line string) []string { return append(dst, strings.Fields(line)...) })
	byLength := stream.MapValues(stream.KeyBy(words, func(word string) int { return len(word) }), strings.ToUpper)
	require.Equal(t, []string{"BBDD", "AE", "FF partial"}, collect(t, describe(stream.Window(byLength, spec("2"), aggregate.Concat()))))
}

func TestStagesKeepEachValuesTime(t *testing.T) {
	s := stamped(stream.From(stream.Fixed(9, 1, 2, 11, 3, 12, 25)), stream.EventTime{}).Filter(func(n int) bool { return n != 11 })
	var late []int
	twice := stream.FlatMap(s, func(dst []int, n int) []int { return append(dst, n, n) }).
		OnLate(func(e window.Event[struct{}, int]) { late = append(late, e.Value) })
	require.Equal(t, []string{"[0,10)4", "[10,20)2", "[20,30)2 partial"}, collect(t, counted(twice, "10s")))
	require.Equal(t, []int{3, 3}, late)
}

func secondsIntoMinutes(s stream.Stream[int], first string) stream.Stream[string] {
	counts := stream.Map(stream.Window(s, spec(first), aggregate.Count[int]()), func(r window.Result[struct{}, int64]) int64 { return r.Value })
	return describe(stream.Window(counts, spec("1m"), aggregate.Sum[int64]()))
}

func TestWindowsChainInEventTime(t *testing.T) {
	seconds := make([]int, 3000)
	for i := range seconds {
		seconds[i] = i
	}
	for _, first := range []string{"1s", "2", "batch:2/5s"} {
		for _, batchSize := range []int{1, 7, 3000} {
			minutes := collect(t, secondsIntoMinutes(stamped(stream.From(stream.Fixed(batchSize, seconds...)), stream.EventTime{Lag: 3 * time.Second}), first))
			require.Len(t, minutes, 50)
			for i, line := range minutes[:49] {
				require.Equal(t, fmt.Sprintf("[%d,%d)60", 60*i, 60*i+60), line, first)
			}
		}
	}
}

func TestWindowsChainByTheClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := make(chan int)
		l := start(t, secondsIntoMinutes(stream.FromChan(in), "1s"))
		for _, second := range []int{0, 59, 60} {
			bubble.SleepUntil(second)
			in <- 0
		}
		l.expect("[0,60)2")
		require.ErrorIs(t, l.stop(), context.Canceled)
		l.expect("[60,120)1 partial")
	})
}

func TestSlowestFeedSetsTheWatermarkUntilItIsIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ahead, behind := make(chan int), make(chan int)
		l := start(t, counted(stream.Merge(map[string]stream.Stream[int]{
			"ahead":  stamped(stream.FromChan(ahead), stream.EventTime{}),
			"behind": stamped(stream.FromChan(behind), stream.EventTime{}),
		}, 5*time.Second), "10s"))
		ahead <- 31
		l.expect()
		behind <- 1
		behind <- 12
		l.expect("[0,10)1")
		bubble.SleepUntil(4)
		ahead <- 32
		l.expect()
		bubble.SleepUntil(5)
		l.expect("[10,20)1")
		close(ahead)
		close(behind)
		l.expect("[30,40)2 partial")
		require.NoError(t, l.stop())
	})
}

func TestQuietSourceStillFiresItsWindows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := make(chan int)
		l := start(t, counted(stamped(stream.FromChan(in), stream.EventTime{Lag: time.Second, Quiet: 2 * time.Second}), "10s"))
		in <- 3
		bubble.SleepUntil(8)
		l.expect()
		bubble.SleepUntil(9)
		l.expect("[0,10)1")
		require.ErrorIs(t, l.stop(), context.Canceled)
	})
}

func TestSourceMayReturnASliceOfItsOwn(t *testing.T) {
	one, calls := 1, 0
	own := []*int{&one}
	source := stream.From(sourceFunc[*int](func(context.Context, []*int) ([]*int, error) {
		if calls++; calls == 3 {
			return nil, io.EOF
		}
		return own, nil
	}))
	require.Equal(t, []*int{&one, &one}, collect(t, source))
}

func TestBadTopologiesAreRefused(t *testing.T) {
	type private struct{ n int }
	ctx, one := t.Context(), stream.From(stream.Fixed(1, 1))
	lossy := aggregate.MergeFunc(func(a *private, v int) { a.n += v }, func(a, b *private) { a.n += b.n }, func(a *private) int { return a.n })
	hook := func(window.Event[struct{}, int]) {}
	for want, err := range map[string]error{
		"is nil":                   one.Filter(nil).Run(ctx),
		"batch size 0":             stream.From(stream.Fixed(0, 1)).Run(ctx),
		"spec is empty":            stream.Window(one, window.Spec{}, aggregate.Count[int]()).Run(ctx),
		"field n of":               stream.Window(one, spec("1"), lossy).Run(ctx, stream.Options{Store: new(store.Memory)}),
		"one source twice":         stream.Merge(map[string]stream.Stream[int]{"a": one, "b": one}, 0).Run(ctx),
		"only one has timestamps":  stream.Merge(map[string]stream.Stream[int]{"a": one, "b": stamped(one, stream.EventTime{})}, 0).Run(ctx),
		"Lag -1ns":                 stamped(one, stream.EventTime{Lag: -1}).Run(ctx),
		"is out of range":          one.Stamp(func(int) window.Time { return window.At(time.Time{}) }, stream.EventTime{}).Run(ctx),
		"right before a Window":    counted(one.OnLate(hook).Peek(func(int) {}), "1s").Run(ctx),
		"CheckpointEvery 2562047h": one.Run(ctx, stream.Options{Store: new(store.Memory), CheckpointEvery: 1<<63 - 1}),
		"CheckpointEvery 1s needs": one.Run(ctx, stream.Options{CheckpointEvery: time.Second}),
	} {
		require.ErrorContains(t, err, want)
	}
}

func TestTopologyAllocatesNothingForABatch(t *testing.T) {
	in, out := make(chan int, 100), make(chan struct{})
	kept := stream.Map(stream.FromChan(in), func(n int) int { return n + 1 }).Filter(func(n int) bool { return n%2 == 0 })
	sums := stream.Window(stream.KeyBy(kept, func(int) int { return 0 }), spec("50"), aggregate.Sum[int]())
	go func() {
		defer close(out)
		_ = sums.Peek(func(window.Result[int, int]) { out <- struct{}{} }).Run(t.Context()) // a failure would leave step waiting
	}()
	defer func() { close(in); <-out }()
	step := func() {
		for n := range 100 {
			in <- n
		}
		<-out
	}
	for range 200 {
		step()
	}
	testkit.NoAllocs(t, step)
}
