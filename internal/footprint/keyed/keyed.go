// Package keyed uses one keyed window.
package keyed

import (
	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/window"
)

// Totals returns an engine that sums the values of each key.
func Totals(spec window.Spec, emit func(window.Result[string, int64])) (*window.Keyed[string, int64, int64], error) {
	return window.NewKeyed(spec, aggregate.Sum[int64](), emit)
}
