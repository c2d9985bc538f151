//go:build pause

package rolling_test

import (
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/sash/sash/internal/pause"
	"github.com/sash/sash/window"
	"github.com/sash/sash/window/rolling"
)

// holdAt runs work up to a step, and returns the function that lets it finish.
func holdAt(step string, work func()) (finish func()) {
	var done sync.WaitGroup
	trap := pause.Set(step)
	done.Go(work)
	<-trap.Reached
	return func() {
		trap.Release()
		done.Wait()
	}
}

// alongside starts work that has to wait for a held goroutine, and lets it get that far.
func alongside(work func()) (wait func()) {
	var done sync.WaitGroup
	done.Go(work)
	for range 100 {
		runtime.Gosched()
	}
	return done.Wait
}

// onEachProbe starts test at a whole second, with 1 in the newest bucket.
func onEachProbe(t *testing.T, seconds time.Duration, test func(t *testing.T, p probe, sumIn func(time.Duration) int64)) {
	onEachProcs(t, func(t *testing.T) {
		for i := range 2 {
			synctest.Test(t, func(t *testing.T) {
				p := probesOf(lastSeconds(seconds))[i]
				p.add(1)
				test(t, p, func(d time.Duration) int64 { return p.sumAt(window.At(time.Now().Add(d))) })
			})
		}
	})
}

func TestARecordOvertakenByATurnoverIsCountedInItsOwnBucket(t *testing.T) {
	onEachProbe(t, 10, func(t *testing.T, p probe, sumIn func(time.Duration) int64) {
		time.Sleep(4999 * time.Millisecond)
		first := holdAt("rolling about to take the mutex", func() { p.add(2) })
		p.add(4)
		second := holdAt("rolling found the bucket open", func() { p.add(8) })
		time.Sleep(time.Millisecond)
		p.add(16)
		first()
		second()
		assert.EqualValues(t, 31, sumIn(0), p.name)
		assert.EqualValues(t, 16, sumIn(9*time.Second), p.name)
	})
}

func TestARecordHeldUpForAWholeWindowIsCountedNow(t *testing.T) {
	onEachProbe(t, 1, func(t *testing.T, p probe, sumIn func(time.Duration) int64) {
		finish := holdAt("rolling found the bucket open", func() { p.add(2) })
		time.Sleep(time.Second)
		p.add(4)
		finish()
		assert.EqualValues(t, 6, sumIn(0), p.name)
	})
}

func TestRecordsDuringATurnoverFindTheirBuckets(t *testing.T) {
	for _, step := range []string{"rolling closed the bucket", "rolling drained"} {
		onEachProbe(t, 2, func(t *testing.T, p probe, sumIn func(time.Duration) int64) {
			before := window.At(time.Now())
			admitted := holdAt("rolling found the bucket open", func() { p.add(2) })
			time.Sleep(time.Second)
			turnover := holdAt(step, func() { p.add(4) })
			waits := []func(){alongside(admitted), alongside(func() { p.add(8) }), alongside(func() { assert.NoError(t, p.addAt(before, 16)) })}
			turnover()
			for _, wait := range waits {
				wait()
			}
			assert.EqualValues(t, 31, sumIn(0), p.name)
			assert.EqualValues(t, 12, sumIn(time.Second), p.name)
		})
	}
}

func TestAHeldStripeStopsNoOtherRecordAndIsNotLostToATurnover(t *testing.T) {
	onEachProcs(t, func(t *testing.T) {
		p := probesOf(lastSeconds(2))[1]
		add := func(at float64, n int64) func() { return func() { assert.NoError(t, p.addAt(second(at), n)) } }
		add(0, 1)()
		finish := holdAt("rolling locked a stripe", add(0, 2))
		add(0, 4)()
		turnover := alongside(add(1, 8))
		finish()
		turnover()
		assert.Equal(t, []int64{15, 8}, []int64{p.sumAt(second(1)), p.sumAt(second(2))})
	})
}

func TestARecordOvertakenByResetIsCountedAfterIt(t *testing.T) {
	onEachProbe(t, 2, func(t *testing.T, p probe, sumIn func(time.Duration) int64) {
		finish := holdAt("rolling found the bucket open", func() { p.add(2) })
		p.reset()
		finish()
		assert.EqualValues(t, 2, sumIn(0), p.name)
	})
}

func TestARecordOvertakenByEvictionReachesTheKey(t *testing.T) {
	onEachProbe(t, 2, func(t *testing.T, p probe, sumIn func(time.Duration) int64) {
		time.Sleep(time.Minute)
		finish := holdAt("rolling about to take the mutex", func() { p.add(2) })
		assert.Zero(t, p.keys())
		finish()
		assert.EqualValues(t, 2, sumIn(0), p.name)
		assert.Equal(t, 1, p.keys())
	})
}

func TestARecordDuringEvictionReachesTheKey(t *testing.T) {
	for _, step := range []string{"rolling closed the bucket", "rolling drained", "rolling evicted"} {
		onEachProbe(t, 2, func(t *testing.T, p probe, sumIn func(time.Duration) int64) {
			time.Sleep(time.Minute)
			eviction := holdAt(step, func() { p.keys() })
			record := alongside(func() { p.add(2) })
			eviction()
			record()
			assert.EqualValues(t, 2, sumIn(0), p.name)
			assert.Equal(t, 1, p.keys())
		})
	}
}

func TestALappedCallDisplacesNoNewerOne(t *testing.T) {
	for _, step := range []string{"rolling took a ticket", "rolling wrote a slot"} {
		r := must(rolling.NewRatio(window.SlidingCount(2, 1)))
		finish := holdAt(step, func() { r.Add(true) })
		r.Add(false)
		r.Add(false)
		assert.Zero(t, data(r.Outcomes()).Failures, step)
		finish()
		assert.Equal(t, &rolling.Outcomes{Calls: 2}, data(r.Outcomes()), step)
	}
}

func TestACallSavesItsKeyFromEviction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := must(rolling.NewMap[int, rolling.Ratio](window.SlidingCount(5, 1), rolling.MapOptions{IdleTimeout: time.Second}))
		m.Get(0).Add(true)
		time.Sleep(time.Minute)
		eviction := holdAt("rolling found idle", func() { m.Len() })
		m.Get(0).Add(true)
		eviction()
		assert.EqualValues(t, 2, data(m.Get(0).Outcomes()).Calls)
	})
}
