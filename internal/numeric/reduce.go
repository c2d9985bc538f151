package numeric

import (
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/raw"
)

// The operations in this package are closures, since a method of a generic type
// would cost a second call, through its wrapper. The functions that make them are
// not inlined, since the calls inside their closures would then not be.

// reduceOps returns the operations of Sum, Min or Max. A value, an accumulator and
// a result are each a T.
//
//go:noinline
func reduceOps[T kernel.Lane, O kernel.Op]() *fold.Ops {
	kernels, identity := kernel.For[O, T](), kernel.Identity[O, T]()
	ops := &fold.Ops{Types: fold.TypesOf[T, T, T](), Flat: true, Bulk: reduceBulk[T, O](kernels)}
	ops.Init = func(acc raw.Pointer) { *(*T)(acc) = identity }
	ops.Merge = func(acc, later raw.Pointer) { *(*T)(acc) = kernel.Combine[O](*(*T)(acc), *(*T)(later)) }
	ops.Result = func(out, acc raw.Pointer) { *(*T)(out) = *(*T)(acc) }
	ops.Add = func(acc raw.Pointer, values raw.Slice) {
		total := *(*T)(acc)
		if values.Len == 1 {
			*(*T)(acc) = kernel.Combine[O](total, *(*T)(values.Data))
			return
		}
		if values.Len >= shortRun {
			*(*T)(acc) = kernel.Combine[O](total, kernels.Fold(raw.Values[T](values)))
			return
		}
		for i := range values.Len {
			total = kernel.Combine[O](total, *at[T](values, i))
		}
		*(*T)(acc) = total
	}
	ops.Scatter = func(accs []raw.Pointer, untyped raw.Slice) {
		values := raw.Values[T](untyped)[:len(accs)]
		// Some CPUs hold a load until they know where earlier stores go, so four
		// addresses are loaded ahead of their stores.
		i := 0
		for ; i+4 <= len(accs); i += 4 {
			to, v := (*[4]raw.Pointer)(accs[i:]), (*[4]T)(values[i:])
			a, b, c, d := (*T)(to[0]), (*T)(to[1]), (*T)(to[2]), (*T)(to[3])
			*a = kernel.Combine[O](*a, v[0])
			*b = kernel.Combine[O](*b, v[1])
			*c = kernel.Combine[O](*c, v[2])
			*d = kernel.Combine[O](*d, v[3])
		}
		for ; i < len(accs); i++ {
			*(*T)(accs[i]) = kernel.Combine[O](*(*T)(accs[i]), values[i])
		}
	}
	return ops
}

// fewPanes is the length below which a plain loop beats calling a kernel that scans.
const fewPanes = 8

// reduceBulk returns the vector form of two stacks.
//
//go:noinline
func reduceBulk[T kernel.Lane, O kernel.Op](kernels *kernel.Kernels[T]) *fold.Bulk {
	identity := kernel.Identity[O, T]()
	bulk := &fold.Bulk{ValueIsAcc: true, AccIsResult: true, MaxRefold: kernels.Refold(), Adders: adders[T, O]()}
	var staged [256]T
	bulk.Panes = func(dst, untyped raw.Slice, width, stride int) {
		values := raw.Values[T](untyped)
		if dst.Stride == 8 {
			kernels.Folds(raw.Values[T](dst), values, width, stride)
			return
		}
		for i := 0; i < dst.Len; i += len(staged) { // the kernel leaves no gaps
			panes := staged[:min(len(staged), dst.Len-i)]
			kernels.Folds(panes, values[i*stride:], width, stride)
			for j, pane := range panes {
				*at[T](dst, i+j) = pane
			}
		}
	}
	bulk.Refold = bulk.Panes
	bulk.Slide = func(windows, old, ring, panes raw.Pointer, n int, rest, back raw.Pointer) {
		a, b := *(*T)(rest), identity
		if back != nil {
			b = *(*T)(back)
		}
		if n < fewPanes {
			for offset := uintptr(0); offset < 8*uintptr(n); offset += 8 {
				pane := *raw.Field[T](offset).Of(panes)
				a, b = kernel.Combine[O](a, pane), kernel.Combine[O](b, pane)
				*raw.Field[T](offset).Of(windows) = kernel.Combine[O](*raw.Field[T](offset).Of(old), a)
				*raw.Field[T](offset).Of(ring) = pane
			}
		} else {
			a, b = kernels.Slide(many[T](windows, n), many[T](old, n), many[T](ring, n), many[T](panes, n), a, b)
		}
		*(*T)(rest) = a
		if back != nil {
			*(*T)(back) = b
		}
	}
	bulk.Suffix = func(accs raw.Slice, later raw.Pointer) {
		suffix := identity
		if later != nil {
			suffix = *(*T)(later)
		}
		if accs.Len >= fewPanes && accs.Stride == 8 {
			kernels.Suffix(raw.Values[T](accs), suffix)
			return
		}
		for i := accs.Len - 1; i >= 0; i-- {
			suffix = kernel.Combine[O](*at[T](accs, i), suffix)
			*at[T](accs, i) = suffix
		}
	}
	bulk.Results = func(out, accs raw.Slice) {
		for i := range out.Len {
			*at[T](out, i) = *at[T](accs, i)
		}
	}
	return bulk
}

// adders returns the functions that add one value through a cursor.
//
//go:noinline
func adders[T kernel.Lane, O kernel.Op]() *fold.Adders {
	fill := func(c *fold.Cursor, v T) (T, bool) {
		if c.At == c.End {
			return fold.Refill[T, T](c, v)
		}
		open := (*T)(raw.Pointer(&c.Rest))
		*open = kernel.Combine[O](*open, v)
		c.At++
		return 0, false
	}
	slide := func(c *fold.Cursor, v T) (T, bool) {
		i := c.At
		if i == c.End {
			return fold.Refill[T, T](c, v)
		}
		rest, back := (*T)(raw.Pointer(&c.Rest)), (*T)(raw.Pointer(&c.Back))
		newRest := kernel.Combine[O](*rest, v)
		window := kernel.Combine[O](*(*T)(raw.Offset(c.Old, 8*uintptr(i))), newRest)
		*rest = newRest
		*back = kernel.Combine[O](*back, v)
		*(*T)(raw.Offset(c.Ring, 8*uintptr(i))) = v
		c.At = i + 1
		return window, true
	}
	return &fold.Adders{Fill: raw.Pointer(&fill), Slide: raw.Pointer(&slide)}
}
