// Command quantile writes package quantile's assembly.
package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type mem = operand.Mem

// These must match the constants of package quantile.
const (
	pageBits = 6
	pageSize = 1 << pageBits
)

func main() {
	build.ConstraintExpr("!purego")
	addPage("AVX512", build.ZMM)
	addPage("AVX2", build.YMM)
	places()
	build.Generate()
}

// addPage emits a routine that adds one page of counts to another.
func addPage(set string, vector func() reg.VecVirtual) {
	build.TEXT("addPage"+set, build.NOSPLIT, fmt.Sprintf("func(to, from *[%d]uint64)", pageSize))
	build.Pragma("noescape")
	to := build.Load(build.Param("to"), build.GP64())
	from := build.Load(build.Param("from"), build.GP64())
	for at := 0; at < 8*pageSize; at += int(vector().Size()) {
		v := vector()
		build.VMOVUPD(mem{Base: from, Disp: at}, v)
		build.VPADDQ(mem{Base: to, Disp: at}, v, v)
		build.VMOVUPD(v, mem{Base: to, Disp: at})
	}
	build.VZEROUPPER()
	build.RET()
}

// places emits a routine that finds the index of each value's count, sixteen values a
// step, as quantile.Of and page.place do for one. It stops at the first step that has
// an infinity, a NaN, or a value whose page is not in the table of recent pages, and
// returns how many values it did. That table stays in eight registers.
func places() {
	order := build.GLOBL("highHalves", build.RODATA|build.NOPTR)
	for i := range 16 {
		build.DATA(4*i, operand.U32(2*i+1))
	}
	build.TEXT("placesAVX512", build.NOSPLIT, "func(dst *int32, src []float64, recent *uint32) (done int)")
	build.Pragma("noescape")
	dst := build.Load(build.Param("dst"), build.GP64())
	table := build.Load(build.Param("recent"), build.GP64())
	src := build.Load(build.Param("src").Base(), build.GP64())
	n := build.Load(build.Param("src").Len(), build.GP64())
	var recent [8]reg.VecVirtual
	for i := range recent {
		recent[i] = emit(build.VMOVUPD, mem{Base: table, Disp: 64 * i})
	}
	highHalves := emit(build.VMOVUPD, order)
	zero, one := constant(0), constant(1)
	magnitude := constant(1<<31 - 1)       // all but the sign
	half := constant(1 << (19 - pageBits)) // half a bucket, for rounding
	inf := constant(0x7ff << pageBits)     // the bucket of infinity
	octaveBits := constant(1<<16 - 1)
	inPage := constant(pageSize - 1)
	bit5, bit6 := constant(32), constant(64)
	done := build.GP64()
	build.XORQ(done, done)
	build.ANDQ(operand.I32(-16), n)
	build.JZ(operand.LabelRef("stop"))

	// Find each value's bucket, from the high 32 bits of the float.
	build.Label("sixteen")
	at := mem{Base: src, Index: done, Scale: 8}
	high := emit(build.VMOVUPD, at)
	build.VPERMT2D(at.Offset(64), highHalves, high)
	rounded := emit(build.VPADDD, half, emit(build.VPANDD, magnitude, high))
	bucket := emit(build.VPSRLD, operand.U8(20-pageBits), rounded)
	good := test(build.VPCMPGTD, bucket, inf)
	negative := test(build.VPCMPGTD, high, zero)
	build.VPSUBD(bucket, zero, negative, bucket)

	// Look up its page. A permutation reaches a quarter of the table, and bits 5
	// and 6 of the slot choose among the quarters.
	octave := emit(build.VPSRAD, operand.U8(pageBits), bucket)
	slot := emit(build.VPADDD, octave, emit(build.VPSRAD, operand.U8(5), octave))
	var quarters [4]reg.VecVirtual
	for i := range quarters {
		quarters[i] = emit(build.VMOVUPD, slot)
		build.VPERMI2D(recent[2*i+1], recent[2*i], quarters[i])
	}
	odd := test(build.VPTESTMD, bit5, slot)
	lower := emit(build.VPBLENDMD, quarters[1], quarters[0], odd)
	upper := emit(build.VPBLENDMD, quarters[3], quarters[2], odd)
	page := emit(build.VPBLENDMD, upper, lower, test(build.VPTESTMD, bit6, slot))

	// Stop unless every page exists and is of the right octave.
	end := emit(build.VPSRLD, operand.U8(16), page)
	good = test(build.VPTESTNMD, octaveBits, emit(build.VPXORD, page, octave), good)
	good = test(build.VPTESTMD, end, end, good)
	build.KORTESTW(good, good)
	build.JCC(operand.LabelRef("stop"))

	// The index is the start of the page plus the bucket's low bits.
	start := emit(build.VPSLLD, operand.U8(pageBits), emit(build.VPSUBD, one, end))
	indexes := emit(build.VPORD, start, emit(build.VPANDD, inPage, bucket))
	build.VMOVUPD(indexes, mem{Base: dst, Index: done, Scale: 4})
	build.ADDQ(operand.Imm(16), done)
	build.CMPQ(done, n)
	build.JLT(operand.LabelRef("sixteen"))

	build.Label("stop")
	build.Store(done, build.ReturnIndex(0))
	build.VZEROUPPER()
	build.RET()
}

// emit emits an instruction with a new vector as its destination, and returns that vector.
func emit(instruction func(...operand.Op), operands ...operand.Op) reg.VecVirtual {
	v := build.ZMM()
	instruction(append(operands, v)...)
	return v
}

// test is emit for an instruction that sets a mask.
func test(instruction func(...operand.Op), operands ...operand.Op) reg.OpmaskVirtual {
	k := build.K()
	instruction(append(operands, k)...)
	return k
}

// constant returns a vector with n in each of its sixteen 32-bit lanes.
func constant(n uint32) reg.VecVirtual {
	r := build.GP32()
	build.MOVL(operand.U32(n), r)
	return emit(build.VPBROADCASTD, r)
}
