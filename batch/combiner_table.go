package batch

import (
	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/combine"
	"github.com/sash/sash/internal/raw"
)

// combinerTable folds the values of each key into one. It is for one goroutine at
// a time.
type combinerTable interface {
	add(keys, values raw.Slice)
	// len returns the number of keys.
	len() int
	// drain empties the table, and returns each key with its one value. The columns
	// are valid until the next drain.
	drain() (keys, values raw.Slice)
}

// typedCombinerTable is the combinerTable for one type of key and value.
type typedCombinerTable[K comparable, In any] struct {
	table  combine.Table[K, In]
	keys   []K // reused by each drain, as values is
	values []In
}

// newCombinerTable returns an empty table, or nil if agg's values cannot be combined.
func newCombinerTable[K comparable, In, Acc, Out any](agg aggregate.Aggregator[In, Acc, Out]) combinerTable {
	table := combine.New[K, In, Acc, Out](agg)
	if table == nil {
		return nil
	}
	return &typedCombinerTable[K, In]{table: table}
}

func (t *typedCombinerTable[K, In]) add(keys, values raw.Slice) {
	t.table.Add(raw.Values[K](keys), raw.Values[In](values))
}

func (t *typedCombinerTable[K, In]) len() int { return t.table.Len() }

func (t *typedCombinerTable[K, In]) drain() (keys, values raw.Slice) {
	t.keys, t.values = t.table.Drain(t.keys[:0], t.values[:0])
	return raw.SliceOf(t.keys), raw.SliceOf(t.values)
}
