package records

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// searchRows is how many rows are candidates for the header.
const searchRows = 100

// header is a row that may be the header, as one delimiter splits it.
type header struct {
	delimiter rune
	offset    int // of its first byte
	lines     int // before offset
	names     []string
	index     [columns]int // −1 for a column that is absent or not asked for
	found     int          // of the columns asked for
	width     int          // fields up to the last that is not empty
	alike     int          // later rows with as many fields, if that is several
}

// findHeader returns the row that has the most of the wanted names. A title
// loses to it by being narrower, and a data row by being later.
func findHeader(head []byte, options Options) (header, error) {
	delimiters := []rune{',', ';', '\t', '|'}
	if options.Delimiter != 0 {
		delimiters = []rune{options.Delimiter}
	}
	var best header
	for i, delimiter := range delimiters {
		h := bestRow(head, delimiter, options.Names)
		if i == 0 || slices.Compare([]int{h.found, h.alike, h.width}, []int{best.found, best.alike, best.width}) > 0 {
			best = h
		}
	}
	for column, name := range options.Names {
		if name == "" {
			continue
		}
		matches := matching(best.names, name)
		if len(matches) == 0 {
			return header{}, errNoColumn(name, best.names)
		}
		if len(matches) > 1 {
			return header{}, fmt.Errorf("columns %d and %d are both named %q: rename one", matches[0]+1, matches[1]+1, name)
		}
		best.index[column] = matches[0]
	}
	best.lines = bytes.Count(head[:best.offset], []byte("\n"))
	return best, nil
}

func bestRow(head []byte, delimiter rune, wanted [columns]string) header {
	reader := csv.NewReader(bytes.NewReader(head))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = delimiter, -1, true
	reader.TrimLeadingSpace = !unicode.IsSpace(delimiter)
	best := header{delimiter: delimiter, index: [columns]int{-1, -1, -1}}
	for range searchRows {
		offset := int(reader.InputOffset())
		names, err := reader.Read()
		if err != nil {
			break
		}
		if blank(names) {
			continue
		}
		found, width := 0, 1
		for _, name := range wanted {
			if name != "" && len(matching(names, name)) > 0 {
				found++
			}
		}
		for i, name := range names {
			if strings.TrimSpace(name) != "" {
				width = i + 1
			}
		}
		if found > best.found || found == best.found && width > best.width {
			best.offset, best.names, best.found, best.width, best.alike = offset, names, found, width, 0
		} else if len(names) == len(best.names) && len(names) > 1 {
			best.alike++
		}
	}
	return best
}

// matching returns the places of name: those that have it exactly, or else
// those that differ only in case and spaces.
func matching(names []string, name string) (places []int) {
	for _, form := range []func(string) string{strings.TrimSpace, fold} {
		want := form(name)
		for i, candidate := range names {
			if form(candidate) == want {
				places = append(places, i)
			}
		}
		if places != nil {
			break
		}
	}
	return places
}

func fold(name string) string {
	return strings.ToLower(strings.Join(strings.Fields(norm.NFC.String(name)), ""))
}

func blank(fields []string) bool {
	for _, field := range fields {
		if strings.TrimSpace(field) != "" {
			return false
		}
	}
	return true
}

func errNoColumn(name string, found []string) error {
	const most = 50
	var list []string
	for _, column := range found[:min(len(found), most)] {
		list = append(list, Quote(strings.TrimSpace(column)))
	}
	if len(found) > most {
		list = append(list, fmt.Sprintf("and %d more", len(found)-most))
	}
	err := fmt.Errorf("no column %q; the columns are %s", name, strings.Join(list, ", "))
	if !utf8.ValidString(strings.Join(found, " ")) {
		err = fmt.Errorf("%w; the header %w", err, ErrNotUTF8)
	}
	return err
}

// Quote returns the start of a cell as a Go string, for a message.
func Quote(text string) string {
	const most = 60
	if utf8.RuneCountInString(text) > most {
		return fmt.Sprintf("%.*q…", most, text)
	}
	return strconv.Quote(text)
}
