package main

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/window"
)

func TestAlphabet(t *testing.T) {
	for text, want := range map[string]string{
		"3":           "ABE\nFCD\nGHI\nJKL\nMNO\nPQR\nABE\n",
		"10/3":        "ABE\nABEFCD\nABEFCDGHI\nEFCDGHIJKL\n",
		"100ms":       "ABEFCD (partial)\nGHIJKL\nMNOPQR\n",
		"300ms/100ms": "ABEFCD (partial)\nABEFCDGHIJKL (partial)\nABEFCDGHIJKLMNOPQR (partial)\nGHIJKLMNOPQRABEFCD\n",
	} {
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(10 * time.Millisecond) // so that no batch is on a window's edge
			spec, err := window.ParseSpec(text)
			require.NoError(t, err)
			var out strings.Builder
			require.NoError(t, run(t.Context(), &out, spec))
			require.Contains(t, out.String(), "window "+text+"\n"+want)
		})
	}
}
