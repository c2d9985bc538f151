package aggregate

// These methods make a Field as quick a fold.Bulk as what it wraps.

func (f *mergingField[In, Part, Acc, Out]) Panes(dst []Acc, step int, values []In, width, stride int) {
	if stride > stagedValues/2 {
		for i, at := 0, 0; i < len(dst); i, at = i+step, at+stride {
			f.ops.Reset(&dst[i])
			f.Add(&dst[i], values[at:at+width])
		}
		return
	}
	for most := stagedValues / stride; len(dst) > 0; {
		panes := min(most, (len(dst)+step-1)/step)
		n := min(len(dst), panes*step)
		f.project(values[:(panes-1)*stride+width], func(parts []Part) { f.ops.Bulk.Panes(dst[:n], step, parts, width, stride) })
		dst, values = dst[n:], values[min(len(values), panes*stride):]
	}
}

func (f *mergingField[In, Part, Acc, Out]) Slide(dst, old, ring, panes []Acc, running *Acc) {
	f.ops.Bulk.Slide(dst, old, ring, panes, running)
}

func (f *mergingField[In, Part, Acc, Out]) Fold(acc *Acc, panes []Acc) { f.ops.Bulk.Fold(acc, panes) }

func (f *mergingField[In, Part, Acc, Out]) Suffix(accs []Acc) { f.ops.Bulk.Suffix(accs) }

func (f *mergingField[In, Part, Acc, Out]) Results(dst []Out, accs []Acc, step int) {
	f.ops.Bulk.Results(dst, accs, step)
}
