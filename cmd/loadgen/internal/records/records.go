// Package records reads chosen columns from CSV and JSON Lines, as people and
// programs save them.
package records

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The columns that a Row holds.
const (
	Key = iota
	Value
	Time
	columns
)

// MaxRow bounds the bytes of one row.
const MaxRow = 16 << 20

// headSize is how much of the input is searched for the header.
const headSize = 256 << 10

// ErrNotUTF8 is a phrase to follow text in a legacy encoding.
var ErrNotUTF8 = errors.New("is not UTF-8: name the file's encoding, as in --encoding windows-1252")

// Row is the chosen cells of one data row, untrimmed. A cell that was not
// asked for is empty. A cell shares memory with many rows: clone one to keep it.
type Row struct {
	Cells [columns]string
	Line  int
}

// Options says what to read.
type Options struct {
	// Names names the Key, Value and Time columns. An empty name asks for none.
	Names [columns]string
	// Delimiter separates the fields of CSV. If it is 0, the header decides.
	Delimiter rune
	// Encoding applies to input without a byte-order mark. If it is nil, the
	// bytes are passed on as they are.
	Encoding encoding.Encoding
}

// A Reader yields the data rows of one input. It passes over empty rows.
type Reader interface {
	// Read fills rows, or else returns fewer and the reason: io.EOF at the end.
	Read(rows []Row) (int, error)
	// Delimiter returns what separates fields, or 0 for JSON Lines.
	Delimiter() rune
}

// Open reads as far as the header. The content decides the format, and whether
// it is gzipped.
func Open(input io.Reader, options Options) (Reader, error) {
	text, err := decode(input, options.Encoding)
	if err != nil {
		return nil, err
	}
	head := make([]byte, headSize)
	n, err := fill(text, head)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	head = head[:n]
	if !bytes.Contains(head, []byte("\n")) && bytes.Contains(bytes.TrimSpace(head), []byte("\r")) {
		replaceReturns(head)
		text = returnsAsNewlines{text}
	}
	start := bytes.TrimSpace(head)
	switch {
	case len(start) == 0:
		return nil, errors.New("the input is empty")
	case start[0] == '{':
		return newJSONLines(io.MultiReader(bytes.NewReader(head), text), options), nil
	}
	h, err := findHeader(head, options)
	if err != nil {
		return nil, explain(start, err)
	}
	return newCSV(io.MultiReader(bytes.NewReader(head[h.offset:]), text), h)
}

// explain replaces the error of a missing header if the input is no table.
func explain(start []byte, err error) error {
	switch {
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return errors.New("the input is a ZIP archive or a workbook: unpack it, or save it as CSV")
	case bytes.IndexByte(start[:min(len(start), 64)], 0) >= 0:
		return errors.New("the input is not UTF-8 text: if it is UTF-16 without a byte-order mark, pass --encoding utf-16le or utf-16be")
	case start[0] == '[' && bytes.HasPrefix(bytes.TrimSpace(start[1:]), []byte("{")):
		return errors.New("the input is a JSON array: JSON Lines has one object on each line, as `jq -c '.[]'` writes")
	case bytes.Contains(start, []byte("\n{\"")):
		first, _, _ := bytes.Cut(start, []byte("\n"))
		return fmt.Errorf("the input looks like JSON Lines, but starts with %s, which is no object", Quote(string(first)))
	}
	return err
}

// decode unpacks input and turns it into UTF-8.
func decode(input io.Reader, enc encoding.Encoding) (io.Reader, error) {
	input, first, err := peek(input)
	if first == "\x1f\x8b" {
		var unpacked *gzip.Reader
		if unpacked, err = gzip.NewReader(input); err != nil {
			return nil, fmt.Errorf("gzip: %w", err)
		}
		input, first, err = peek(archive{unpacked})
	}
	const lowestMark = "\xef" // the first byte of UTF-8's byte-order mark
	if enc == nil && first < lowestMark {
		return input, err // a transformer would only copy it twice
	}
	return transform.NewReader(input, unicode.BOMOverride(cmp.Or(enc, encoding.Nop).NewDecoder())), err
}

// peek returns the first two bytes of input, and a reader of all of it.
func peek(input io.Reader) (all io.Reader, first string, err error) {
	buffered := bufio.NewReaderSize(input, bufferSize)
	start, err := buffered.Peek(2)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffered, string(start), err
}

const bufferSize = 32 << 10

// archive names gzip in the error of one that is cut short.
type archive struct{ *gzip.Reader }

func (a archive) Read(p []byte) (int, error) {
	n, err := a.Reader.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("gzip: %w", err)
	}
	return n, err
}

// fill is io.ReadFull, but keeps the end of the input apart from a cut archive,
// whose error is io.ErrUnexpectedEOF.
func fill(r io.Reader, p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = r.Read(p[n:])
		n += more
	}
	return n, err
}

// returnsAsNewlines reads text whose lines end in a lone carriage return.
type returnsAsNewlines struct{ io.Reader }

func (r returnsAsNewlines) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	replaceReturns(p[:n])
	return n, err
}

func replaceReturns(text []byte) {
	for i, c := range text {
		if c == '\r' {
			text[i] = '\n'
		}
	}
}
