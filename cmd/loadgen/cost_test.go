package main

import (
	"bufio"
	"encoding/csv"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkReplayCost replays ten million rows. It reports the time as a multiple
// of a bare encoding/csv read, and the peak heap beside that for a tenth of the rows.
func BenchmarkReplayCost(b *testing.B) {
	const rows = 10_000_000
	large, small := sampleFile(b, rows), sampleFile(b, rows/10)
	for _, job := range []struct{ name, flags string }{
		{"lag", "--window 1m --lag 2s"},
		{"nolag", "--window 1h"},
		{"sliding", "--window 5m/10s --lag 2s"},
		{"percentiles", "--window 1m --lag 2s --agg count,p50,p99"},
	} {
		b.Run(job.name, func(b *testing.B) {
			replay := func(path string) {
				args := append(strings.Fields("replay --time time --key route --value ms "+job.flags), path, "--out", filepath.Join(b.TempDir(), "out"))
				require.Zero(b, command{stdout: io.Discard, stderr: io.Discard}.main(b.Context(), args))
			}
			var ratios, nanos []float64
			for b.Loop() {
				bare := timed(func() { readBare(b, large) })
				whole := timed(func() { replay(large) })
				ratios, nanos = append(ratios, whole/bare), append(nanos, whole/rows)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(nanos), "ns/row")
			b.ReportMetric(median(ratios), "×csv")
			b.ReportMetric(peakHeap(func() { replay(small) }), "MiB/1M-rows")
			b.ReportMetric(peakHeap(func() { replay(large) }), "MiB/10M-rows")
		})
	}
}

func sampleFile(tb testing.TB, rows int64) string {
	file, err := os.Create(filepath.Join(tb.TempDir(), "requests.csv"))
	require.NoError(tb, err)
	require.NoError(tb, errors.Join(writeSample(tb.Context(), file, rows), file.Close()))
	return file.Name()
}

// readBare splits a file as fast as encoding/csv can, and does nothing with it.
func readBare(tb testing.TB, path string) {
	file, err := os.Open(path)
	require.NoError(tb, err)
	reader := csv.NewReader(bufio.NewReaderSize(file, 64<<10))
	reader.ReuseRecord = true
	for err == nil {
		_, err = reader.Read()
	}
	require.ErrorIs(tb, err, io.EOF)
	require.NoError(tb, file.Close())
}

func timed(work func()) (nanos float64) {
	runtime.GC()
	start := time.Now()
	work()
	return float64(time.Since(start))
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func peakHeap(work func()) (mebibytes float64) {
	runtime.GC()
	done, peak := make(chan struct{}), make(chan uint64)
	go func() {
		heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		var most uint64
		for tick := time.Tick(time.Millisecond); ; {
			select {
			case <-tick:
				metrics.Read(heap)
				most = max(most, heap[0].Value.Uint64())
			case <-done:
				peak <- most
				return
			}
		}
	}()
	work()
	close(done)
	return float64(<-peak) / (1 << 20)
}
