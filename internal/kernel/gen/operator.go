package main

import (
	"math"
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// kernel emits the routines of one operator, type and instruction set.
type kernel struct {
	isa
	op    string // "Sum", "Min" or "Max"
	float bool   // whether the type is float64 rather than int64

	// These belong to the routine that is being emitted.
	identity vec  // the operator's identity in every lane
	sign     vec  // the sign bit in every lane; only for the maximum of floats
	noNaN    bool // whether the code being emitted is sure to meet no NaN
}

// begin opens a routine. In its signature, T is the element type.
func (k *kernel) begin(routine, signature string) {
	kind, element := "Int", "int64"
	identity := map[string]uint64{"Min": math.MaxInt64, "Max": 1 << 63}[k.op]
	if k.float {
		kind, element = "Float", "float64"
		identity = math.Float64bits(map[string]float64{"Min": math.Inf(1), "Max": math.Inf(-1)}[k.op])
	}
	build.TEXT(routine+k.op+kind+k.name(), build.NOSPLIT, "func"+strings.ReplaceAll(signature, "T", element))
	build.Pragma("noescape")
	k.identity = k.constant(identity)
	if k.float && k.op == "Max" {
		k.sign = k.constant(1 << 63)
	}
}

// constant returns a vector with bits in every lane.
func (k *kernel) constant(bits uint64) vec {
	r := build.GP64()
	x := build.XMM()
	build.MOVQ(operand.U64(bits), r)
	build.VMOVQ(r, x)
	return emit(k, build.VPBROADCASTQ, x)
}

// bytes returns the size of a vector.
func (k *kernel) bytes() int { return 8 * k.lanes() }

// load copies memory or a register to a new vector.
func (k *kernel) load(from operand.Op) vec { return emit(k, build.VMOVUPD, from) }

// identities returns n new accumulators, each set to the identity.
func (k *kernel) identities(n int) []vec {
	accs := make([]vec, n)
	for i := range accs {
		accs[i] = k.load(k.identity)
	}
	return accs
}

// combine applies the operator lane by lane.
func (k *kernel) combine(a operand.Op, b vec) vec {
	switch {
	case k.op == "Sum" && k.float:
		return emit(k, build.VADDPD, a, b)
	case k.op == "Sum":
		return emit(k, build.VPADDQ, a, b)
	case k.op == "Min" && !k.float:
		return k.minInt(a, b)
	case !k.float:
		return k.maxInt(a, b)
	case k.noNaN: // VRANGEPD orders the zeros as Go does, but ignores a NaN
		return emit(k, build.VRANGEPD, operand.U8(map[string]int{"Min": 4, "Max": 5}[k.op]), a, b)
	}
	// Given a NaN or two zeros, these instructions return one fixed operand. Both
	// orders, or-ed, give Go's answer: a NaN stays one, and −0 is below +0.
	if operand.IsMem(a) {
		a = k.load(a)
	}
	if k.op == "Min" {
		return emit(k, build.VORPD, emit(k, build.VMINPD, a, b), emit(k, build.VMINPD, b, a))
	}
	return k.orButSign(emit(k, build.VMAXPD, a, b), emit(k, build.VMAXPD, b, a), k.sign)
}

// into combines a into acc, which keeps its register.
func (k *kernel) into(a operand.Op, acc vec) { build.VMOVAPD(k.combine(a, acc), acc) }

// scan folds each lane with all those that shift brings to it: the lanes below it
// for up, and those above it for down.
func (k *kernel) scan(v vec, shift func(v, fill vec, n int) vec) vec {
	for n := 1; n < k.lanes(); n *= 2 {
		v = k.combine(shift(v, k.identity, n), v)
	}
	return v
}

// across returns a vector whose lane i is the fold of vectors[i].
func (k *kernel) across(vectors []vec) vec {
	pair := func(a, b vec) (vec, vec) {
		return emit(k, build.VUNPCKLPD, b, a), emit(k, build.VUNPCKHPD, b, a)
	}
	for len(vectors) > 1 {
		var fewer []vec
		for i := 0; i < len(vectors); i += 2 {
			fewer = append(fewer, k.combine(pair(vectors[i], vectors[i+1])))
		}
		vectors = fewer
		pair = k.halves // the first round pairs lanes, and later ones 128-bit parts
	}
	return vectors[0]
}

// scanLoop repeats step for whole vectors. For the minimum and maximum of
// floats, a quicker loop goes first, until it meets a NaN. To find one, it checks
// the two carries that start returns, and before each step the two inputs that peek returns.
func (k *kernel) scanLoop(n gp, start, peek func() (operand.Op, vec), step func()) {
	if k.float && k.op != "Sum" && k.lanes() == 8 {
		leaveAtNaN := func(a operand.Op, b vec) {
			unordered := build.K()
			build.VCMPPD(operand.U8(3), a, b, unordered)
			build.KORTESTB(unordered, unordered)
			build.JNZ(operand.LabelRef("quick_done"))
		}
		leaveAtNaN(start())
		k.noNaN = true
		repeat("quick", n, k.lanes(), func() {
			leaveAtNaN(peek())
			step()
		})
		k.noNaN = false
	}
	repeat("vector", n, k.lanes(), step)
}

// intoMasked combines the lanes of mask into acc.
func (k *kernel) intoMasked(from mem, mask reg.Register, acc vec) {
	// AVX-512 does this in one masked instruction, where the operator is one instruction.
	instruction := map[string]func(...operand.Op){
		"Sum": build.VPADDQ,
		"Min": build.VPMINSQ,
		"Max": build.VPMAXSQ,
	}[k.op]
	if k.float {
		instruction = map[string]func(...operand.Op){"Sum": build.VADDPD}[k.op]
	}
	if instruction != nil && k.lanes() == 8 {
		instruction(from, acc, mask, acc)
	} else {
		k.into(k.loadMasked(from, mask, k.identity), acc)
	}
}
