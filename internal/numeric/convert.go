package numeric

import (
	"reflect"

	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/raw"
)

// sameBits reports whether two types of number hold their values alike, apart from
// the sign of an integer, which a conversion would not change either.
func sameBits(a, b reflect.Type) bool { return a.Size() == b.Size() && isFloat(a) == isFloat(b) }

// widen returns ops for values of the given type.
func widen(ops *fold.Ops, in *raw.Type) *fold.Ops {
	switch {
	case sameBits(in.Go, ops.In.Go):
		ops.In = in
		return ops
	case isFloat(ops.In.Go):
		return fold.Project(ops, in, widenerTo[float64](in.Go))
	default:
		return fold.Project(ops, in, widenerTo[int64](in.Go))
	}
}

func widenerTo[T kernel.Lane](from reflect.Type) func(dst, src raw.Slice) {
	type converters = map[uintptr]func(dst, src raw.Slice) // by the size of a value
	switch {
	case isFloat(from):
		return widenAll[T, float32]
	case isUnsigned(from):
		return converters{
			1: widenAll[T, uint8], 2: widenAll[T, uint16], 4: widenAll[T, uint32], 8: widenAll[T, uint64],
		}[from.Size()]
	default:
		return converters{
			1: widenAll[T, int8], 2: widenAll[T, int16], 4: widenAll[T, int32], 8: widenAll[T, int64],
		}[from.Size()]
	}
}

func widenAll[T, In kernel.Number](dst, src raw.Slice) {
	if src.Len == 1 {
		*(*T)(dst.Data) = T(*(*In)(src.Data))
		return
	}
	kernel.Convert(raw.Values[T](dst), raw.Values[In](src))
}

// narrow returns ops for results of the given type, which is a number or a struct
// of numbers.
func narrow(ops *fold.Ops, out *raw.Type) *fold.Ops {
	wide := ops.Out
	ops.Out = out
	if wide.Size == out.Size {
		return ops
	}
	n := &narrower{wideResult: ops.Result, wideResults: ops.Bulk.Results, staged: wide.Make(stagedResults)}
	if out.Go.Kind() == reflect.Struct {
		for i := range out.Go.NumField() {
			to := out.Go.Field(i)
			n.fields = append(n.fields, narrowField{wide.Go.Field(i).Offset, to.Offset, narrowerTo(to.Type)})
		}
	} else {
		n.fields = []narrowField{{convert: narrowerTo(out.Go)}}
	}
	ops.Result = n.result
	ops.HasScratch = true
	ops.Bulk.Results = n.results
	ops.Bulk.AccIsResult = false
	ops.Bulk.Adders = nil
	return ops
}

const stagedResults = 64

// narrower computes results at full width, and converts them number by number.
type narrower struct {
	wideResult  func(out, acc raw.Pointer)
	wideResults func(out, accs raw.Slice)
	staged      raw.Slice
	fields      []narrowField
}

type narrowField struct {
	from, to uintptr // its offsets
	convert  func(dst, src raw.Slice)
}

func (n *narrower) result(out, acc raw.Pointer) {
	n.wideResult(n.staged.Data, acc)
	n.convert(raw.Slice{Data: out, Len: 1})
}

func (n *narrower) results(out, accs raw.Slice) {
	for i := 0; i < out.Len; i += stagedResults {
		end := min(i+stagedResults, out.Len)
		n.wideResults(n.staged.Cut(0, end-i), accs.Cut(i, end))
		n.convert(out.Cut(i, end))
	}
}

func (n *narrower) convert(out raw.Slice) {
	for _, f := range n.fields {
		f.convert(out.Field(f.to), n.staged.Field(f.from))
	}
}

// narrowerTo returns the conversion to a type from the 64-bit one of its kind.
func narrowerTo(to reflect.Type) func(dst, src raw.Slice) {
	if to.Kind() == reflect.Float32 {
		return narrowAll[float32, float64]
	}
	return map[uintptr]func(dst, src raw.Slice){ // each keeps the low bits, whatever the sign
		1: narrowAll[int8, int64], 2: narrowAll[int16, int64], 4: narrowAll[int32, int64], 8: narrowAll[int64, int64],
	}[to.Size()]
}

func narrowAll[Out, T kernel.Number](dst, src raw.Slice) {
	for i := range dst.Len {
		*at[Out](dst, i) = Out(*at[T](src, i))
	}
}
