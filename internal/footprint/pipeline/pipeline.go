// Package pipeline uses one pipeline.
package pipeline

import (
	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch"
	"github.com/sash/sash/window"
)

// Endpoint is a key with more than one field.
type Endpoint struct{ Service, Path string }

// Latencies starts a pipeline that takes the percentiles of each endpoint.
func Latencies(
	spec window.Spec, sink batch.Sink[Endpoint, aggregate.Distribution],
) (*batch.Pipeline[Endpoint, float64, aggregate.Distribution], error) {
	return batch.New(spec, aggregate.Percentiles[float64](), sink, batch.Options{})
}
