// Package combine folds a stream's values into one for each key, for the
// aggregators to which that one is as good as all of them.
package combine

import (
	"reflect"

	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/keytable"
	"github.com/sash/sash/internal/pane"
)

// A Table holds a value for each key. It is for one goroutine at a time.
type Table[K comparable, V any] interface {
	Add(keys []K, values []V)
	Len() int
	// Drain empties the table, and appends what it held.
	Drain(keys []K, values []V) ([]K, []V)
}

// reducer is an aggregator that takes values in any order, and whose result of
// some of them may be added in their place. Only a built-in can be a LaneSource.
type reducer[V, Acc any] interface {
	fold.Aggregator[V, Acc, V]
	pane.LaneSource[V, V]
	Reduces()
}

// New returns an empty table, or nil if agg's values cannot be combined.
func New[K comparable, In, Acc, Out any](agg fold.Aggregator[In, Acc, Out]) Table[K, In] {
	rounds := reflect.TypeFor[In]().Kind() == reflect.Float32 // its accumulator is wider than its result
	if r, ok := agg.(reducer[In, Acc]); ok && !rounds {
		return &table[K, In, Acc]{ops: fold.New[In, Acc, In](r)}
	}
	return nil
}

type table[K comparable, V, Acc any] struct {
	ops   *fold.Ops[V, Acc, V]
	accs  *keytable.Table[K, Acc] // made by the first Add, since most tables see none
	ids   []uint32                // of its entries
	found []*keytable.Entry[K, Acc]
}

func (t *table[K, V, Acc]) Add(keys []K, values []V) {
	if t.accs == nil {
		t.accs, t.found = keytable.New[K, Acc](), make([]*keytable.Entry[K, Acc], keytable.MaxBatch)
	}
	for len(keys) > 0 {
		n := min(len(keys), keytable.MaxBatch)
		if !t.accs.FindAll(t.found[:n], keys[:n]) {
			t.insert(t.found[:n], keys[:n])
		}
		t.ops.Scatter(keytable.Values(t.found[:n]), values[:n])
		keys, values = keys[n:], values[n:]
	}
}

func (t *table[K, V, Acc]) insert(found []*keytable.Entry[K, Acc], keys []K) {
	for i, key := range keys {
		if found[i] != nil {
			continue
		}
		if found[i] = t.accs.Find(key); found[i] == nil { // an earlier event may have brought it
			found[i] = t.accs.Insert(key)
			t.ids = append(t.ids, found[i].ID())
			t.ops.Reset(&found[i].Value)
		}
	}
}

func (t *table[K, V, Acc]) Len() int { return len(t.ids) }

func (t *table[K, V, Acc]) Drain(keys []K, values []V) ([]K, []V) {
	for _, id := range t.ids {
		e := t.accs.At(id)
		keys, values = append(keys, e.Key), append(values, t.ops.Result(&e.Value))
		t.accs.Delete(e)
	}
	t.ids = t.ids[:0]
	return keys, values
}
