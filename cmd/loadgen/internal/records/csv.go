package records

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
)

type csvReader struct {
	header
	csv    *csv.Reader
	input  *rowLimit
	needed int // fields that a row must have
	line   int // of the last row
}

// newCSV reads input that starts with the header h.
func newCSV(input io.Reader, h header) (Reader, error) {
	r := &csvReader{header: h, input: &rowLimit{input: input}, needed: slices.Max(h.index[:]) + 1, line: h.lines}
	r.csv = csv.NewReader(bufio.NewReaderSize(r.input, bufferSize))
	r.csv.Comma, r.csv.TrimLeadingSpace = h.delimiter, h.spaced
	r.csv.FieldsPerRecord, r.csv.ReuseRecord = -1, true
	if _, err := r.next(); err != nil {
		return nil, err
	}
	return r, nil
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
			return n, fmt.Errorf("line %d, which starts with %s, has %d fields between %q where the header has %d",
				r.line, Quote(fields[0]), len(fields), r.delimiter, len(r.names))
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

func (r *csvReader) next() ([]string, error) {
	fields, err := r.csv.Read()
	if err != nil {
		return nil, r.explain(err)
	}
	r.input.rowStart = r.csv.InputOffset()
	line, _ := r.csv.FieldPos(0)
	r.line = r.lines + line
	return fields, nil
}

func (r *csvReader) explain(err error) error {
	if r.input.exceeded() {
		return fmt.Errorf("%w (is a quote left open?)", errRowTooLong(r.line+1))
	}
	if parse, ok := errors.AsType[*csv.ParseError](err); ok {
		return fmt.Errorf("line %d: %w", r.lines+parse.StartLine, parse.Err)
	}
	return err
}

// rowLimit stops a row that goes on for too long, on one line or inside quotes.
// The buffer above it asks for more only when all that it holds is one row's.
type rowLimit struct {
	input          io.Reader
	read, rowStart int64
}

func (l *rowLimit) exceeded() bool { return l.read-l.rowStart > MaxRow }

func (l *rowLimit) Read(p []byte) (int, error) {
	if l.exceeded() {
		return 0, bufio.ErrTooLong
	}
	n, err := l.input.Read(p)
	l.read += int64(n)
	return n, err
}
