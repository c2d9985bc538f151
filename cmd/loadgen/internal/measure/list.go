// Package measure computes the aggregates that a list such as "count,sum,p99"
// names, over cells that may be integers, decimals or text.
package measure

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Op is a kind of aggregate.
type Op uint8

// The aggregates. Those up to Mean are basic: see [Basic].
const (
	Count Op = iota
	Sum
	Min
	Max
	Mean
	Var
	Std
	Quantile
	First
	Last
	Distinct
	Concat
)

var ops = map[string]Op{
	"count": Count, "sum": Sum, "min": Min, "max": Max, "mean": Mean, "var": Var, "std": Std,
	"first": First, "last": Last, "distinct": Distinct, "concat": Concat,
}

// Names lists what ParseList takes, for a message.
const Names = "count, sum, min, max, mean, var, std, first, last, distinct, concat, or a percentile such as p50 or p99.9"

// Column is one aggregate of a List.
type Column struct {
	Name string
	Op   Op
	rank float64 // of a Quantile, from 0 to 1
	slot int     // among the list's quantiles
}

// List is the aggregates of a result, in order.
type List []Column

var percentile = regexp.MustCompile(`^p(100|\d\d?(\.\d+)?)$`)

// ParseList reads names between commas. It passes over a repeated one.
func ParseList(text string) (List, error) {
	var list List
	quantiles := 0
	for name := range strings.SplitSeq(strings.ToLower(text), ",") {
		name = strings.TrimSpace(name)
		if slices.ContainsFunc(list, func(c Column) bool { return c.Name == name }) {
			continue
		}
		op, known := ops[name]
		column := Column{Name: name, Op: op}
		if percentile.MatchString(name) {
			rank, err := strconv.ParseFloat(name[1:]+"e-2", 64)
			if err != nil {
				return nil, err
			}
			column.Op, column.rank, column.slot = Quantile, rank, quantiles
			if quantiles++; quantiles > MaxQuantiles {
				return nil, fmt.Errorf("there are over %d percentiles", MaxQuantiles)
			}
		} else if !known {
			return nil, fmt.Errorf("no aggregate %q: want %s", name, Names)
		}
		list = append(list, column)
	}
	return list, nil
}

func (l List) String() string {
	names := make([]string, len(l))
	for i, column := range l {
		names[i] = column.Name
	}
	return strings.Join(names, ",")
}

// Has reports whether the list has any of ops.
func (l List) Has(ops ...Op) bool {
	return slices.ContainsFunc(l, func(c Column) bool { return slices.Contains(ops, c.Op) })
}

// UpTo reports whether the list has no aggregate past last.
func (l List) UpTo(last Op) bool {
	return !slices.ContainsFunc(l, func(c Column) bool { return c.Op > last })
}

// NeedsNumbers reports whether every cell must be a number.
func (l List) NeedsNumbers() bool { return l.Has(Sum, Min, Max, Mean, Var, Std, Quantile) }

// MarshalText implements encoding.TextMarshaler.
func (l List) MarshalText() ([]byte, error) { return []byte(l.String()), nil }
