//go:build !purego

package quantile

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func pageAdders() (usable []func(to, from *[PageSize]uint64)) {
	if hasAVX2 {
		usable = append(usable, addPageAVX2)
	}
	if hasAVX512 {
		usable = append(usable, addPageAVX512)
	}
	return usable
}

func TestVectorsPlaceZeroAndEveryUsualOctaveOfEitherSign(t *testing.T) {
	if !hasAVX512 {
		t.Skip("the CPU lacks AVX-512")
	}
	values := make([]float64, 8)
	for octave := -29; octave < 31; octave++ {
		values = append(values, math.Ldexp(1.5, octave), math.Ldexp(-1.5, octave))
	}
	var table Table
	Add(&table, values)
	require.Equal(t, len(values), table.placeVectors(make([]int32, len(values)), values))
}
