// Package workload picks the types and the aggregator of a generated load.
//
// Each pair of a key type and an aggregator compiles a whole pipeline, which takes
// seconds. A test inside this package would compile them all a second time.
package workload

import (
	"context"
	"math/rand/v2"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/cmd/loadgen/internal/cell"
	"github.com/sash/sash/cmd/loadgen/internal/load"
	"github.com/sash/sash/cmd/loadgen/internal/measure"
)

// Run is [load.Drive] with the aggregator that a service would use for the list.
func Run(ctx context.Context, c load.Config) (load.Outcome, error) {
	if c.KeyType == load.StringKeys {
		return run(ctx, c, load.StringKeyspace())
	}
	return run(ctx, c, load.IntKeyspace())
}

func run[K comparable](ctx context.Context, c load.Config, keys load.Keyspace[K]) (load.Outcome, error) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(int) int64 { return random.Int64N(10_000) }
	one := func(int) int64 { return 1 }
	sum := func(value func(key int) int64) (load.Outcome, error) {
		return load.Drive(ctx, c, keys, aggregate.Sum[int64](), load.Workload[int64, int64]{
			Value: value, WeightOf: value, Weigh: func(sum *int64) int64 { return *sum }})
	}
	switch {
	case c.Agg.UpTo(measure.Count):
		return sum(one)
	case len(c.Agg) == 1 && c.Agg.Has(measure.Sum):
		// With one value for each key, sums do not depend on how producers interleave.
		return sum(func(key int) int64 { return 1 + int64(key)%16 })
	case c.Agg.UpTo(measure.Mean):
		return load.Drive(ctx, c, keys, aggregate.Stats[int64](), load.Workload[int64, aggregate.Summary[int64]]{
			Value: draw, WeightOf: one, Weigh: func(s *aggregate.Summary[int64]) int64 { return s.Count }})
	default:
		return load.Drive(ctx, c, keys, measure.NewFull(c.Agg), load.Workload[measure.Value, measure.Results]{
			Value:    func(key int) measure.Value { return measure.Value{Number: cell.FromInt(draw(key)), Text: "x"} },
			WeightOf: one, Weigh: func(r *measure.Results) int64 { return r.Tally.Count }})
	}
}
