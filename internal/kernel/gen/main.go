// Command gen writes package kernel's assembly. Each routine is described once, and
// emitted for every operator, type and instruction set.
//
// The functions here run when the assembly is generated: a Go loop unrolls its body,
// whereas repeat emits a loop. Operands are in the Go assembler's order, with the
// destination last.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type (
	vec = reg.VecVirtual // a vector register
	gp  = reg.GPVirtual  // a general-purpose register
	mem = operand.Mem
)

func main() {
	build.ConstraintExpr("!purego")
	for _, set := range []isa{avx512{}, newAVX2()} {
		for _, float := range []bool{false, true} {
			for _, op := range []string{"Sum", "Min", "Max"} {
				k := &kernel{isa: set, op: op, float: float}
				k.fold()
				k.folds()
				k.suffix()
				k.slide()
			}
		}
		divide(set)
	}
	conversions()
	prefetch()
	publish()
	scramble()
	inRange()
	guess()
	build.Generate()
}

// param loads an integer argument.
func param(name string) gp {
	r := build.GP64()
	build.Load(build.Param(name), r)
	return r
}

// slice loads the address and length of a slice argument.
func slice(name string) (base, length gp) {
	base = address(name)
	length = build.GP64()
	build.Load(build.Param(name).Len(), length)
	return base, length
}

// address loads the address of a slice argument.
func address(name string) gp {
	r := build.GP64()
	build.Load(build.Param(name).Base(), r)
	return r
}

// broadcast fills a vector with a 64-bit argument.
func broadcast(set isa, name string) vec {
	arg, err := build.Param(name).Resolve()
	check(err)
	v := set.vector()
	build.VPBROADCASTQ(arg.Addr, v)
	return v
}

// result returns the first lane of v as result i.
func result(i int, v vec) {
	out, err := build.ReturnIndex(i).Resolve()
	check(err)
	x := build.XMM()
	build.VMOVAPD(v.AsX(), x)
	build.VMOVSD(x, out.Addr)
}

// leave returns from a routine that has used wide vectors. Clearing their upper
// halves keeps later SSE code from being slowed down.
func leave() {
	build.VZEROUPPER()
	build.RET()
}

// repeat emits a loop that runs body and subtracts step from n, while n is at least
// step. The label after the loop is label+"_done".
func repeat(label string, n gp, step int, body func()) {
	build.CMPQ(n, operand.Imm(uint64(step)))
	build.JLT(operand.LabelRef(label + "_done"))
	build.Label(label)
	body()
	build.SUBQ(operand.Imm(uint64(step)), n)
	build.CMPQ(n, operand.Imm(uint64(step)))
	build.JGE(operand.LabelRef(label))
	build.Label(label + "_done")
}

// unlessZero emits body to run if n is not 0.
func unlessZero(label string, n gp, body func()) {
	build.TESTQ(n, n)
	build.JZ(operand.LabelRef(label))
	body()
	build.Label(label)
}

// advance adds bytes to each of the pointers.
func advance(bytes int, pointers ...gp) {
	for _, p := range pointers {
		build.ADDQ(operand.I32(bytes), p)
	}
}

// clone copies r to a new register.
func clone(r gp) gp {
	c := build.GP64()
	build.MOVQ(r, c)
	return c
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
