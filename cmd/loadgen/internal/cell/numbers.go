package cell

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Numbers reads the numbers of one column.
type Numbers struct {
	// Mark is the decimal mark, '.' or ','. If it is 0, the first cell that can
	// be read in only one way sets it.
	Mark byte
	// PreferPoint takes 1.234 as proof of a decimal point. That suits any file
	// but one with semicolons, where the point may well group thousands.
	PreferPoint bool
}

var (
	errNotNumber = errors.New("is not a number (save the column without units or other formatting; if the cell stands for no value, name it in --missing)")
	errTooLarge  = errors.New("is too large: integers must fit 64 bits, and decimals a float64")
	errWhichMark = errors.New("may have decimals or thousands: settle it with --decimal point or --decimal comma")
)

// Learn looks ahead at a cell, which may settle the mark for those before it.
func (p *Numbers) Learn(text string) {
	if p.Mark != 0 {
		return
	}
	// A guess must wait until the cells that can prove otherwise have been seen.
	sure := Numbers{}
	if _, err := sure.Parse(text); err == nil {
		p.Mark = sure.Mark
	}
}

// Parse reads an integer, a decimal, NaN or an infinity. Digits may be grouped
// in threes. The error is a phrase to follow the cell's text.
func (p *Numbers) Parse(text string) (Number, error) {
	if n, ok := parseShort(text, p.Mark); ok {
		return n, nil
	}
	if p.Mark != 0 {
		n, err := parseLong(text, p.Mark)
		if errors.Is(err, errNotNumber) {
			if _, other := parseLong(text, otherMark(p.Mark)); other == nil {
				err = fmt.Errorf("does not fit the column's decimal mark %q (see --decimal)", p.Mark)
			}
		}
		return n, err
	}
	byPoint, pointErr := parseLong(text, '.')
	byComma, commaErr := parseLong(text, ',')
	switch {
	case pointErr != nil && commaErr != nil:
		if errors.Is(commaErr, errTooLarge) {
			return Number{}, commaErr
		}
		return Number{}, pointErr
	case pointErr != nil:
		p.Mark = ','
		return byComma, nil
	case commaErr != nil, p.PreferPoint && strings.Contains(text, "."):
		p.Mark = '.'
	case byPoint != byComma:
		return Number{}, errWhichMark
	}
	return byPoint, nil
}

// Plain reads a cell of a column that may hold any text. It takes only what is
// surely a number: 007, +15550100 and 555 010 000 are names.
func (p *Numbers) Plain(text string) (Number, bool) {
	digits := strings.TrimPrefix(text, "-")
	if digits == "" || !isDigit(digits[0]) || len(digits) > 1 && digits[0] == '0' && isDigit(digits[1]) {
		return Number{}, false
	}
	mark, alphabet := byte('.'), "0123456789+-."
	if p.Mark == ',' {
		mark, alphabet = ',', "0123456789+-,"
	}
	if n, ok := parseShort(text, mark); ok {
		return n, true
	}
	// 12e45 may be a hash, but 1e-07 and 1.5e9 are not.
	if strings.ContainsAny(digits, alphabet[len("0123456789"):]) {
		alphabet += "eE"
	}
	if strings.Trim(text, alphabet) != "" {
		return Number{}, false
	}
	n, err := parseLong(text, mark)
	return n, err == nil
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func otherMark(mark byte) byte { return '.' + ',' - mark }

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// parseShort reads the usual cell: a sign, up to 15 digits and a decimal mark.
// Both operands of its division are exact, so the quotient is correctly rounded.
func parseShort(text string, mark byte) (Number, bool) {
	text, negative := strings.CutPrefix(text, "-")
	if text == "" || len(text) >= len(powersOfTen) {
		return Number{}, false
	}
	var whole, fraction int64
	i := 0
	for ; i < len(text) && isDigit(text[i]); i++ {
		whole = whole*10 + int64(text[i]-'0')
	}
	places := 0
	if i < len(text) {
		if places = len(text) - i - 1; text[i] != mark || mark == 0 || places == 0 {
			return Number{}, false
		}
		for i++; i < len(text); i++ {
			if !isDigit(text[i]) {
				return Number{}, false
			}
			fraction = fraction*10 + int64(text[i]-'0')
		}
	}
	if negative {
		whole, fraction = -whole, -fraction
	}
	if fraction == 0 {
		return FromInt(whole), true
	}
	scale := int64(powersOfTen[places])
	return FromFloat(float64(whole*scale+fraction) / float64(scale)), true
}

var (
	groupedByComma = groupedBy(",", `\.`)
	groupedByPoint = groupedBy(`\.`, ",")
)

// groupedBy matches a sign, digits in threes, and what follows the decimal mark.
func groupedBy(separator, mark string) *regexp.Regexp {
	return regexp.MustCompile(`^([-+]?)([1-9]\d{0,2}(?:[` + separator + ` '’\x{a0}\x{202f}]\d{3})+)(` + mark + `\d*)?$`)
}

// parseLong reads any number that has the given decimal mark.
func parseLong(text string, mark byte) (Number, error) {
	if rest, ok := strings.CutPrefix(text, "−"); ok {
		text = "-" + rest
	}
	n, err := parseUngrouped(text, mark)
	if !errors.Is(err, errNotNumber) {
		return n, err
	}
	grouped := groupedByComma
	if mark == ',' {
		grouped = groupedByPoint
	}
	parts := grouped.FindStringSubmatch(text)
	if parts == nil {
		return Number{}, errNotNumber
	}
	groups := strings.FieldsFunc(parts[2], func(r rune) bool { return r < '0' || r > '9' })
	return parseUngrouped(parts[1]+strings.Join(groups, "")+parts[3], mark)
}

func parseUngrouped(text string, mark byte) (Number, error) {
	for i := range len(text) {
		// strconv would take Go's literals too.
		if c := text[i]; c == otherMark(mark) || c == '_' || c == 'x' || c == 'X' {
			return Number{}, errNotNumber
		}
	}
	if mark == ',' {
		text = strings.Replace(text, ",", ".", 1)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	if strings.TrimRight(fraction, "0") == "" && isInteger(whole) {
		return parseInteger(whole)
	}
	f, err := strconv.ParseFloat(text, 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return Number{}, errTooLarge
	case err != nil:
		return Number{}, errNotNumber
	case f == math.Trunc(f) && math.Abs(f) < 1<<53:
		return FromInt(int64(f)), nil // so that 1e3 and 1000 are one value
	}
	return FromFloat(f), nil
}

func isInteger(text string) bool {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		text = text[1:]
	}
	return allDigits(text)
}

func allDigits(text string) bool {
	for i := range len(text) {
		if !isDigit(text[i]) {
			return false
		}
	}
	return text != ""
}

func parseInteger(text string) (Number, error) {
	if i, err := strconv.ParseInt(text, 10, 64); err == nil {
		return FromInt(i), nil
	}
	if u, err := strconv.ParseUint(strings.TrimPrefix(text, "+"), 10, 64); err == nil {
		return Number{u, Uint}, nil
	}
	return Number{}, errTooLarge
}
