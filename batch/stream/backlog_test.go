package stream_test

import (
	"context"
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch/stream"
	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/internal/testkit/bubble"
	"github.com/sash/sash/window"
)

// stall holds up the stages from here on for so long, at each of these values.
func stall(s stream.Stream[int], d time.Duration, values ...int) stream.Stream[int] {
	return stream.Merge(map[string]stream.Stream[int]{"only": s}, 0).Peek(func(n int) {
		if slices.Contains(values, n) {
			time.Sleep(d)
		}
	})
}

// cue is a value, and the second at which to send it.
type cue struct{ second, value int }

// play returns a stream that follows its cues, and ends at the last second.
func play(last int, cues ...cue) stream.Stream[int] {
	in := make(chan int)
	go func() {
		for _, c := range cues {
			time.Sleep(time.Until(bubble.At(c.second).Time()))
			in <- c.value
		}
		time.Sleep(time.Until(bubble.At(last).Time()))
		close(in)
	}()
	return stream.FromChan(in)
}

func TestValuesGatherOnlyWhileTheSinkIsBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sizes []int
		var times []window.Time
		require.NoError(t, stream.From(stream.Fixed(1, 1, 2, 3, 4, 5, 6).Every(2*time.Second)).To(t.Context(), func(_ context.Context, values []int) error {
			if sizes, times = append(sizes, len(values)), append(times, window.At(time.Now())); values[0] == 1 {
				time.Sleep(7 * time.Second)
			}
			return nil
		}))
		require.Equal(t, []int{1, 3, 1, 1}, sizes)
		require.Equal(t, []window.Time{bubble.At(0), bubble.At(7), bubble.At(8), bubble.At(10)}, times)
	})
}

func TestValuesThatWaitKeepTheirTimes(t *testing.T) {
	for _, batchSize := range []int{1, 3, 2000} {
		synctest.Test(t, func(t *testing.T) {
			values := make([]int, 7*batchSize)
			values[batchSize] = 1
			source := stream.From(stream.Fixed(batchSize, values...).Every(4 * time.Second))
			var counts []int
			for _, line := range collect(t, stream.Window(stall(source, time.Minute, 1), spec("10s"), aggregate.Count[int]())) {
				counts = append(counts, int(line.Value))
			}
			require.Equal(t, []int{3 * batchSize, 2 * batchSize, 2 * batchSize}, counts)
		})
	}
}

func TestStallIsNotTakenForSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The feed "slow" stalls the run from 1 to 61, while "live" is silent for just 2 s.
		live := stamped(play(100, cue{0, 1}, cue{2, 2}), stream.EventTime{Quiet: 30 * time.Second})
		slow := stall(stamped(play(1, cue{1, 5}), stream.EventTime{}), time.Minute, 5)
		merged := stream.Merge(map[string]stream.Stream[int]{"live": live, "slow": slow}, 0)
		require.Equal(t, []string{"[0,10)3"}, collect(t, counted(merged, "10s")))
	})
}

func TestFeedThatIsHeldUpIsNotIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// "ahead" stalls the run from 1 to 11 and from 11 to 21. "behind" is never silent for 5 s.
		ahead := stall(stamped(play(40, cue{1, 50}, cue{10, 51}), stream.EventTime{}), 10*time.Second, 50, 51)
		behind := stamped(play(20, cue{0, 1}, cue{3, 2}, cue{7, 3}, cue{9, 4}, cue{13, 5}, cue{17, 6}), stream.EventTime{})
		merged := stream.Merge(map[string]stream.Stream[int]{"ahead": ahead, "behind": behind}, 5*time.Second)
		require.Equal(t, []string{"[0,10)6", "[50,60)2 partial"}, collect(t, counted(merged, "10s")))
	})
}

func TestValuesThatHavePassedCanBeCollected(t *testing.T) {
	in, passed, done := make(chan *[1 << 20]byte), make(chan struct{}), make(chan error)
	go func() {
		done <- stream.FromChan(in).To(t.Context(), func(context.Context, []*[1 << 20]byte) error { passed <- struct{}{}; return nil })
	}()
	before := testkit.LiveHeap()
	for range 20 {
		in <- new([1 << 20]byte)
		<-passed
	}
	require.Less(t, testkit.LiveHeap()-before, int64(3<<20))
	close(in)
	require.NoError(t, <-done)
}

// Batches of mixed sizes, each at a time of its own, pile up behind a stall.
func TestBacklogKeepsOrderAndTimesHoweverItIsCut(t *testing.T) {
	checkInBubble(t, func(t *rapid.T) {
		sizes := rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 1, 5, 63, 64, 500, 1024, 1500}), 1, 12).Draw(t, "sizes")
		var want [][]int
		given, calls := 0, 0
		source := stream.From(sourceFunc[int](func(_ context.Context, dst []int) ([]int, error) {
			if calls++; calls <= 2 { // quick ones first, so that the source may run far ahead
				time.Sleep(time.Millisecond)
				return append(dst, -1), nil
			}
			if time.Sleep(time.Second); len(sizes) == 0 {
				return dst, io.EOF
			}
			for range sizes[0] {
				dst, given = append(dst, given), given+1
			}
			if sizes = sizes[1:]; len(dst) > 0 {
				want = append(want, slices.Clone(dst))
			}
			return dst, nil
		}))
		var got [][]int
		stalled := stall(source, time.Hour, 0).Filter(func(n int) bool { return n >= 0 })
		for r, err := range stream.Window(stalled, spec("1s"), aggregate.Collect[int]()).All(context.Background()) {
			require.NoError(t, err)
			got = append(got, r.Value)
		}
		require.Equal(t, slices.Concat(want...), slices.Concat(got...))
		if len(slices.Concat(want...)) < 4096 { // beyond that the source may have had to wait
			require.Equal(t, want, got)
		}
	})
}
