// Command gen writes package kernel's assembly: each routine once, stamped out
// for every operator, type and instruction set.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type (
	vec = reg.VecVirtual
	gp  = reg.GPVirtual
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
	base, length = address(name), build.GP64()
	build.Load(build.Param(name).Len(), length)
	return base, length
}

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

func leave() {
	build.VZEROUPPER()
	build.RET()
}

// repeat emits body for as long as step can be taken from n.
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

func advance(bytes int, pointers ...gp) {
	for _, p := range pointers {
		build.ADDQ(operand.I32(bytes), p)
	}
}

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
