package fold

import "github.com/sash/sash/internal/raw"

// Pair returns the operations of two aggregators side by side. Its accumulator and
// its result are each a struct whose two fields are those of first and second.
func Pair(types Types, first, second *Ops) *Ops {
	a := Part{first, types.Acc.Go.Field(0).Offset, types.Out.Go.Field(0).Offset}
	b := Part{second, types.Acc.Go.Field(1).Offset, types.Out.Go.Field(1).Offset}
	ops := &Ops{
		Types:       types,
		Flat:        a.Flat && b.Flat,
		HoldsValues: a.HoldsValues || b.HoldsValues,
		HasScratch:  a.HasScratch || b.HasScratch,
		Parts:       append(a.nested(), b.nested()...),
	}
	ops.Init = func(acc raw.Pointer) {
		a.Init(a.Within(acc))
		b.Init(b.Within(acc))
	}
	ops.Add = func(acc raw.Pointer, values raw.Slice) {
		a.Add(a.Within(acc), values)
		b.Add(b.Within(acc), values)
	}
	ops.Result = func(out, acc raw.Pointer) {
		a.Result(raw.Offset(out, a.OutOffset), a.Within(acc))
		b.Result(raw.Offset(out, b.OutOffset), b.Within(acc))
	}
	var seconds []raw.Pointer
	ops.Scatter = func(accs []raw.Pointer, values raw.Slice) {
		a.Scatter(accs, values) // the first field is at the struct's own address
		seconds = raw.AppendOffsets(seconds[:0], accs, b.AccOffset)
		b.Scatter(seconds, values)
		clear(seconds)
	}
	if a.Merge != nil && b.Merge != nil {
		ops.Merge = func(acc, later raw.Pointer) {
			a.Merge(a.Within(acc), a.Within(later))
			b.Merge(b.Within(acc), b.Within(later))
		}
	}
	ops.Decoded = func(acc raw.Pointer) {
		for _, part := range ops.Parts {
			if part.Decoded != nil {
				part.Decoded(part.Within(acc))
			}
		}
	}
	return ops
}

// nested returns the parts of p, with their offsets in the whole that p is part of.
func (p Part) nested() (parts []Part) {
	for _, inner := range p.Split() {
		parts = append(parts, Part{inner.Ops, p.AccOffset + inner.AccOffset, p.OutOffset + inner.OutOffset})
	}
	return parts
}

// Within returns the part's accumulator in one of the whole.
func (p Part) Within(whole raw.Pointer) raw.Pointer { return raw.Offset(whole, p.AccOffset) }
