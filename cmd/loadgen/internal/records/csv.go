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
		if fields, err := r.next(); err != nil || !blank(fields) {
			return r, err
		}
	}
}

func (r *csvReader) Delimiter() rune { return r.delimiter }

func (r *csvReader) Read(rows []Row) (int, error) {
	for n := 0; n < len(rows); {
		fields, err := r.next()
		if err != nil {
			return n, err
		}
		if first := fields[0]; (first == "" || first[0] <= ' ') && blank(fields) {
			continue
		}
		if len(fields) < r.needed || len(fields) > len(r.names) && !blank(fields[len(r.names):]) {
			return n, fmt.Errorf("line %d, which starts with %s: the header has %d fields between %q, but this row has %d",
				r.line, Quote(fields[0]), len(r.names), r.delimiter, len(fields))
		}
		row := &rows[n]
		row.Line = r.line
		for column, i := range &r.index {
			if i >= 0 {
				row.Cells[column] = fields[i]
			}
		}
		n++
	}
	return len(rows), nil
}
