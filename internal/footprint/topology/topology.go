// Package topology uses one topology.
package topology

import (
	"context"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch/stream"
	"github.com/sash/sash/window"
)

// Visit is a value with more than one field.
type Visit struct{ User, Page string }

// CountVisits counts the visits to each page.
func CountVisits(ctx context.Context, spec window.Spec, visits ...Visit) error {
	byPage := stream.KeyBy(stream.From(stream.Fixed(100, visits...)), func(v Visit) string { return v.Page })
	return stream.Window(byPage, spec, aggregate.Count[Visit]()).Run(ctx)
}
