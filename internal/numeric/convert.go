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

// widen returns ops for the values of an aggregator of the given types.
func widen(ops *fold.Ops, types fold.Types) *fold.Ops {
	switch {
	case sameBits(types.In.Go, ops.In.Go):
		ops.In = types.In
		return ops
	case isFloat(ops.In.Go):
		return fold.Project(ops, wideningTo[float64](types))
	default:
		return fold.Project(ops, wideningTo[int64](types))
	}
}

func wideningTo[T kernel.Lane](types fold.Types) fold.Projection {
	type bySize = map[uintptr]func(fold.Types) fold.Projection
	widenings := bySize{1: widening[T, int8], 2: widening[T, int16], 4: widening[T, int32], 8: widening[T, int64]}
	if isFloat(types.In.Go) {
		widenings = bySize{4: widening[T, float32]}
	} else if isUnsigned(types.In.Go) {
		widenings = bySize{1: widening[T, uint8], 2: widening[T, uint16], 4: widening[T, uint32], 8: widening[T, uint64]}
	}
	return widenings[types.In.Size](types)
}

//go:noinline
func widening[T kernel.Lane, In kernel.Number](types fold.Types) fold.Projection {
	p := fold.Projection{In: types.In, WrapAdder: widenAdder[T, In, T]}
	if types.Out.Size < 8 { // then a result is of the values' own type
		p.WrapAdder = widenAdder[T, In, In]
	}
	p.Convert = func(dst, src raw.Slice) {
		if src.Len == 1 {
			*(*T)(dst.Data) = T(*(*In)(src.Data))
			return
		}
		kernel.Convert(raw.Values[T](dst), raw.Values[In](src))
	}
	return p
}

// widenAdder wraps a function of fold.Adders in the conversions of both value and result.
func widenAdder[T kernel.Lane, In, Out kernel.Number](adder raw.Pointer) raw.Pointer {
	wide := *(*func(*fold.Cursor, T) (T, bool))(adder)
	add := func(c *fold.Cursor, value In) (Out, bool) {
		if c.At == c.End {
			return fold.Refill[In, Out](c, value)
		}
		result, fired := wide(c, T(value))
		return Out(result), fired
	}
	return raw.Pointer(&add)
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
