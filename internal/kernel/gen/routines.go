package main

import (
	"strconv"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// fold emits Kernels.fold. It keeps four accumulators, so that no step waits for the one before.
func (k *kernel) fold() {
	k.begin("fold", "(src []T) T")
	src, n := slice("src")

	head := clone(src) // the values up to a vector's edge, so that loads are aligned
	build.NEGQ(head)
	build.SHRQ(operand.Imm(3), head)
	build.ANDQ(operand.Imm(uint64(k.lanes()-1)), head)
	build.CMPQ(head, n)
	build.CMOVQGT(n, head)
	accs := []vec{k.loadMasked(mem{Base: src}, k.mask(head), k.identity)}
	accs = append(accs, k.identities(3)...)
	build.LEAQ(mem{Base: src, Index: head, Scale: 8}, src)
	build.SUBQ(head, n)

	step := func(accs []vec) func() {
		return func() {
			for i, acc := range accs {
				k.into(mem{Base: src, Disp: i * k.bytes()}, acc)
			}
			advance(len(accs)*k.bytes(), src)
		}
	}
	repeat("four", n, len(accs)*k.lanes(), step(accs))
	repeat("one", n, k.lanes(), step(accs[1:2]))
	unlessZero("reduce", n, func() { k.intoMasked(mem{Base: src}, k.mask(n), accs[2]) })
	total := k.combine(k.combine(accs[0], accs[1]), k.combine(accs[2], accs[3]))
	result(0, k.scan(total, k.down))
	leave()
}

// folds emits Kernels.folds. It takes as many windows at once as a vector has lanes,
// so that their results come out of one transposing reduction.
func (k *kernel) folds() {
	k.begin("folds", "(dst, src []T, width, stride, head int)")
	dst, windows := slice("dst")
	src := address("src")
	body, stride, head := param("width"), param("stride"), param("head")
	build.CMPQ(stride, operand.Imm(1))
	build.JNE(operand.LabelRef("strided"))
	k.neighbours(dst, src, windows, body)

	// A window is read as head values, whole vectors, and tail values. The body is the last two.
	build.Label("strided")
	build.SUBQ(head, body)
	tail := clone(body)
	build.ANDQ(operand.Imm(uint64(k.lanes()-1)), tail)
	headMask, tailMask := k.mask(head), k.mask(tail)
	build.SHLQ(operand.Imm(3), stride) // now in bytes
	triple := build.GP64()             // three strides, since an address cannot scale by 3
	build.LEAQ(mem{Base: stride, Index: stride, Scale: 2}, triple)

	repeat("group", windows, k.lanes(), func() {
		cursors := []gp{clone(src)} // one for each four windows
		if k.lanes() > 4 {
			cursors = append(cursors, build.GP64())
			build.LEAQ(mem{Base: src, Index: stride, Scale: 4}, cursors[1])
		}
		var starts []mem
		var accs []vec
		for _, c := range cursors {
			starts = append(starts,
				mem{Base: c},
				mem{Base: c, Index: stride, Scale: 1},
				mem{Base: c, Index: stride, Scale: 2},
				mem{Base: c, Index: triple, Scale: 1},
			)
			accs = append(accs, k.identities(4)...)
		}
		ahead := clone(src)
		masked := func(mask reg.Register) {
			for i, acc := range accs {
				k.intoMasked(starts[i], mask, acc)
			}
		}
		unlessZero("aligned", head, func() {
			masked(headMask)
			for _, c := range cursors {
				build.LEAQ(mem{Base: c, Index: head, Scale: 8}, c)
			}
		})
		prefetch := func() { // the hardware cannot follow so many short streams
			for line := range k.lanes() * k.bytes() / 64 {
				build.PREFETCHT0(mem{Base: ahead, Disp: 4096 + 64*line})
			}
		}
		build.CMPQ(body, operand.Imm(uint64(k.lanes())))
		build.JGE(operand.LabelRef("wide"))
		prefetch()
		build.Label("wide")
		repeat("vector", clone(body), k.lanes(), func() {
			for i, acc := range accs {
				k.into(starts[i], acc)
			}
			advance(k.bytes(), cursors...)
			prefetch()
			advance(k.lanes()*k.bytes(), ahead)
		})
		unlessZero("reduce", tail, func() { masked(tailMask) })
		build.VMOVUPD(k.across(accs), mem{Base: dst})
		build.PREFETCHT0(mem{Base: dst, Disp: 1024})
		advance(k.bytes(), dst)
		build.LEAQ(mem{Base: src, Index: stride, Scale: uint8(k.lanes())}, src)
	})
	leave()
}

// neighbours is folds for a stride of 1, where each lane can take a window of its own.
func (k *kernel) neighbours(dst, src, windows, width gp) {
	for _, vectors := range []int{4, 1} {
		label := "neighbours" + strconv.Itoa(vectors)
		repeat(label, windows, vectors*k.lanes(), func() {
			at := clone(src)
			accs := k.identities(vectors)
			repeat(label+"_value", clone(width), 1, func() {
				for i, acc := range accs {
					k.into(mem{Base: at, Disp: i * k.bytes()}, acc)
				}
				advance(8, at)
			})
			for i, acc := range accs {
				build.VMOVUPD(acc, mem{Base: dst, Disp: i * k.bytes()})
				build.PREFETCHT0(mem{Base: src, Disp: 2048 + i*k.bytes()})
				build.PREFETCHT0(mem{Base: dst, Disp: 2048 + i*k.bytes()})
			}
			advance(vectors*k.bytes(), dst, src)
		})
	}
	leave()
}

// An access emits loads and stores, either of whole vectors or of their first lanes.
type access struct {
	*kernel
	only reg.Register // the mask of those lanes, or nil for whole vectors
}

func (a access) read(from gp) vec {
	if a.only == nil {
		return a.load(mem{Base: from})
	}
	return a.loadMasked(mem{Base: from}, a.only, a.identity)
}

func (a access) write(v vec, to gp) {
	if a.only == nil {
		build.VMOVUPD(v, mem{Base: to})
	} else {
		a.storeMasked(v, a.only, mem{Base: to})
	}
}

// The two scans first scan each vector by itself, and then combine it with the carry.
// The carry takes in the vector's own total, so that only one operation has to wait
// for the vector before.

// suffix emits Kernels.Suffix. It works backwards, so the partial vector comes first.
func (k *kernel) suffix() {
	k.begin("suffix", "(values []T, carry T)")
	at, n := slice("values")
	carry := broadcast(k, "carry")
	step := func(a access) {
		own := k.scan(a.read(at), k.down)
		a.write(k.combine(own, carry), at)
		k.into(k.first(own), carry)
	}
	tail := clone(n)
	build.ANDQ(operand.Imm(uint64(k.lanes()-1)), tail)
	build.SUBQ(tail, n)
	build.LEAQ(mem{Base: at, Index: n, Scale: 8}, at)
	unlessZero("whole", tail, func() { step(access{k, k.mask(tail)}) })
	start := func() (operand.Op, vec) { return carry, carry }
	peek := func() (operand.Op, vec) { return mem{Base: at, Disp: -k.bytes()}, k.identity }
	k.scanLoop(n, start, peek, func() {
		advance(-k.bytes(), at)
		step(access{k, nil})
	})
	leave()
}

// slide emits Kernels.Slide.
func (k *kernel) slide() {
	k.begin("slide", "(dst, old, ring, src []T, a, b T) (T, T)")
	dst, old, ring := address("dst"), address("old"), address("ring")
	src, n := slice("src")
	a, b := broadcast(k, "a"), broadcast(k, "b")
	step := func(m access) {
		values := m.read(src)
		own := k.scan(values, k.up)
		m.write(k.combine(k.combine(m.read(old), a), own), dst)
		m.write(values, ring)
		total := k.last(own)
		k.into(total, a)
		k.into(total, b)
	}
	start := func() (operand.Op, vec) { return a, b }
	peek := func() (operand.Op, vec) { return mem{Base: old}, k.load(mem{Base: src}) }
	k.scanLoop(n, start, peek, func() {
		step(access{k, nil})
		build.PREFETCHT0(mem{Base: dst, Disp: 2048})
		build.PREFETCHT0(mem{Base: src, Disp: 2048})
		advance(k.bytes(), dst, old, ring, src)
	})
	unlessZero("done", n, func() { step(access{k, k.mask(n)}) })
	result(0, a)
	result(1, b)
	leave()
}

// divide emits a routine that divides a whole number of vectors in place.
func divide(set isa) {
	build.TEXT("divide"+set.name(), build.NOSPLIT, "func(values []float64, divisor float64)")
	build.Pragma("noescape")
	at, n := slice("values")
	divisor := broadcast(set, "divisor")
	repeat("vector", n, set.lanes(), func() {
		values := emit(set, build.VMOVUPD, mem{Base: at})
		quotients := emit(set, build.VDIVPD, divisor, values)
		build.VMOVUPD(quotients, mem{Base: at})
		advance(8*set.lanes(), at)
	})
	leave()
}

// conversions emits the routines behind kernel.Convert. Each takes a multiple of eight values.
func conversions() {
	for _, c := range []struct {
		name        string
		set         isa
		size        int // of a source value, in bytes
		instruction func(...operand.Op)
	}{
		{"int32ToInt64", avx2{}, 4, build.VPMOVSXDQ},
		{"int32ToFloat64", avx2{}, 4, build.VCVTDQ2PD},
		{"float32ToFloat64", avx2{}, 4, build.VCVTPS2PD},
		{"int64ToFloat64", avx512{}, 8, build.VCVTQQ2PD},
	} {
		build.TEXT(c.name, build.NOSPLIT, "func(dst, src *byte, n int)")
		build.Pragma("noescape")
		dst, src := param("dst"), param("src")
		repeat("eight", param("n"), 8, func() {
			for i := 0; i < 8; i += c.set.lanes() {
				converted := emit(c.set, c.instruction, mem{Base: src, Disp: i * c.size})
				build.VMOVUPD(converted, mem{Base: dst, Disp: i * 8})
			}
			advance(64, dst)
			advance(8*c.size, src)
		})
		leave()
	}
}

// prefetch emits the routine behind kernel.Prefetch.
func prefetch() {
	build.TEXT("prefetch", build.NOSPLIT, "func(targets []uintptr, last uintptr)")
	build.Pragma("noescape")
	at, n := slice("targets")
	last := param("last")
	repeat("target", n, 1, func() {
		target := build.GP64()
		build.MOVQ(mem{Base: at}, target)
		build.PREFETCHT0(mem{Base: target})
		build.PREFETCHT0(mem{Base: target, Index: last, Scale: 1})
		advance(8, at)
	})
	build.RET()
}

// publish emits the routine behind kernel.Publish.
func publish() {
	build.TEXT("publish", build.NOSPLIT, "func(to *uint32, v uint32, next, next2 uintptr)")
	build.Pragma("noescape")
	v := build.GP32()
	build.Load(build.Param("v"), v)
	build.MOVL(v, mem{Base: param("to")})
	for _, name := range []string{"next", "next2"} {
		build.Load(build.Param(name), reg.RAX)
		build.Comment("PREFETCHW (AX), which the assembler lacks. A CPU without it takes it as a no-op.")
		for _, b := range []operand.U8{0x0f, 0x0d, 0x08} {
			build.Instruction(&ir.Instruction{
				Opcode:   "BYTE",
				Operands: []operand.Op{b},
				Inputs:   []operand.Op{reg.RAX},
			})
		}
	}
	build.RET()
}
