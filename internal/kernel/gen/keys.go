package main

import (
	"strconv"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// scramble emits kernel.Scramble for a multiple of eight values.
func scramble() {
	build.TEXT("scramble", build.NOSPLIT, "func(dst, src []uint64, offset, multiplier, golden uint64)")
	build.Pragma("noescape")
	set := avx512{}
	dst := address("dst")
	src, n := slice("src")
	offset := broadcast(set, "offset")
	multiplier := broadcast(set, "multiplier")
	golden := broadcast(set, "golden")
	round := func(x, by vec) vec {
		x = emit(set, build.VPMULLQ, by, x)
		return emit(set, build.VPXORQ, x, emit(set, build.VPSRLQ, operand.U8(32), x))
	}
	repeat("vector", n, 8, func() {
		x := emit(set, build.VPXORQ, mem{Base: src}, offset)
		x = round(x, multiplier)
		x = round(x, golden)
		build.VMOVUPD(x, mem{Base: dst})
		advance(64, dst, src)
	})
	leave()
}

// inRange emits a routine that writes to order the indexes of the hashes from low up
// to low+width, and returns how many there are. It takes 64 hashes a step, and does
// all the loads first, since the address of each store depends on them.
func inRange() {
	build.TEXT("inRange", build.NOSPLIT, "func(order []uint32, hashes []uint64, low, width uint64) int")
	build.Pragma("noescape")
	counting := build.GLOBL("counting", build.RODATA|build.NOPTR)
	for i := range 17 {
		build.DATA(4*i, operand.U32(i))
	}
	set := avx512{}
	order := address("order")
	found := build.GP64()
	hashes, n := slice("hashes")
	low, width := broadcast(set, "low"), broadcast(set, "width")
	indexes := emit(set, build.VMOVDQU32, counting)
	sixteen := emit(set, build.VPBROADCASTD, counting.Offset(64))
	build.XORQ(found, found)
	repeat("block", n, 64, func() {
		var masks []operand.Op // each says which of 16 hashes are in range
		for at := 0; at < 512; at += 128 {
			halves := [...]operand.Op{build.K(), build.K()}
			for i, half := range halves {
				const less = 1
				loaded := emit(set, build.VMOVUPD, mem{Base: hashes, Disp: at + 64*i})
				aboveLow := emit(set, build.VPSUBQ, low, loaded)
				build.VPCMPUQ(operand.U8(less), width, aboveLow, half)
			}
			build.KUNPCKBW(halves[0], halves[1], halves[0])
			masks = append(masks, halves[0])
		}
		for _, mask := range masks {
			packed := set.vector()
			count := build.GP64()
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

// guess emits the routine behind kernel.Guess. It must match the layout of keytable's
// index, in which a segment is 256 buckets of 32 bytes:
//
//	 0             6         8                      32
//	+-------------+---------+-----------------------+
//	| 6 tag bytes | 2 spare | 6 entry ids, 32 bits  |
//	+-------------+---------+-----------------------+
//
// A hash's top bits choose the segment, and its second byte the bucket. Its first
// byte, with the high bit set, is the tag.
func guess() {
	build.TEXT("guess", build.NOSPLIT,
		"func(found *uintptr, hashes []uint64, segments, pages *byte, hashShift, pageShift, entrySize uint64)")
	build.Pragma("noescape")
	found, segments, pages := param("found"), param("segments"), param("pages")
	hashShift, pageShift, entrySize := param("hashShift"), param("pageShift"), param("entrySize")
	hashes, n := slice("hashes")
	highBits := build.XMM()
	build.VPCMPEQB(highBits, highBits, highBits)
	build.VPSLLW(operand.U8(7), highBits, highBits) // 0x80 in the first byte
	build.VPBROADCASTB(highBits, highBits)
	one := func(at int) {
		bucket, r := build.GP64(), build.GP64()
		tag := build.XMM()

		// Find the bucket.
		build.SHRXQ(hashShift, mem{Base: hashes, Disp: at}, r)
		build.MOVBLZX(mem{Base: hashes, Disp: at + 1}, bucket.As32())
		build.SHLL(operand.U8(5), bucket.As32())
		build.ADDQ(mem{Base: segments, Index: r, Scale: 8}, bucket)

		// Find the first slot with the hash's tag.
		build.VPBROADCASTB(mem{Base: hashes, Disp: at}, tag)
		build.VPOR(highBits, tag, tag)
		build.VPCMPEQB(mem{Base: bucket}, tag, tag)
		build.VPMOVMSKB(tag, r.As32())
		build.ORL(operand.U8(1<<5), r.As32()) // the last slot, if none matches
		build.TZCNTL(r.As32(), r.As32())

		// Turn that slot's id into the address of an entry.
		id := bucket // the register is reused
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
