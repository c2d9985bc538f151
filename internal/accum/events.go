package accum

import (
	"reflect"

	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slab"
)

// Events lends Merge to an aggregator that has none. The accumulator is the values
// themselves, in a Go slice, and a result replays them.
func Events(inner *fold.Ops, group *slab.Group) *fold.Ops {
	in, replays := inner.In, NewStore(inner, group)
	replayed := replays.NewSlot()
	ops := &fold.Ops{
		Types:       fold.Types{In: in, Acc: raw.TypeOf(reflect.SliceOf(in.Go)), Out: inner.Out},
		HoldsValues: true,
	}
	ops.Init = func(acc raw.Pointer) { (*raw.List)(acc).Reset(in) }
	ops.Add = func(acc raw.Pointer, values raw.Slice) { (*raw.List)(acc).Append(in, values) }
	ops.Merge = func(acc, later raw.Pointer) { (*raw.List)(acc).Append(in, (*raw.List)(later).Slice(in)) }
	ops.Scatter = func(accs []raw.Pointer, values raw.Slice) {
		for i, acc := range accs {
			in.Copy((*raw.List)(acc).Extend(in, 1).Data, values.At(i))
		}
	}
	ops.Result = func(out, acc raw.Pointer) {
		replays.Add(replayed, (*raw.List)(acc).Slice(in))
		replays.Result(out, replayed)
		replays.Reset(replayed)
	}
	return ops
}
