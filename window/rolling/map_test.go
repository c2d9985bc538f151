package rolling_test

import (
	"maps"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/window"
	"github.com/sash/sash/window/rolling"
)

func keysOf[V any](m *rolling.Map[string, V]) []string {
	return slices.Sorted(maps.Keys(maps.Collect(m.All())))
}

func TestAKeyGoesWhenItsWindowIsEmpty(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := must(rolling.NewMap[string, rolling.Stats[int]](lastSeconds(3)))
		m.Get("early").Add(1)
		m.Get("never used")
		time.Sleep(3*time.Second - 1)
		m.Get("late").Add(1)
		assert.Equal(t, []string{"early", "late", "never used"}, keysOf(m))
		time.Sleep(time.Nanosecond)
		assert.Equal(t, []string{"late"}, keysOf(m))
		time.Sleep(2 * time.Second)
		assert.Zero(t, m.Len())
		assert.Nil(t, data(m.Lookup("late")))
	})
}

func TestAHeldStatisticOutlivesItsKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := must(rolling.NewMap[string, rolling.Counter](lastSeconds(3)))
		held := m.Get("a")
		for range 3 {
			held.Add(2)
			m.Get("a").Add(3)
			assert.Equal(t, new(int64(5)), data(held.Sum()))
			assert.Equal(t, new(int64(5)), data(m.Get("a").Sum()))
			time.Sleep(time.Minute)
			assert.Zero(t, m.Len())
			assert.Nil(t, data(held.Sum()))
			held.Reset()
			assert.Zero(t, m.Len(), "only a record brings a key back")
		}
	})
}

func TestANewKeysRateIsOverTheTimeThatTheMapHasWatched(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := must(rolling.NewMap[string, rolling.Counter](lastSeconds(10)))
		for range 2 {
			time.Sleep(4 * time.Second)
			m.Get("a").Add(8)
			assert.Equal(t, new(2.0), data(m.Get("a").Rate()))
			m.Reset()
			assert.Zero(t, m.Len())
		}
	})
}

func TestKeysOfRecordedTimesAreJudgedByThose(t *testing.T) {
	m := must(rolling.NewMap[string, rolling.Counter](lastSeconds(3)))
	require.NoError(t, m.Get("a").AddAt(second(0), 1))
	require.NoError(t, m.Get("b").AddAt(second(2), 1))
	assert.Equal(t, []string{"a", "b"}, keysOf(m))
	require.NoError(t, m.Get("b").AddAt(second(3), 1))
	assert.Equal(t, []string{"b"}, keysOf(m))
}

func TestATimeAheadOfTheClockEvictsNoOtherKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, now := must(rolling.NewMap[string, rolling.Counter](lastSeconds(1))), window.At(time.Now())
		require.NoError(t, m.Get("a").AddAt(now, 1))
		require.NoError(t, m.Get("b").AddAt(now.Add(time.Second), 1))
		assert.Equal(t, []string{"a", "b"}, keysOf(m))
	})
}

func TestKeysPastTheCapShareTheOverflow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := must(rolling.NewMap[string, rolling.Counter](lastSeconds(3), rolling.MapOptions{MaxKeys: 2}))
		forgotten := m.Get("forgotten")
		m.Delete("forgotten")
		for _, key := range []string{"a", "b", "c", "d", "a"} {
			m.Get(key).Add(1)
		}
		forgotten.Add(10)
		assert.Equal(t, []string{"a", "b"}, keysOf(m))
		assert.Equal(t, new(int64(2)), data(m.Get("a").Sum()))
		assert.Equal(t, new(int64(12)), data(m.Overflow().Sum()))
		m.Reset()
		assert.Nil(t, data(m.Overflow().Sum()))
	})
}

func TestAFullMapMakesRoomThoughOnlyTheOverflowIsRecordedTo(t *testing.T) {
	m := must(rolling.NewMap[string, rolling.Counter](lastSeconds(3), rolling.MapOptions{MaxKeys: 1}))
	require.NoError(t, m.Get("a").AddAt(second(0), 1))
	require.NoError(t, m.Get("b").AddAt(second(3), 2))
	require.NoError(t, m.Get("b").AddAt(second(3), 4))
	assert.Equal(t, []string{"b"}, keysOf(m))
	assert.Equal(t, new(int64(2)), data(m.Overflow().SumAt(second(3))))
}

func TestTheLastCallsOfAKeyGoAfterTheIdleTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := must(rolling.NewMap[string, rolling.Ratio](window.SlidingCount(10, 1), rolling.MapOptions{IdleTimeout: time.Minute}))
		held := m.Get("a")
		for range 3 {
			held.Add(true)
			time.Sleep(time.Minute - 1)
			assert.Equal(t, 1, m.Len())
		}
		assert.EqualValues(t, 3, data(held.Outcomes()).Calls)
		time.Sleep(time.Nanosecond)
		assert.Zero(t, m.Len())
		assert.Nil(t, data(held.Outcomes()))
		held.Add(false)
		assert.Equal(t, &rolling.Outcomes{Calls: 1}, data(m.Get("a").Outcomes()))
		held.Reset()
		assert.Nil(t, data(m.Get("a").Outcomes()))
		assert.True(t, m.Delete("a"))
	})
}

func TestDeleteForgetsOneKey(t *testing.T) {
	m := must(rolling.NewMap[string, rolling.Histogram[int]](lastSeconds(600)))
	for _, key := range []string{"a", "b", "c"} {
		m.Get(key).Add(1)
	}
	held, ok := m.Lookup("b")
	assert.True(t, ok && m.Delete("b"))
	assert.False(t, m.Delete("b"))
	assert.Nil(t, data(held.Percentiles()))
	assert.Equal(t, []string{"a", "c"}, keysOf(m))
}

func TestRecordingAloneKeepsTheHeapFlat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, before := must(rolling.NewMap[int, rolling.Counter](lastSeconds(1))), testkit.LiveHeap()
		var oneSecond int64
		for s := range 30 {
			for key := range 1000 {
				m.Get(1000*s + key).Add(1)
			}
			if s == 0 {
				oneSecond = testkit.LiveHeap() - before
			}
			time.Sleep(time.Second)
		}
		assert.Less(t, testkit.LiveHeap()-before, 2*oneSecond)
		for range 10 {
			m.Get(-1).Add(1)
			time.Sleep(time.Second)
		}
		assert.Less(t, testkit.LiveHeap()-before, oneSecond/10, "one key's turnovers sweep out the rest")
		runtime.KeepAlive(m)
	})
}
