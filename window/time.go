package window

import (
	"math"
	"time"

	"github.com/sash/sash/internal/grid"
)

// Time is an instant, in nanoseconds since the Unix epoch.
type Time int64

// Events may be stamped from MinTime to MaxTime. The margin to the ends of
// int64 is wider than [MaxDuration], so no window's bounds overflow.
const (
	MinTime Time = Time(grid.MinStamp) // 1700-01-01
	MaxTime Time = Time(grid.MaxStamp) // 2250-01-01
)

// At converts t. An instant that int64 cannot hold, such as the zero
// [time.Time], gives a Time that fails [Time.Validate] instead of wrapping.
func At(t time.Time) Time {
	const limit = math.MaxInt64 / int64(time.Second)
	switch seconds := t.Unix(); {
	case seconds <= -limit:
		return math.MinInt64
	case seconds >= limit:
		return math.MaxInt64
	}
	return Time(t.UnixNano())
}

// Time returns t as a [time.Time] in UTC.
func (t Time) Time() time.Time { return time.Unix(0, int64(t)).UTC() }

// Add returns t+d.
func (t Time) Add(d time.Duration) Time { return t + Time(d) }

// Sub returns t−u, or the nearest Duration if they are over 292 years apart.
func (t Time) Sub(u Time) time.Duration { return t.Time().Sub(u.Time()) }

// String formats t as RFC 3339 in UTC.
func (t Time) String() string { return grid.Format(int64(t)) }

// Validate returns an error unless t is from [MinTime] to [MaxTime].
func (t Time) Validate() error {
	if t < MinTime || t > MaxTime {
		return grid.RangeError(int64(t))
	}
	return nil
}
