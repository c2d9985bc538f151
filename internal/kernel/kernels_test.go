package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestKernels(t *testing.T) {
	ints := [][]int64{{-9, -2, 0, 3, 7, 100}, {math.MinInt64, math.MaxInt64, -1, 1 << 40}}
	uints := [][]uint64{{0, 1, 1 << 63, math.MaxUint64}}
	minusZero := math.Copysign(0, -1)
	floats := [][]float64{ // their sums are exact, so the order of addition does not show
		{-9, -2, 0.5, 3, 7, 100}, {0, minusZero}, {0, 0, 0, 0, 0, minusZero, 1}, {minusZero, minusZero, minusZero, 0, -1},
		append(slices.Repeat([]float64{-1, 2, 4}, 12), math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1)),
	}
	eachOperator(t, ints)
	eachOperator(t, uints)
	eachOperator(t, floats)
}

func eachOperator[T Lane](t *testing.T, pools [][]T) {
	eachSet[Sum](t, "sum", pools, func(a, b T) T { return a + b })
	eachSet[Min](t, "min", pools, func(a, b T) T { return min(a, b) })
	eachSet[Max](t, "max", pools, func(a, b T) T { return max(a, b) })
}

func eachSet[O Op, T Lane](t *testing.T, name string, pools [][]T, op func(a, b T) T) {
	for _, k := range Each[O, T]() {
		t.Run(fmt.Sprintf("%s/%T/%d lanes", name, T(0), k.lanes), func(t *testing.T) {
			c := &checker[T]{t: t, k: k, op: op, identity: Identity[O, T](), random: rand.New(rand.NewPCG(1, 2))}
			c.memory = [...][]T{guarded[T](t), guarded[T](t), guarded[T](t)}
			for _, c.pool = range pools {
				for c.place = range 10 {
					for n := range 5*8 + 2 {
						c.scans(n)
						c.folds(c.random.IntN(20), n+1, 1+c.random.IntN(20))
						c.folds(2*n, 1+c.random.IntN(40), 1)
						c.folds(8+n%3, 32+n, 8*(1+n%9))
					}
				}
				c.long()
			}
		})
	}
}

// checker holds one set of kernels against plain loops.
type checker[T Lane] struct {
	t        *testing.T
	k        *Kernels[T]
	op       func(a, b T) T
	identity T
	random   *rand.Rand
	pool     []T
	memory   [3][]T
	place    int // 0 to 8 values from the start of memory, or 9 for its very end
}

func (c *checker[T]) value() T { return c.pool[c.random.IntN(len(c.pool))] }

func (c *checker[T]) fill(s []T) []T {
	for i := range s {
		s[i] = c.value()
	}
	return s
}

func (c *checker[T]) slice(memory, n int) []T {
	m := c.memory[memory]
	if c.place == 9 {
		return c.fill(m[len(m)-n:])
	}
	return c.fill(m[c.place:][:n+1])[:n]
}

func (c *checker[T]) fold(values []T) T {
	acc := c.identity
	for _, v := range values {
		acc = c.op(acc, v)
	}
	return acc
}

// same tells the zeros apart, and takes all NaNs as one.
func (c *checker[T]) same(what string, want, got []T) {
	if !slices.EqualFunc(want, got, func(a, b T) bool {
		return a == b && math.Signbit(float64(a)) == math.Signbit(float64(b)) || math.IsNaN(float64(a)) && math.IsNaN(float64(b))
	}) {
		c.t.Fatalf("%s at place %d:\nwant %v\n got %v", what, c.place, want, got)
	}
}

// past returns s and, unless s ends memory, the value after it, which must not change.
func past[T Lane](s []T) []T { return s[:min(len(s)+1, cap(s))] }

func (c *checker[T]) scans(n int) {
	src, carry := c.slice(0, n), c.op(c.identity, c.value())
	c.same("fold", []T{c.fold(src)}, []T{c.k.Fold(src)})

	want := slices.Clone(past(src))
	for i := range src {
		want[i] = c.op(c.fold(src[i:]), carry)
	}
	c.k.Suffix(src, carry)
	c.same("suffix", want, past(src))

	for lead := range 2 {
		src, dst, ring := c.slice(0, n), c.slice(1, n), c.slice(2, n+lead)
		want, wantRing := slices.Clone(past(dst)), slices.Clone(past(ring))
		for i := range src {
			want[i], wantRing[i] = c.op(ring[i+lead], c.op(carry, c.fold(src[:i+1]))), src[i]
		}
		a, b := c.k.Slide(dst, ring[lead:], ring[:n], src, carry, c.identity)
		c.same("slide", want, past(dst))
		c.same("slide's ring", wantRing, past(ring))
		c.same("slide's folds", []T{c.op(carry, c.fold(src)), c.fold(src)}, []T{a, b})
	}
}

func (c *checker[T]) folds(windows, width, stride int) {
	c.checkFolds(c.slice(1, windows), c.slice(0, max(0, windows-1)*stride+width), width, stride)
}

func (c *checker[T]) checkFolds(dst, src []T, width, stride int) {
	want := slices.Clone(past(dst))
	for i := range dst {
		want[i] = c.fold(src[i*stride:][:width])
	}
	c.k.Folds(dst, src, width, stride)
	c.same(fmt.Sprintf("folds of %d/%d", width, stride), want, past(dst))
}

// long crosses the limit of one call.
func (c *checker[T]) long() {
	src := c.fill(make([]T, 2*maxCall+77))[1:]
	c.same("long fold", []T{c.fold(src)}, []T{c.k.Fold(src)})
	for _, width := range []int{7, 1000, 1001, 5000} {
		c.checkFolds(make([]T, len(src)/width), src, width, width)
	}
}

func TestAssemblyIsCalledInBoundedSteps(t *testing.T) {
	k, longest := *Each[Sum, int64]()[0], 0
	k.fold = func(src []int64) int64 {
		longest = max(longest, len(src))
		return 0
	}
	k.folds = func(dst, _ []int64, width, _, _ int) { longest = max(longest, len(dst)*width) }
	src := make([]int64, 1<<20)
	for _, width := range []int{1, 64, 4096, 1 << 16, 1 << 20} {
		k.Folds(make([]int64, len(src)/width), src, width, width)
	}
	require.Equal(t, maxCall, longest)
}

func converts[T, In Number](t *testing.T, pool ...In) {
	from, to := guarded[In](t), guarded[T](t)
	for n := range 35 {
		src, dst := from[len(from)-n:], to[len(to)-n:]
		for i := range src {
			src[i] = pool[(i+n)%len(pool)]
		}
		Convert(dst, src)
		for i, v := range src {
			require.Equal(t, T(v), dst[i])
		}
	}
}

func TestConvertAndDivide(t *testing.T) {
	converts[int64, int32](t, math.MinInt32, math.MaxInt32, -1)
	converts[int64, uint32](t, math.MaxUint32, 1)
	converts[float64, int32](t, math.MinInt32, math.MaxInt32, -1)
	converts[float64, int64](t, math.MinInt64, math.MaxInt64, 1<<53+1)
	converts[float64, uint64](t, math.MaxUint64, 1)
	converts[float64, float32](t, 0.1, float32(math.Inf(-1)), -3)
	converts[float32, float64](t, 0.1, -3)
	memory := guarded[float64](t)
	for n := range 35 {
		values := memory[len(memory)-n:]
		for i := range values {
			values[i] = float64(i)
		}
		Divide(values, 3)
		for i, v := range values {
			require.Equal(t, float64(i)/3, v)
		}
	}
}
