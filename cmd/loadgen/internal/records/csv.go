package records

import (
	"fmt"
	"io"
	"slices"
)

type csvReader struct {
	*splitter
	header
	needed int // fields that a row must have
}

// newCSV reads input that starts with the header h.
func newCSV(input io.Reader, h header) (Reader, error) {
	r := &csvReader{newSplitter(&lines{input: input, number: h.lines}, h.delimiter), h, slices.Max(h.index[:]) + 1}
	for { // empty lines may come before it
		if err := r.next(); err != nil || !r.blankFrom(0) {
			return r, err
		}
	}
}

func (r *csvReader) Delimiter() rune { return r.delimiter }

func (r *csvReader) Read(rows []Row) (int, error) {
	for n := 0; n < len(rows); {
		if err := r.next(); err != nil {
			return n, err
		}
		if first := r.field(0); (first == "" || first[0] <= ' ') && r.blankFrom(0) {
			continue
		}
		if fields := len(r.spans); fields < r.needed || fields > len(r.names) && !r.blankFrom(len(r.names)) {
			return n, fmt.Errorf("line %d, which starts with %s: the header has %d fields between %q, but this row has %d",
				r.line, Quote(r.field(0)), len(r.names), r.delimiter, fields)
		}
		row := &rows[n]
		row.Line = r.line
		for column, i := range &r.index {
			if i >= 0 {
				row.Cells[column] = r.field(i)
			}
		}
		n++
	}
	return len(rows), nil
}
