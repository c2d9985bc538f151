package main

import (
	"bufio"
	"encoding/csv"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/sash/sash/window"
)

// replayByHand is a replay as one writes it for a single job, whose keys and
// values are integers. It leaves out the windows that are open at the end.
func replayByHand(path, agg string, spec window.Spec, out io.Writer) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	reader := csv.NewReader(bufio.NewReaderSize(file, 64<<10))
	reader.ReuseRecord = true
	w := &lineWriter{out: bufio.NewWriterSize(out, 64<<10), label: `,"partial":false,"` + agg + `":`, spec: spec}
	add := recomputed(spec, familyByHand(agg), w)
	if agg == "sum" {
		add = keyedByHand(spec, func(sum int64) { w.end(strconv.AppendInt(w.begin(), sum, 10)) })
	}
	keys, times, values := make([]int64, 1), make([]window.Time, 1), make([]int64, 1)
	for _, err = reader.Read(); err == nil; {
		var fields []string
		if fields, err = reader.Read(); err != nil {
			break
		}
		if spec.Kind() == window.KindCount {
			times[0]++
		} else {
			times[0] = window.At(must(time.Parse(time.RFC3339Nano, fields[0])))
		}
		keys[0], values[0] = must(strconv.ParseInt(fields[1], 10, 64)), must(strconv.ParseInt(fields[2], 10, 64))
		w.key, w.now = keys[0], times[0]
		add(keys, times, values)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return errors.Join(err, w.out.Flush(), file.Close())
}

// lineWriter writes lines as long as loadgen's. The hand-written windows give
// only a value, so the key and time of the row that fired one stand in for its own.
type lineWriter struct {
	out   *bufio.Writer
	label string
	spec  window.Spec

	key         int64
	now, shown  window.Time
	shownBounds []byte
}

func (w *lineWriter) begin() []byte {
	if w.now != w.shown || w.shownBounds == nil {
		w.shownBounds = w.appendBound(append(w.shownBounds[:0], `","start":`...))
		w.shown, w.shownBounds = w.now, w.appendBound(append(w.shownBounds, `,"end":`...))
	}
	line := strconv.AppendInt(append(w.out.AvailableBuffer(), `{"key":"`...), w.key, 10)
	return append(append(line, w.shownBounds...), w.label...)
}

func (w *lineWriter) appendBound(dst []byte) []byte {
	if w.spec.Kind() == window.KindCount {
		return strconv.AppendInt(dst, int64(w.now), 10)
	}
	return append(w.now.Time().AppendFormat(append(dst, '"'), time.RFC3339Nano), '"')
}

func (w *lineWriter) end(line []byte) {
	_, _ = w.out.Write(append(line, "}\n"...)) // Flush returns the error
}

// recomputed is count windows that keep their values, and go over them for each result.
func recomputed(spec window.Spec, appendResult func(dst []byte, values []int64) []byte, w *lineWriter) func(keys []int64, times []window.Time, values []int64) {
	type held struct {
		values []int64
		fresh  int
	}
	size, slide := spec.Count()
	windows := map[int64]*held{}
	return func(keys []int64, _ []window.Time, values []int64) {
		for i, key := range keys {
			h := windows[key]
			if h == nil {
				h = new(held)
				windows[key] = h
			}
			h.values = append(h.values, values[i])
			if h.fresh++; h.fresh == slide {
				w.end(appendResult(w.begin(), h.values))
				h.values, h.fresh = slices.Delete(h.values, 0, max(0, len(h.values)+slide-size)), 0
			}
		}
	}
}

func familyByHand(agg string) func(dst []byte, values []int64) []byte {
	var sorted []int64
	seen := map[int64]struct{}{}
	return map[string]func([]byte, []int64) []byte{
		"max":   func(dst []byte, values []int64) []byte { return strconv.AppendInt(dst, slices.Max(values), 10) },
		"first": func(dst []byte, values []int64) []byte { return strconv.AppendInt(dst, values[0], 10) },
		"var": func(dst []byte, values []int64) []byte {
			if len(values) == 1 {
				return append(dst, `"NaN"`...)
			}
			n := float64(len(values))
			mean, squares := float64(plainSum(values))/n, 0.0
			for _, v := range values {
				squares += (float64(v) - mean) * (float64(v) - mean)
			}
			return strconv.AppendFloat(dst, squares/(n-1), 'f', -1, 64)
		},
		"p99": func(dst []byte, values []int64) []byte {
			sorted = append(sorted[:0], values...)
			slices.Sort(sorted)
			return strconv.AppendInt(dst, sorted[(99*len(sorted)+99)/100-1], 10)
		},
		"distinct": func(dst []byte, values []int64) []byte {
			clear(seen)
			for _, v := range values {
				seen[v] = struct{}{}
			}
			return strconv.AppendInt(dst, int64(len(seen)), 10)
		},
		"concat": func(dst []byte, values []int64) []byte {
			dst = append(dst, '"')
			for _, v := range values {
				dst = strconv.AppendInt(dst, v, 10)
			}
			return append(dst, '"')
		},
	}[agg]
}
