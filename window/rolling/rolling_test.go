package rolling_test

import (
	"maps"
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/window"
	"github.com/sash/sash/window/rolling"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func lastSeconds(n time.Duration) window.Spec {
	return window.SlidingDuration(n*time.Second, time.Second)
}

func second(s float64) window.Time { return window.Time(math.Round(s * 1e9)) }

// data turns a read into its value, or nil if there is no data.
func data[T any](v T, ok bool) *T {
	if !ok {
		return nil
	}
	return &v
}

func addAll(t *testing.T, c *rolling.Counter, bySecond ...[2]int64) {
	for _, add := range bySecond {
		require.NoError(t, c.AddAt(second(float64(add[1])), add[0]))
	}
}

func TestBucketsStartAtMultiplesOfTheirWidth(t *testing.T) {
	c := must(rolling.NewCounter(window.SlidingDuration(time.Minute, 10*time.Second)))
	addAll(t, c, [2]int64{1, 0}, [2]int64{2, 19}, [2]int64{3, 21})
	assert.Equal(t, map[window.Time]int64{0: 1, second(10): 2, second(20): 3}, maps.Collect(c.BucketsAt(second(21))))
}

func TestTheOldestBucketLeavesAsANewOneStarts(t *testing.T) {
	c := must(rolling.NewCounter(lastSeconds(3)))
	addAll(t, c, [2]int64{5, 0}, [2]int64{1, 1}, [2]int64{1, 2}, [2]int64{2, 3})
	assert.Equal(t, new(int64(4)), data(c.SumAt(second(3))))
}

func TestAReadAfterSilenceHasNoData(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spec := lastSeconds(10)
		c, s, h, r := must(rolling.NewCounter(spec)), must(rolling.NewStats[int](spec)), must(rolling.NewHistogram[int](spec)), must(rolling.NewRatio(spec))
		record := func() {
			c.Add(80)
			s.Add(80)
			h.Add(80)
			r.Add(true)
		}
		requireNoData := func() {
			require.Nil(t, data(c.Sum()))
			require.Nil(t, data(c.Rate()))
			require.Nil(t, data(s.Summary()))
			require.Nil(t, data(h.Quantile(0.5)))
			require.Nil(t, data(h.Percentiles()))
			require.Nil(t, data(r.Outcomes()))
			require.Zero(t, len(maps.Collect(c.Buckets()))+len(maps.Collect(s.Buckets()))+len(maps.Collect(h.Buckets())))
		}
		requireNoData()
		record()
		time.Sleep(10*time.Second - 1)
		assert.Equal(t, new(int64(80)), data(c.Sum()))
		assert.Equal(t, new(80.0), data(h.Quantile(0.5)))
		time.Sleep(time.Nanosecond)
		requireNoData()
		time.Sleep(15 * time.Second)
		requireNoData()

		record()
		record()
		c.Reset()
		s.Reset()
		h.Reset()
		r.Reset()
		requireNoData()
		record()
		assert.Equal(t, &aggregate.Summary[int]{Count: 1, Sum: 80, Min: 80, Max: 80, Mean: 80}, data(s.Summary()))
		assert.Equal(t, &rolling.Outcomes{Calls: 1, Failures: 1, Ratio: 1}, data(r.Outcomes()))
	})
}

func TestReadsAfterAJumpAgree(t *testing.T) {
	c := must(rolling.NewCounter(lastSeconds(3)))
	addAll(t, c, [2]int64{1, 0}, [2]int64{2, 100}, [2]int64{4, 100})
	assert.Equal(t, new(int64(6)), data(c.SumAt(second(100))))
	assert.Equal(t, new(int64(6)), data(c.SumAt(second(100))))
}

func TestZeroIsData(t *testing.T) {
	c := must(rolling.NewCounter(lastSeconds(3)))
	addAll(t, c, [2]int64{0, 0})
	assert.Equal(t, new(int64(0)), data(c.SumAt(0)))
}

func TestARateIsRightFromTheStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(300 * time.Millisecond)
		byClock, byCaller := must(rolling.NewCounter(lastSeconds(10))), must(rolling.NewCounter(lastSeconds(10)))
		for tick := 1; tick <= 2500; tick++ {
			time.Sleep(10*time.Millisecond - 1)
			byClock.Add(1)
			require.NoError(t, byCaller.AddAt(window.At(time.Now()), 1))
			time.Sleep(time.Nanosecond)
			require.InEpsilon(t, 100, *data(byClock.Rate()), 1e-9, tick)
			require.InEpsilon(t, 100, *data(byCaller.Rate()), 1e-9, tick)
			if tick == 1234 {
				byClock.Reset()
			}
		}
	})
}

func TestARateOfRecordedTimesStartsWithTheEarliest(t *testing.T) {
	for _, start := range []window.Time{second(0.5), window.MinTime.Add(time.Hour)} {
		c := must(rolling.NewCounter(lastSeconds(10)))
		require.NoError(t, c.AddAt(start.Add(time.Second), 4))
		assert.Nil(t, data(c.RateAt(start.Add(time.Second))), "no time is covered")
		require.NoError(t, c.AddAt(start, 2))
		assert.Equal(t, new(3.0), data(c.RateAt(start.Add(2*time.Second))))
	}
}

// TestEachTypeMatchesAList starts at the beginning of time too, and adds amounts that overflow a stripe.
func TestEachTypeMatchesAList(t *testing.T) {
	type record struct {
		start window.Time
		n     int64
	}
	amounts := rapid.OneOf(rapid.Int64Range(-100, 100), rapid.Int64Range(1<<38, 1<<40), rapid.Int64Range(-1<<40, -1<<38), rapid.Int64())
	rapid.Check(t, func(t *rapid.T) {
		width, count := rapid.Int64Range(1, 20).Draw(t, "width"), rapid.Int64Range(1, 5).Draw(t, "buckets")
		offset := rapid.Int64Range(0, width-1).Draw(t, "offset")
		spec := window.SlidingDuration(time.Duration(width*count), time.Duration(width)).WithOffset(time.Duration(offset))
		c, s, h, r := must(rolling.NewCounter(spec)), must(rolling.NewStats[int64](spec)), must(rolling.NewHistogram[int64](spec)), must(rolling.NewRatio(spec))
		startOf := func(at window.Time) window.Time { return at - window.Time(((int64(at)-offset)%width+width)%width) }
		now, reach := rapid.SampledFrom([]window.Time{window.MinTime, -50}).Draw(t, "start"), window.Time(width*(count-1))
		var records []record
		newest := window.MinTime - 1000
		for range 60 {
			now += window.Time(rapid.Int64Range(-8, 12).Draw(t, "step"))
			n, want := amounts.Draw(t, "n"), now.Validate()
			if want == nil && startOf(now) < newest-reach {
				want = rolling.ErrExpired
			}
			require.Equal(t, []error{want, want, want, want}, []error{c.AddAt(now, n), s.AddAt(now, n), h.AddAt(now, n), r.AddAt(now, n < 0)})
			if want == nil {
				records, newest = append(records, record{startOf(now), n}), max(newest, startOf(now))
			}
			if rapid.Bool().Draw(t, "skip the read") {
				continue
			}
			at := max(window.MinTime, now+window.Time(rapid.Int64Range(-30, 60).Draw(t, "ahead")))
			var held []int64
			var sum, negatives int64
			for _, rec := range records {
				if rec.start >= max(startOf(at), newest)-reach {
					held, sum, negatives = append(held, rec.n), sum+rec.n, negatives-rec.n>>63
				}
			}
			require.Equal(t, data(sum, len(held) > 0), data(c.SumAt(at)))
			summary, _ := s.SummaryAt(at)
			outcomes, _ := r.OutcomesAt(at)
			percentiles, _ := h.PercentilesAt(at)
			calls := int64(len(held))
			require.Equal(t, []int64{calls, calls, calls, sum, negatives}, []int64{summary.Count, outcomes.Calls, percentiles.Count, summary.Sum, outcomes.Failures})
			if slices.Sort(held); calls > 0 {
				median := float64(held[(calls-1)/2])
				require.Equal(t, []int64{held[0], held[calls-1]}, []int64{summary.Min, summary.Max})
				require.InDelta(t, median, *data(h.QuantileAt(at, 0.5)), math.Abs(median)/128)
			}
		}
	})
}

func TestAStripeFillsWithoutWrapping(t *testing.T) {
	r := must(rolling.NewRatio(lastSeconds(2)))
	for i := range 20_000 {
		require.NoError(t, r.AddAt(0, i%4 == 0))
	}
	assert.Equal(t, &rolling.Outcomes{Calls: 20_000, Failures: 5000, Ratio: 0.25}, data(r.OutcomesAt(0)))
}

func TestTurnoversWrapWithoutHarm(t *testing.T) {
	c, s := must(rolling.NewCounter(lastSeconds(1))), must(rolling.NewStats[int64](lastSeconds(1)))
	for i := range 10_000 {
		at := second(float64(i))
		for range 2 {
			require.NoError(t, c.AddAt(at, -3))
			require.NoError(t, s.AddAt(at, -3))
		}
		require.Equal(t, []int64{-6, -6}, []int64{*data(c.SumAt(at)), data(s.SummaryAt(at)).Sum})
	}
}

func TestAnyTimeMayBeReadAndNoneOutOfRangeRecorded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(window.MaxTime.Time()))
		c := must(rolling.NewCounter(window.SlidingDuration(window.MaxDuration, window.MaxDuration/2)))
		for _, at := range []window.Time{window.MinTime, window.MaxTime} {
			require.NoError(t, c.AddAt(at, 7))
			for _, bad := range []window.Time{math.MinInt64, window.MinTime - 1, window.MaxTime + 1, math.MaxInt64} {
				assert.ErrorContains(t, c.AddAt(bad, 1), "out of range")
			}
			assert.Equal(t, new(int64(7)), data(c.SumAt(math.MinInt64)))
			assert.Nil(t, data(c.SumAt(math.MaxInt64)))
		}
	})
}

func TestATimeInTheFutureIsRefusedAndMovesNothing(t *testing.T) {
	for size, tolerance := range map[time.Duration]time.Duration{3: time.Second, 100: 10 * time.Second, 86400: 5 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			c, now := must(rolling.NewCounter(lastSeconds(size))), window.At(time.Now())
			for range 2 { // as the first record, and as a later one
				assert.Equal(t, rolling.ErrFuture, c.AddAt(window.MaxTime, 100))
				assert.Equal(t, rolling.ErrFuture, c.AddAt(now.Add(tolerance+time.Second), 100))
				require.NoError(t, c.AddAt(now, 1))
			}
			require.NoError(t, c.AddAt(now.Add(tolerance+time.Second-1), 1))
			assert.Equal(t, new(int64(3)), data(c.Sum()))
		})
	}
}

func TestBucketsComeOldestFirstAndTheLoopMayRecord(t *testing.T) {
	s, h := must(rolling.NewStats[float64](lastSeconds(3))), must(rolling.NewHistogram[float64](lastSeconds(3)))
	for i := range 5 {
		require.NoError(t, s.AddAt(second(float64(i)), float64(i)))
		require.NoError(t, h.AddAt(second(float64(i)), float64(i)))
	}
	var seen []float64
	for start, summary := range s.BucketsAt(second(4)) {
		seen = append(seen, summary.Max)
		require.NoError(t, s.AddAt(start, 100))
	}
	for _, percentiles := range h.BucketsAt(second(4)) {
		seen = append(seen, percentiles.P50)
		break
	}
	assert.Equal(t, []float64{2, 3, 4, 2}, seen)
}

func TestARatioOfTheLastCallsMatchesAList(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(1, 9).Draw(t, "size")
		r := must(rolling.NewRatio(window.SlidingCount(size, 1)))
		var calls []bool
		for _, step := range rapid.SliceOfN(rapid.IntRange(0, 12), 30, 60).Draw(t, "steps") {
			if calls = append(calls[max(0, len(calls)+1-size):], step%2 == 0); step == 7 {
				r.Reset()
				calls = nil
			} else {
				require.NoError(t, r.AddAt(math.MinInt64, step%2 == 0))
			}
			failed := len(slices.DeleteFunc(slices.Clone(calls), func(failed bool) bool { return !failed }))
			want := rolling.Outcomes{Calls: int64(len(calls)), Failures: int64(failed), Ratio: float64(failed) / float64(len(calls))}
			require.Equal(t, data(want, len(calls) > 0), data(r.Outcomes()))
		}
	})
}

func refusal[T any](_ T, err error) error { return err }

func TestBadSpecsAreRefusedByName(t *testing.T) {
	for want, err := range map[string]error{
		"size":                                   refusal(rolling.NewCounter(window.TumblingDuration(-1))),
		"want a tumbling or sliding duration":    refusal(rolling.NewStats[int](window.SlidingCount(5, 1))),
		"session:1s":                             refusal(rolling.NewHistogram[int](window.Session(time.Second))),
		"10s is not a whole number of slides of": refusal(rolling.NewCounter(window.SlidingDuration(10*time.Second, 3*time.Second))),
		"100001 buckets, want at most 100000":    refusal(rolling.NewRatio(lastSeconds(rolling.MaxBuckets + 1))),
		"slide is 5, want 1":                     refusal(rolling.NewRatio(window.TumblingCount(5))),
		"16777217":                               refusal(rolling.NewRatio(window.SlidingCount(rolling.MaxCalls+1, 1))),
		"key type float64":                       refusal(rolling.NewMap[float64, rolling.Counter](lastSeconds(1))),
		`spec "5/1"`:                             refusal(rolling.NewMap[int, rolling.Counter](window.SlidingCount(5, 1))),
		"IdleTimeout is 0s, want above 0":        refusal(rolling.NewMap[int, rolling.Ratio](window.SlidingCount(5, 1))),
		"IdleTimeout is 1ns, want 0":             refusal(rolling.NewMap[int, rolling.Ratio](lastSeconds(1), rolling.MapOptions{IdleTimeout: 1})),
		"MaxKeys is -1":                          refusal(rolling.NewMap[int, rolling.Ratio](lastSeconds(1), rolling.MapOptions{MaxKeys: -1})),
		"got 2 MapOptions":                       refusal(rolling.NewMap[int, rolling.Ratio](lastSeconds(1), rolling.MapOptions{}, rolling.MapOptions{})),
	} {
		assert.ErrorContains(t, err, want)
	}
}

func TestRecordingAndReadingAllocateNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spec := lastSeconds(3)
		c, s, h := must(rolling.NewCounter(spec)), must(rolling.NewStats[float64](spec)), must(rolling.NewHistogram[time.Duration](spec))
		r, last, m := must(rolling.NewRatio(spec)), must(rolling.NewRatio(window.SlidingCount(50, 1))), must(rolling.NewMap[string, rolling.Counter](spec))
		testkit.NoAllocs(t, func() {
			for i := range 200 {
				c.Add(1)
				s.Add(float64(i))
				h.Add(time.Duration(i))
				r.Add(i%2 == 0)
				last.Add(i%2 == 0)
				m.Get("key").Add(1)
			}
			c.Rate()
			s.Summary()
			h.Percentiles()
			h.Quantile(0.99)
			r.Outcomes()
			last.Outcomes()
			time.Sleep(time.Second)
		})
	})
}
