package rolling

import (
	"math"

	"github.com/sash/sash/window"
)

// Statistic is a pointer to a [Counter], [Stats], [Histogram] or [Ratio].
type Statistic[V any] interface {
	*V
	init(in *setting) error
	tenant() tenant
}

func build[V any, P Statistic[V]](spec window.Spec) (*V, error) {
	v := new(V)
	if err := P(v).init(newSetting(spec)); err != nil {
		return nil, err
	}
	return v, nil
}

// A tenant is a statistic as a Map sees it. Once evicted, it passes every call
// on to whatever stands for its key, so no holder of it loses an update.
type tenant interface {
	moveInto(h home)
	// evict does so if the tenant is idle at the given times.
	evict(when times) bool
	reset()
}

// A home is a key of a Map as its tenant sees it. The tenant holds no lock when it calls.
type home interface {
	// successor returns the key's present tenant, or nil if it has none and create is false.
	successor(create bool) tenant
	// advance says that a record has moved the tenant's time on.
	advance(to stamp)
}

type tenancy struct {
	home home // nil outside a Map
}

func (t *tenancy) moveInto(h home) { t.home = h }

// times is the present by the clock, and by the times that callers have given.
type times struct{ clock, caller int64 }

// endOfTime is when everything is idle.
var endOfTime = times{math.MaxInt64, math.MaxInt64}

// of returns the present in the same kind of time as s.
func (t times) of(s stamp) int64 {
	if s.byCaller {
		return t.caller
	}
	return t.clock
}
