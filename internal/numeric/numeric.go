// Package numeric is the built-in aggregators over numbers, compiled once.
//
// Each computes in one of three types: int64, uint64 or float64. Values of a
// narrower type are widened on the way in, and results narrowed on the way out.
package numeric

import (
	"reflect"

	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/raw"
)

// Statistic names an aggregator over numbers.
type Statistic uint8

// The statistics, which package aggregate documents.
const (
	Sum Statistic = iota
	Min
	Max
	Mean
	Stats
	Variance
	StdDev
	PopulationVariance
	PopulationStdDev
)

// names are what snapshots know the statistics by, so they must not change.
var names = [...]string{
	Sum: "sum", Min: "min", Max: "max", Mean: "mean", Stats: "stats",
	Variance: "variance", StdDev: "stddev",
	PopulationVariance: "population variance", PopulationStdDev: "population stddev",
}

// New returns the aggregator of a statistic. Its accumulator must be laid out as
// this package's is, and so must its result, apart from the width of its numbers.
//
//go:noinline
func New(s Statistic, types fold.Types) fold.Aggregator { // inlined, it would be compiled by every user
	name, build := names[s], opsOf[int64]
	switch in := types.In.Go; {
	case s == Mean:
		build = opsOf[float64]
	case isFloat(in):
		name, build = name+" of floats", opsOf[float64]
	case isUnsigned(in) && in.Size() >= reflect.TypeFor[uint]().Size():
		// On a 32-bit platform that includes uint32, as the stored names of that platform do.
		name, build = name+" of unsigned", opsOf[uint64]
	}
	return fold.Aggregator{Name: name, NewOps: func() *fold.Ops {
		ops := build(s)
		ops.Acc = types.Acc // snapshots store it by the names of its fields
		ops = narrow(widen(ops, types), types.Out)
		// A float32 result has been rounded, which adding it again would do twice.
		ops.ResultIsValue = s <= Max && types.In.Go == types.Out.Go && types.In.Go.Kind() != reflect.Float32
		return ops
	}}
}

// opsOf returns the operations of a statistic over values of type T.
func opsOf[T kernel.Lane](s Statistic) *fold.Ops {
	switch s {
	case Sum:
		return reduceOps[T, kernel.Sum]()
	case Min:
		return reduceOps[T, kernel.Min]()
	case Max:
		return reduceOps[T, kernel.Max]()
	case Mean:
		return meanOps()
	case Stats:
		return statsOps[T]()
	default:
		return varianceOps[T](s == Variance || s == StdDev, s == StdDev || s == PopulationStdDev)
	}
}

func isFloat(t reflect.Type) bool { return t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64 }

func isUnsigned(t reflect.Type) bool { return t.Kind() >= reflect.Uint && t.Kind() <= reflect.Uintptr }

// shortRun is the length below which a plain loop beats calling a kernel.
const shortRun = 16

// at returns element i of a slice of T that may have gaps.
func at[T any](s raw.Slice, i int) *T { return (*T)(s.At(i)) }

// many returns the n values of type T that start at p.
func many[T any](p raw.Pointer, n int) []T { return raw.Values[T](raw.Slice{Data: p, Len: n}) }
