package records

import (
	"encoding/csv"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// splitter cuts rows into fields. Package csv allocates for each row, which
// would be a replay's largest cost, so it gets only the rows that need it:
// those with a quote or a line break inside a field.
type splitter struct {
	lines  *lines
	line   int  // on which the last row began
	comma  byte // 0 if the delimiter takes several bytes
	fields []string

	csv    *csv.Reader
	unread string // of the line that csv is reading
	fed    int    // bytes of that row
}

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

// next returns the fields of a row, of which there is at least one. The slice is lent.
func (s *splitter) next() ([]string, error) {
	line, err := s.lines.next()
	if err != nil {
		return nil, err
	}
	s.line = s.lines.number
	if text := strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"); (s.comma != 0 || text == "") && s.split(text) {
		return s.fields, nil
	}
	s.unread, s.fed = line, 0
	fields, err := s.csv.Read()
	if parse, ok := errors.AsType[*csv.ParseError](err); ok {
		return nil, fmt.Errorf("line %d: %w", s.line, parse.Err)
	}
	return fields, err
}

// split cuts a line whose quotes, if any, each enclose a whole field.
func (s *splitter) split(text string) bool {
	fields, quoted := s.fields[:0], strings.IndexByte(text, '"') >= 0
	for more := true; more; {
		var field string
		if quoted && text != "" && text[0] == '"' {
			end := strings.IndexByte(text[1:], '"') + 1
			if more = end+1 < len(text); end == 0 || more && text[end+1] != s.comma {
				return false
			}
			field, text = text[1:end], text[min(end+2, len(text)):]
		} else {
			field = text
			end := strings.IndexByte(text, s.comma)
			if more = end >= 0; more {
				field, text = text[:end], text[end+1:]
			}
			if quoted && strings.IndexByte(field, '"') >= 0 {
				return false
			}
		}
		fields = append(fields, field)
	}
	s.fields = fields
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
