package replay

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/sash/sash/cmd/loadgen/internal/cell"
	"github.com/sash/sash/cmd/loadgen/internal/measure"
	"github.com/sash/sash/cmd/loadgen/internal/records"
	"github.com/sash/sash/window"
)

// parser turns rows into events, a chunk at a time.
type parser struct {
	names   [3]string
	missing []string
	numbers cell.Numbers
	clock   cell.Times

	// What the aggregates need of a value.
	needsValue, needsNumber, needsText bool

	// The events of the last chunk.
	keys   []string
	times  []window.Time
	values []measure.Value

	rows, skipped int64
	newest        window.Time
	disorder      time.Duration // the furthest that a row came behind the newest
}

func newParser(o Options) *parser {
	return &parser{
		names:       [...]string{records.Key: o.Key, records.Value: o.Value, records.Time: o.Time},
		missing:     o.Missing,
		numbers:     cell.Numbers{Mark: o.Decimal},
		clock:       cell.Times{Unit: o.TimeUnit, Order: o.DateOrder},
		needsValue:  o.Value != "",
		needsNumber: o.Agg.NeedsNumbers(),
		needsText:   o.Agg.Has(measure.Concat),
		newest:      math.MinInt64,
	}
}

// learn lets the first rows settle what one cell alone leaves open.
func (p *parser) learn(c chunk) {
	p.numbers.PreferPoint = c.delimiter != ';'
	if !p.needsNumber && p.numbers.PreferPoint && p.numbers.Mark == 0 {
		p.numbers.Mark = '.' // in a column of any text, "1,2" proves nothing
	}
	for _, row := range c.rows {
		p.numbers.Learn(trim(row.Cells[records.Value]))
		p.clock.Learn(trim(row.Cells[records.Time]))
	}
}

// parse replaces the events with those of rows, up to the first that is bad.
func (p *parser) parse(rows []records.Row) (err error) {
	keys, times, values := sized(p.keys, len(rows)), sized(p.times, len(rows)), sized(p.values, len(rows))
	n := 0
	for i := range rows {
		row := &rows[i]
		p.rows++
		text := trim(row.Cells[records.Value])
		if p.needsValue && (text == "" || text == "NA" || slices.Contains(p.missing, text)) {
			p.skipped++
			continue
		}
		value := &values[n]
		value.Row = p.rows
		if keys[n], err = cleanText(trim(row.Cells[records.Key])); err != nil {
			err = p.badCell(row, records.Key, err)
			break
		}
		if err = p.parseValue(value, text); err != nil {
			err = p.badCell(row, records.Value, err)
			break
		}
		if value.Time, err = p.parseTime(trim(row.Cells[records.Time])); err != nil {
			err = p.badCell(row, records.Time, err)
			break
		}
		times[n] = value.Time
		n++
	}
	p.keys, p.times, p.values = keys[:n], times[:n], values[:n]
	return err
}

func sized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func (p *parser) parseValue(value *measure.Value, text string) (err error) {
	if p.needsNumber {
		if value.Number, err = p.numbers.Parse(text); err != nil && !utf8.ValidString(text) {
			return records.ErrNotUTF8
		}
		if err != nil || !p.needsText {
			return err
		}
	} else {
		var isNumber bool
		if value.Number, isNumber = p.numbers.Plain(text); isNumber && !p.needsText {
			value.Text = ""
			return nil
		}
	}
	value.Text, err = cleanText(strings.Clone(text)) // a window may keep it
	return err
}

var errNoTime = errors.New("is empty, but the row has a value")

func (p *parser) parseTime(text string) (window.Time, error) {
	if p.names[records.Time] == "" {
		return 0, nil
	}
	if text == "" {
		return 0, errNoTime
	}
	t, err := p.clock.Parse(text)
	switch {
	case err != nil:
	case t >= p.newest:
		p.newest = t
	default:
		// Two times can be further apart than a Duration holds.
		p.disorder = max(p.disorder, time.Duration(min(uint64(p.newest-t), math.MaxInt64)))
	}
	return t, err
}

func (p *parser) badCell(row *records.Row, column int, cause error) error {
	return fmt.Errorf("row %d (line %d), column %q: %s %w", p.rows, row.Line, p.names[column], records.Quote(row.Cells[column]), cause)
}

// trim is strings.TrimSpace, with the usual case inlined.
func trim(text string) string {
	if text == "" || text[0]-'!' < '~'-'!' && text[len(text)-1]-'!' < '~'-'!' {
		return text
	}
	return strings.TrimSpace(text)
}

// cleanText checks text, and gives each accented letter one spelling.
func cleanText(text string) (string, error) {
	var all byte
	for i := range len(text) {
		all |= text[i]
	}
	switch {
	case all < utf8.RuneSelf:
		return text, nil
	case !utf8.ValidString(text):
		return "", records.ErrNotUTF8
	}
	return norm.NFC.String(text), nil
}
