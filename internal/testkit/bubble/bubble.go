// Package bubble counts seconds from where the clock starts under
// testing/synctest. It is separate from testkit because it imports window, and
// the tests of packages that window imports use testkit.
package bubble

import (
	"testing/synctest"
	"time"

	"github.com/sash/sash/window"
)

// At returns the time that is the given number of seconds after the start.
func At(seconds int) window.Time {
	return window.At(time.Date(2000, 1, 1, 0, 0, seconds, 0, time.UTC))
}

// SleepUntil sleeps until At(seconds), and then waits until every other goroutine in
// the bubble is blocked.
func SleepUntil(seconds int) {
	time.Sleep(time.Until(At(seconds).Time()))
	synctest.Wait()
}
