package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTotalsAreRight(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out, ""))
	require.Contains(t, out.String(), "sold 16395000 cents; 200 results add up to 16395000")
}
