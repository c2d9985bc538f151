package records

import (
	"encoding/binary"
	"encoding/csv"
	"errors"
	"fmt"
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"
)

// splitter cuts rows into fields. Package csv allocates for each row, which
// would be a replay's largest cost, so it gets only the rows that need it:
// those with a quote or a line break inside a field.
type splitter struct {
	lines *lines
	comma byte // 0 if the delimiter takes several bytes

	// The last row. Its fields are offsets, which cost the garbage collector nothing.
	line  int // on which it began
	text  string
	spans []span

	csv    *csv.Reader
	unread string // of the line that csv is reading
	fed    int    // bytes of that row
}

type span struct{ start, end int }

func newSplitter(l *lines, delimiter rune) *splitter {
	s := &splitter{lines: l}
	s.csv = csv.NewReader(feeder{s})
	s.csv.Comma, s.csv.TrimLeadingSpace = delimiter, !unicode.IsSpace(delimiter)
	s.csv.FieldsPerRecord, s.csv.ReuseRecord = -1, true
	if delimiter < utf8.RuneSelf {
		s.comma = byte(delimiter)
	}
	return s
}

func (s *splitter) field(i int) string { return s.text[s.spans[i].start:s.spans[i].end] }

// blankFrom reports whether the fields from the i-th on hold only spaces.
func (s *splitter) blankFrom(i int) bool {
	for ; i < len(s.spans); i++ {
		if strings.TrimSpace(s.field(i)) != "" {
			return false
		}
	}
	return true
}

// next moves to the next row, which has at least one field.
func (s *splitter) next() error {
	line, err := s.lines.next()
	if err != nil {
		return err
	}
	s.line, s.text = s.lines.number, dropEnd(dropEnd(line, '\n'), '\r')
	if (s.comma != 0 || s.text == "") && (s.splitPlain() || s.splitQuoted()) {
		return nil
	}
	s.unread, s.fed = line, 0
	fields, err := s.csv.Read()
	if parse, ok := errors.AsType[*csv.ParseError](err); ok {
		return fmt.Errorf("line %d: %w", s.line, parse.Err)
	}
	s.text, s.spans = strings.Join(fields, ""), s.spans[:0]
	start := 0
	for _, field := range fields {
		s.spans = append(s.spans, span{start, start + len(field)})
		start += len(field)
	}
	return err
}

func dropEnd(text string, c byte) string {
	if n := len(text) - 1; n >= 0 && text[n] == c {
		return text[:n]
	}
	return text
}

const eachByte = 0x0101010101010101

// splitPlain cuts a line that has no quote, eight bytes at a time: fields are
// too short to repay a call of IndexByte each.
func (s *splitter) splitPlain() bool {
	text, commas, start := s.text, eachByte*uint64(s.comma), 0
	if len(text) < 8 {
		return false
	}
	s.spans = s.spans[:0]
	for at := 0; at < len(text); at += 8 {
		// The last word overlaps the one before, whose bytes are shifted out.
		from := min(at, len(text)-8)
		word := binary.LittleEndian.Uint64([]byte(text[from:from+8])) >> (8 * (at - from) & 63)
		if zeroBytes(word^(eachByte*'"')) != 0 {
			return false
		}
		for found := zeroBytes(word ^ commas); found != 0; found &= found - 1 {
			end := at + bits.TrailingZeros64(found)/8
			s.spans = append(s.spans, span{start, end})
			start = end + 1
		}
	}
	s.spans = append(s.spans, span{start, len(text)})
	return true
}

// zeroBytes sets the top bit of each byte that is 0, and no other bit.
func zeroBytes(word uint64) uint64 {
	const low = eachByte * 0x7f
	return ^((word&low + low) | word | low)
}

// splitQuoted cuts a line whose quotes, if any, each enclose a whole field.
func (s *splitter) splitQuoted() bool {
	text := s.text
	s.spans = s.spans[:0]
	for at := 0; at <= len(text); at++ {
		field := span{at, at}
		if at < len(text) && text[at] == '"' {
			length := strings.IndexByte(text[at+1:], '"')
			if length < 0 {
				return false
			}
			field, at = span{at + 1, at + 1 + length}, at+length+2
		} else {
			for at < len(text) && text[at] != s.comma && text[at] != '"' {
				at++
			}
			field.end = at
		}
		if at < len(text) && text[at] != s.comma {
			return false
		}
		s.spans = append(s.spans, field)
	}
	return true
}

// feeder gives package csv at most a line a call, so that it never reads past its row.
type feeder struct{ *splitter }

func (f feeder) Read(p []byte) (n int, err error) {
	if f.unread == "" {
		if f.fed > MaxRow {
			return 0, fmt.Errorf("%w (is a quote left open?)", errRowTooLong(f.line))
		}
		f.unread, err = f.lines.next()
	}
	n = copy(p, f.unread)
	f.unread, f.fed = f.unread[n:], f.fed+n
	return n, err
}
