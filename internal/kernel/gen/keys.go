package main

import (
	"strconv"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

func scramble() {
	build.TEXT("scramble", build.NOSPLIT, "func(dst, src []uint64, offset, multiplier, golden uint64)")
	build.Pragma("noescape")
	set, dst := avx512{}, address("dst")
	src, n := slice("src")
	offset, multiplier, golden := broadcast(set, "offset"), broadcast(set, "multiplier"), broadcast(set, "golden")
	round := func(x, by vec) vec {
		x = emit(set, build.VPMULLQ, by, x)
		return emit(set, build.VPXORQ, x, emit(set, build.VPSRLQ, operand.U8(32), x))
	}
	repeat("vector", n, 8, func() {
		build.VMOVUPD(round(round(emit(set, build.VPXORQ, mem{Base: src}, offset), multiplier), golden), mem{Base: dst})
		advance(64, dst, src)
	})
	leave()
}

// inRange appends the indexes of the hashes from low up to low+width. It takes
// 64 a step, with the loads first: where each store goes depends on them.
func inRange() {
	build.TEXT("inRange", build.NOSPLIT, "func(order []uint32, hashes []uint64, low, width uint64) int")
	build.Pragma("noescape")
	counting := build.GLOBL("counting", build.RODATA|build.NOPTR)
	for i := range 17 {
		build.DATA(4*i, operand.U32(i))
	}
	set, order, found := avx512{}, address("order"), build.GP64()
	hashes, n := slice("hashes")
	low, width := broadcast(set, "low"), broadcast(set, "width")
	indexes, sixteen := emit(set, build.VMOVDQU32, counting), emit(set, build.VPBROADCASTD, counting.Offset(64))
	build.XORQ(found, found)
	repeat("block", n, 64, func() {
		var masks []operand.Op
		for at := 0; at < 512; at += 128 {
			halves := [...]operand.Op{build.K(), build.K()}
			for i, half := range halves {
				const less = 1
				build.VPCMPUQ(operand.U8(less), width, emit(set, build.VPSUBQ, low, emit(set, build.VMOVUPD, mem{Base: hashes, Disp: at + 64*i})), half)
			}
			build.KUNPCKBW(halves[0], halves[1], halves[0])
			masks = append(masks, halves[0])
		}
		for _, mask := range masks {
			packed, count := set.vector(), build.GP64()
			build.VPCOMPRESSD_Z(indexes, mask, packed)
			build.VMOVDQU32(packed, mem{Base: order, Index: found, Scale: 4})
			build.KMOVW(mask, count.As32())
			build.POPCNTL(count.As32(), count.As32())
			build.ADDQ(count, found)
			build.VPADDD(sixteen, indexes, indexes)
		}
		advance(512, hashes)
	})
	build.Store(found, build.ReturnIndex(0))
	leave()
}

// guess mirrors keytable's index: 256 buckets a segment, of 6 tag bytes, 2 spare
// and 6 ids.
func guess() {
	build.TEXT("guess", build.NOSPLIT, "func(found *uintptr, hashes []uint64, segments, pages *byte, hashShift, pageShift, entrySize uint64)")
	build.Pragma("noescape")
	found, segments, pages := param("found"), param("segments"), param("pages")
	hashShift, pageShift, entrySize := param("hashShift"), param("pageShift"), param("entrySize")
	hashes, n := slice("hashes")
	highBits := build.XMM()
	build.VPCMPEQB(highBits, highBits, highBits)
	build.VPSLLW(operand.U8(7), highBits, highBits) // 0x80 in the first byte
	build.VPBROADCASTB(highBits, highBits)
	one := func(at int) {
		bucket, r, tag := build.GP64(), build.GP64(), build.XMM()
		build.SHRXQ(hashShift, mem{Base: hashes, Disp: at}, r)
		build.MOVBLZX(mem{Base: hashes, Disp: at + 1}, bucket.As32())
		build.SHLL(operand.U8(5), bucket.As32())
		build.ADDQ(mem{Base: segments, Index: r, Scale: 8}, bucket)
		build.VPBROADCASTB(mem{Base: hashes, Disp: at}, tag)
		build.VPOR(highBits, tag, tag)
		build.VPCMPEQB(mem{Base: bucket}, tag, tag)
		build.VPMOVMSKB(tag, r.As32())
		build.ORL(operand.U8(1<<5), r.As32()) // the last slot, if none matches
		build.TZCNTL(r.As32(), r.As32())
		id := bucket
		build.MOVL(mem{Base: bucket, Index: r, Scale: 4, Disp: 8}, id.As32())
		build.SHRXQ(pageShift, id, r)
		build.BZHIQ(pageShift, id, id)
		build.IMULQ(entrySize, id)
		build.ADDQ(mem{Base: pages, Index: r, Scale: 8}, id)
		build.MOVQ(id, mem{Base: found, Disp: at})
	}
	for _, step := range []int{4, 1} {
		repeat("by"+strconv.Itoa(step), n, step, func() {
			for i := range step {
				one(8 * i)
			}
			advance(8*step, hashes, found)
		})
	}
	build.RET()
}
