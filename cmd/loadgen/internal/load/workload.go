package load

import (
	"context"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/cmd/loadgen/internal/cell"
	"github.com/sash/sash/cmd/loadgen/internal/measure"
)

// Run drives a pipeline under a valid Config. If ctx ends first, it drains and
// reports on what it has sent. A mismatch is no error: see Outcome.Verified.
func Run(ctx context.Context, c Config) (Outcome, error) {
	if c.KeyType == StringKeys {
		return runKeys(ctx, c, stringKeys())
	}
	return runKeys(ctx, c, keyspace[int64]{
		name:  func(key int) int64 { return int64(key) },
		index: func(name int64) int { return int(name) },
	})
}

// keyspace names the keys from 0 up.
type keyspace[K comparable] struct {
	name  func(key int) K
	index func(name K) int
}

// stringKeys gives each event's key bytes of its own, next to those of the event
// before. A service has just decoded a key too, so it is no cache miss there.
func stringKeys() keyspace[string] {
	const prefix, size = "user-", len("user-00000000")
	var arena strings.Builder
	return keyspace[string]{
		name: func(key int) string {
			if arena.Cap()-arena.Len() < size {
				arena.Reset()
				arena.Grow(1 << 20)
			}
			var digits [16]byte
			arena.WriteString(prefix)
			arena.Write(strconv.AppendInt(digits[:0], 1e8+int64(key), 10)[1:]) // padded with zeros
			return arena.String()[arena.Len()-size:]
		},
		index: func(name string) (key int) {
			for _, digit := range []byte(name[len(prefix):]) {
				key = key*10 + int(digit-'0')
			}
			return key
		},
	}
}

// workload is what is aggregated, and how its results are weighed for the check.
type workload[In, Out any] struct {
	value func(key int) In
	// A result's weight is the sum of its events' weights, which go by key.
	weightOf func(key int) int64
	weigh    func(*Out) int64
}

// runKeys picks the library's aggregator that a service would use for the list.
func runKeys[K comparable](ctx context.Context, c Config, keys keyspace[K]) (Outcome, error) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(int) int64 { return random.Int64N(10_000) }
	one := func(int) int64 { return 1 }
	itself := func(n *int64) int64 { return *n }
	switch {
	case len(c.Agg) == 1 && c.Agg.Has(measure.Sum):
		// With one value for each key, sums do not depend on how producers interleave.
		byKey := func(key int) int64 { return 1 + int64(key)%16 }
		return drive(ctx, c, keys, aggregate.Sum[int64](), workload[int64, int64]{byKey, byKey, itself})
	case c.Agg.UpTo(measure.Count):
		return drive(ctx, c, keys, aggregate.Count[int64](), workload[int64, int64]{draw, one, itself})
	case c.Agg.UpTo(measure.Mean):
		return drive(ctx, c, keys, aggregate.Stats[int64](), workload[int64, aggregate.Summary[int64]]{
			draw, one, func(s *aggregate.Summary[int64]) int64 { return s.Count }})
	default:
		value := func(key int) measure.Value { return measure.Value{Number: cell.FromInt(draw(key)), Text: "x"} }
		return drive(ctx, c, keys, measure.NewFull(c.Agg), workload[measure.Value, measure.Results]{
			value, one, func(r *measure.Results) int64 { return r.Tally.Count }})
	}
}
