package fold

import "github.com/sash/sash/internal/raw"

// Bulk is the steps of a window over many flat accumulators, each step in one call.
// Slide and Suffix need Merge.
type Bulk struct {
	// Panes sets dst[i] to the accumulator of values[i*stride:][:width].
	Panes func(dst, values raw.Slice, width, stride int)
	// Slide takes n panes into two stacks. For each i in turn it merges panes[i]
	// into rest, and into back unless that is nil; sets windows[i] to old[i] merged
	// with rest; drops the pointers of old[i]; and copies panes[i] to ring[i].
	// If old and ring overlap, ring does not start later.
	Slide func(windows, old, ring, panes raw.Pointer, n int, rest, back raw.Pointer)
	// Suffix merges into each accumulator all those after it, and then later, unless
	// that is nil.
	Suffix func(accs raw.Slice, later raw.Pointer)
	// Results sets out[i] to the result of accs[i].
	Results func(out, accs raw.Slice)

	// These let a step be left out, because it would only copy.
	ValueIsAcc  bool // a value has the bits of its own accumulator
	AccIsResult bool // an accumulator has the bits of its result

	// Refold is Panes with accumulators for values. It is nil unless vector kernels
	// make it cheaper to fold a window of up to MaxRefold of them afresh than to slide.
	Refold    func(dst, accs raw.Slice, width, stride int)
	MaxRefold int

	// Adders is nil unless a value, an accumulator and a result are each one number.
	Adders *Adders
}

// Loops returns the aggregator's Bulk, or else one made of its plain operations.
func (o *Ops) Loops() *Bulk {
	if o.Bulk != nil {
		return o.Bulk
	}
	return &Bulk{Panes: o.eachPane, Slide: o.slideEach, Suffix: o.eachSuffix, Results: o.eachResult}
}

func (o *Ops) eachPane(dst, values raw.Slice, width, stride int) {
	for i := range dst.Len {
		o.Init(dst.At(i))
		o.Add(dst.At(i), values.Cut(i*stride, i*stride+width))
	}
}

// slideEach copies first and merges afterwards, since a copy has to wait for the
// stores of a call that has just returned.
func (o *Ops) slideEach(windows, old, ring, panes raw.Pointer, n int, rest, back raw.Pointer) {
	acc, merge := o.Acc, o.Merge
	acc.CopyAll(acc.Many(windows, n), acc.Many(old, n))
	acc.Forget(acc.Many(old, n))
	acc.CopyAll(acc.Many(ring, n), acc.Many(panes, n))
	for offset, end := uintptr(0), uintptr(n)*acc.Size; offset < end; offset += acc.Size {
		merge(rest, raw.Offset(panes, offset))
		merge(raw.Offset(windows, offset), rest)
		if back != nil {
			merge(back, raw.Offset(panes, offset))
		}
	}
}

func (o *Ops) eachSuffix(accs raw.Slice, later raw.Pointer) {
	for i := accs.Len - 1; i >= 0; i-- {
		if later != nil {
			o.Merge(accs.At(i), later)
		}
		later = accs.At(i)
	}
}

func (o *Ops) eachResult(out, accs raw.Slice) {
	for i := range out.Len {
		o.Result(out.At(i), accs.At(i))
	}
}

// LeastRefolded is the fewest windows for which a call of [Bulk.Refold] pays.
const LeastRefolded = 8
