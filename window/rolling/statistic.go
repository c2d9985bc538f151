package rolling

import (
	"time"

	"github.com/sash/sash/internal/clock"
	"github.com/sash/sash/window"
)

// Statistic is a pointer to a [Counter], [Stats], [Histogram] or [Ratio].
type Statistic[V any] interface {
	*V
	// init prepares a zero V for use. It fails if the spec does not suit V.
	init(cfg *config) error
	// state returns the part of the statistic that holds its data.
	state() evictable
}

// A config is what a statistic is made from. All the keys of a Map share one.
type config struct {
	spec        window.Spec
	clock       *clock.Clock
	origin      *origin
	idleTimeout time.Duration // 0 unless this is a Map with a count spec
}

func newConfig(spec window.Spec) *config {
	c := clock.New(time.Now)
	return &config{spec: spec, clock: c, origin: newOrigin(c.Now())}
}

// newStatistic returns a statistic that is in no Map.
func newStatistic[V any, P Statistic[V]](spec window.Spec) (*V, error) {
	v := new(V)
	if err := P(v).init(newConfig(spec)); err != nil {
		return nil, err
	}
	return v, nil
}

// An evictable is the state of a statistic, as a Map sees it: a series or a lastCalls.
//
// Users may keep a statistic after its key is evicted. An evicted state therefore
// forwards every call to the key's current state, so that no update is lost.
type evictable interface {
	// attach names the entry that holds the state. It is called once, before the
	// state is shared with other goroutines.
	attach(e anyEntry)
	// evictIfIdle marks the state as evicted if it is idle, and reports whether it did.
	evictIfIdle(now present) bool
	// reset discards the data.
	reset()
}

// An anyEntry is an entry of a Map, as its statistic sees it, without the Map's type
// parameters. Its methods may take the Map's mutex, so the caller must hold no lock.
type anyEntry interface {
	// current returns the state that now belongs to the entry's key. If the key is
	// absent, it adds the key if create is true, and otherwise returns nil.
	current(create bool) evictable
	// timeAdvanced tells the Map that a record has moved the statistic's time on,
	// so that other keys may have become idle.
	timeAdvanced(to timestamp)
}

// A present is the current time by each of the two sources of timestamps.
type present struct {
	clock  int64
	caller int64 // the newest time that callers have given, or the clock if that is earlier
}

// atMaxTime is a present at which every key is idle. It forces an eviction.
var atMaxTime = present{clock: maxTime, caller: maxTime}

// bySourceOf returns the current time by the source that t came from.
func (p present) bySourceOf(t timestamp) int64 {
	if t.byCaller {
		return p.caller
	}
	return p.clock
}
