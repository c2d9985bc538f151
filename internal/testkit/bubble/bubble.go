// Package bubble counts seconds from where the clock starts under
// testing/synctest. It stands apart from testkit, which window's own imports use.
package bubble

import (
	"testing/synctest"
	"time"

	"github.com/sash/sash/window"
)

// At returns the time so many seconds after the start.
func At(seconds int) window.Time {
	return window.At(time.Date(2000, 1, 1, 0, 0, seconds, 0, time.UTC))
}

// SleepUntil returns at that second, once every other goroutine is blocked.
func SleepUntil(seconds int) {
	time.Sleep(time.Until(At(seconds).Time()))
	synctest.Wait()
}
