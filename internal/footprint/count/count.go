// Package count uses one count window.
package count

import (
	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/window"
)

// Peaks returns the greatest of the last ten prices, at each price.
func Peaks(prices []float64) ([]float64, error) {
	w, err := window.NewCount(window.SlidingCount(10, 1), aggregate.Max[float64]())
	if err != nil {
		return nil, err
	}
	return w.AddBatch(nil, prices), nil
}
