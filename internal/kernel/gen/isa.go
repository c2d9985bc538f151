package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// An isa emits the steps that differ between instruction sets. A lane is 64 bits.
// Methods return new registers and leave their arguments alone, except for orButSign.
type isa interface {
	name() string
	lanes() int
	vector() vec
	// mask selects the first n lanes. Memory outside a mask is not touched.
	mask(n gp) reg.Register
	// loadMasked takes the lanes outside the mask from fill.
	loadMasked(from mem, mask reg.Register, fill vec) vec
	storeMasked(v vec, mask reg.Register, to mem)
	// up and down move values n lanes higher or lower, and bring in lanes of fill.
	up(v, fill vec, n int) vec
	down(v, fill vec, n int) vec
	// first and last copy that lane of v to every lane.
	first(v vec) vec
	last(v vec) vec
	// halves returns the even and the odd 128-bit parts of a, then of b.
	halves(a, b vec) (even, odd vec)
	minInt(a operand.Op, b vec) vec
	maxInt(a operand.Op, b vec) vec
	// orButSign returns a|b, but with the sign bits of a&b. It may overwrite a.
	orButSign(a, b, sign vec) vec
}

// emit emits an instruction with a new vector as its destination, and returns that vector.
func emit(set isa, instruction func(...operand.Op), operands ...operand.Op) vec {
	v := set.vector()
	instruction(append(operands, v)...)
	return v
}

type avx512 struct{}

func (avx512) name() string { return "AVX512" }
func (avx512) lanes() int   { return 8 }
func (avx512) vector() vec  { return build.ZMM() }

func (avx512) mask(n gp) reg.Register {
	bits := build.GP64()
	k := build.K()
	build.MOVQ(operand.I32(-1), bits)
	build.BZHIQ(n, bits, bits)
	build.KMOVB(bits.As32(), k)
	return k
}

func (s avx512) loadMasked(from mem, mask reg.Register, fill vec) vec {
	return emit(s, build.VPBLENDMQ, from, fill, mask)
}

func (avx512) storeMasked(v vec, mask reg.Register, to mem) { build.VMOVUPD(v, mask, to) }

func (s avx512) up(v, fill vec, n int) vec { return emit(s, build.VALIGNQ, operand.U8(8-n), fill, v) }

func (s avx512) down(v, fill vec, n int) vec { return emit(s, build.VALIGNQ, operand.U8(n), v, fill) }

func (s avx512) first(v vec) vec { return emit(s, build.VPBROADCASTQ, v.AsX()) }

func (s avx512) last(v vec) vec {
	return emit(s, build.VPERMILPD, operand.U8(0xff), emit(s, build.VSHUFI64X2, operand.U8(0xff), v, v))
}

func (s avx512) halves(a, b vec) (even, odd vec) {
	even = emit(s, build.VSHUFI64X2, operand.U8(0x88), b, a)
	odd = emit(s, build.VSHUFI64X2, operand.U8(0xdd), b, a)
	return even, odd
}

func (s avx512) minInt(a operand.Op, b vec) vec { return emit(s, build.VPMINSQ, a, b) }
func (s avx512) maxInt(a operand.Op, b vec) vec { return emit(s, build.VPMAXSQ, a, b) }

func (avx512) orButSign(a, b, sign vec) vec {
	const x, y, s = 0xf0, 0xcc, 0xaa // the truth tables of the three operands
	build.VPTERNLOGQ(operand.U8((x|y)^(x^y)&s), sign, b, a)
	return a
}

// avx2 has no mask registers: a mask is a vector. It is loaded from a table of four
// lanes of ones and then four of zeros, at an offset that takes in the wanted number of ones.
type avx2 struct{ masks mem }

func newAVX2() avx2 {
	masks := build.GLOBL("masks", build.RODATA|build.NOPTR)
	for i := range 8 {
		build.DATA(8*i, operand.I64(i/4-1))
	}
	return avx2{masks}
}

func (avx2) name() string { return "AVX2" }
func (avx2) lanes() int   { return 4 }
func (avx2) vector() vec  { return build.YMM() }

func (s avx2) mask(n gp) reg.Register {
	table := build.GP64()
	back := clone(n)
	build.LEAQ(s.masks, table)
	build.NEGQ(back)
	return emit(s, build.VMOVUPD, mem{Base: table, Index: back, Scale: 8, Disp: 32})
}

func (s avx2) loadMasked(from mem, mask reg.Register, fill vec) vec {
	v := s.vector()
	build.VPMASKMOVQ(from, mask, v)
	build.VBLENDVPD(mask, v, fill, v)
	return v
}

func (avx2) storeMasked(v vec, mask reg.Register, to mem) { build.VPMASKMOVQ(v, mask, to) }

// rotate moves lane i+n to lane i, and takes the lanes in keep from fill.
func (s avx2) rotate(v, fill vec, n, keep int) vec {
	order := 0
	for i := range 4 {
		order |= ((i + n) & 3) << (2 * i)
	}
	moved := emit(s, build.VPERMQ, operand.U8(order), v)
	build.VBLENDPD(operand.U8(keep), fill, moved, moved)
	return moved
}

func (s avx2) up(v, fill vec, n int) vec   { return s.rotate(v, fill, -n, 1<<n-1) }
func (s avx2) down(v, fill vec, n int) vec { return s.rotate(v, fill, n, 15&^(15>>n)) }
func (s avx2) first(v vec) vec             { return emit(s, build.VPERMQ, operand.U8(0), v) }
func (s avx2) last(v vec) vec              { return emit(s, build.VPERMQ, operand.U8(0xff), v) }

func (s avx2) halves(a, b vec) (even, odd vec) {
	even, odd = s.vector(), s.vector()
	build.VPERM2I128(operand.U8(0x20), b, a, even)
	build.VPERM2I128(operand.U8(0x31), b, a, odd)
	return even, odd
}

func (s avx2) minInt(a operand.Op, b vec) vec {
	v := s.vector()
	build.VPCMPGTQ(a, b, v)
	build.VBLENDVPD(v, a, b, v)
	return v
}

func (s avx2) maxInt(a operand.Op, b vec) vec {
	v := s.vector()
	loaded := emit(s, build.VMOVUPD, a)
	build.VPCMPGTQ(b, loaded, v)
	build.VBLENDVPD(v, loaded, b, v)
	return v
}

func (s avx2) orButSign(a, b, sign vec) vec {
	either := emit(s, build.VORPD, a, b)
	differing := emit(s, build.VXORPD, a, b)
	differingSign := emit(s, build.VANDPD, differing, sign)
	return emit(s, build.VXORPD, either, differingSign)
}
