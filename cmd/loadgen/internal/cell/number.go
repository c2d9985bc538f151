// Package cell reads numbers and timestamps as people and programs spell them.
// Where a spelling has two readings, the error names the flag that settles it.
package cell

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
)

// Kind says how the bits of a Number are read.
type Kind uint8

// The kinds of Number. An integer has only one form, so == compares integers.
const (
	None  Kind = iota // not a number
	Int               // an int64
	Uint              // a uint64 above math.MaxInt64
	Float             // a float64
)

// Number is an exact 64-bit integer or a float64.
type Number struct {
	Bits uint64
	Kind Kind
}

// FromInt returns i as a Number.
func FromInt(i int64) Number { return Number{uint64(i), Int} }

// FromFloat returns f as a Number.
func FromFloat(f float64) Number { return Number{math.Float64bits(f), Float} }

// Float returns the nearest float64.
func (n Number) Float() float64 {
	switch n.Kind {
	case Int:
		return float64(int64(n.Bits))
	case Uint:
		return float64(n.Bits)
	default:
		return math.Float64frombits(n.Bits)
	}
}

// Compare orders two numbers exactly. Neither may be NaN.
func (n Number) Compare(m Number) int {
	// Rounding keeps order, so only numbers that round alike need a closer look.
	x, y := n.Float(), m.Float()
	if x != y || n == m || math.Abs(x) < 1<<53 {
		return cmp.Compare(x, y)
	}
	return n.exact().Cmp(m.exact())
}

func (n Number) exact() *big.Float {
	switch n.Kind {
	case Int:
		return new(big.Float).SetInt64(int64(n.Bits))
	case Uint:
		return new(big.Float).SetUint64(n.Bits)
	default:
		return big.NewFloat(n.Float())
	}
}

// Finite reports whether n is neither NaN nor an infinity.
func (n Number) Finite() bool {
	const exponent = 0x7ff << 52
	return n.Kind != Float || n.Bits&exponent != exponent
}

// Append appends the shortest text that reads back as n. It is JSON if n is
// finite, and otherwise NaN, +Inf or -Inf.
func (n Number) Append(dst []byte) []byte {
	switch n.Kind {
	case Int:
		return strconv.AppendInt(dst, int64(n.Bits), 10)
	case Uint:
		return strconv.AppendUint(dst, n.Bits, 10)
	}
	f, format := n.Float(), byte('f')
	if text, ok := appendShort(dst, f); ok {
		return text
	}
	// A large float gets an exponent, so that it does not pass for an exact integer.
	if abs := math.Abs(f); abs != 0 && abs < 1e-6 || abs >= 1<<53 {
		format = 'e'
	}
	return strconv.AppendFloat(dst, f, format, -1, 64)
}

// appendShort appends a float of up to three decimals, as cells and so extremes
// mostly are, faster than strconv. No two decimals of up to 15 digits
// are the same float, so one that reads back as f is its shortest text.
func appendShort(dst []byte, f float64) ([]byte, bool) {
	abs := math.Abs(f)
	thousandths := int64(abs*1000 + 0.5)
	if !(abs < 1e12) || float64(thousandths)/1000 != abs {
		return dst, false
	}
	if math.Signbit(f) {
		dst = append(dst, '-')
	}
	dst = strconv.AppendInt(dst, thousandths/1000, 10)
	if rest := thousandths % 1000; rest != 0 {
		dst = append(dst, '.', '0'+byte(rest/100), '0'+byte(rest/10%10), '0'+byte(rest%10))
		for dst[len(dst)-1] == '0' {
			dst = dst[:len(dst)-1]
		}
	}
	return dst, true
}
