package cell

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/sash/sash/window"
)

// Times reads the timestamps of one column. Text without a zone is in UTC.
type Times struct {
	// Unit is what a number counts since 1970. If it is 0, numbers are refused.
	Unit time.Duration
	// Order says how to read 01/02/2024. If it is 0, the first cell that can be
	// read in only one way sets it.
	Order DateOrder

	minute   string // the last date, hour and minute that parseISO read
	minuteAt window.Time
	fitted   []string // the layouts that cells have had
}

var (
	errNoUnit    = errors.New("is a number: give its unit since 1970 with --time-unit s, ms, us or ns (a spreadsheet's day numbers must be saved as dates)")
	errNotTime   = errors.New("is not a timestamp in a known form, such as 2024-01-31T15:04:05Z")
	errTimeRange = fmt.Errorf("is not in the years %d to %d", window.MinTime.Time().Year(), window.MaxTime.Time().Year()-1)
)

// Parse reads a timestamp. The error is a phrase to follow the cell's text.
func (p *Times) Parse(text string) (window.Time, error) {
	t, ok := p.parseISO(text)
	if !ok {
		var err error
		if t, err = p.parseOther(text); err != nil {
			return 0, err
		}
	}
	if t < window.MinTime || t > window.MaxTime {
		if p.Unit != 0 {
			return 0, fmt.Errorf("%w (is --time-unit right?)", errTimeRange)
		}
		return 0, errTimeRange
	}
	return t, nil
}

func (p *Times) parseOther(text string) (window.Time, error) {
	if t, ok := parseTicks(text, p.Unit); ok {
		return t, nil
	}
	if text != "" && strings.Trim(text, "0123456789+-.,eE") == "" {
		if f, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64); err == nil {
			if p.Unit == 0 {
				return 0, errNoUnit
			}
			if t, ok := parseTicks(strconv.FormatFloat(f, 'f', -1, 64), p.Unit); ok {
				return t, nil
			}
			return math.MaxInt64, nil
		}
	}
	t, err := p.parseSpelled(text)
	return window.At(t), err
}

// parseTicks reads a count of units exactly, down to the nanosecond.
func parseTicks(text string, unit time.Duration) (window.Time, bool) {
	text, negative := strings.CutPrefix(text, "-")
	var whole uint64
	i := 0
	for ; i < len(text) && isDigit(text[i]); i++ {
		whole = whole*10 + uint64(text[i]-'0')
	}
	// The product is a float, so that it cannot wrap.
	if unit == 0 || i == 0 || i > 19 || float64(whole)*float64(unit) > 9e18 {
		return 0, false
	}
	nanos, rest := cutFraction(text[i:])
	t := window.Time(whole)*window.Time(unit) + window.Time(nanos*int64(unit)/1e9)
	if negative {
		t = -t
	}
	return t, rest == ""
}

// cutFraction reads a leading decimal mark and its digits, in billionths.
func cutFraction(text string) (billionths int64, rest string) {
	if len(text) < 2 || text[0] != '.' && text[0] != ',' || !isDigit(text[1]) {
		return 0, text
	}
	i, places := 1, 0
	for ; i < len(text) && isDigit(text[i]); i++ {
		if places < 9 {
			billionths = billionths*10 + int64(text[i]-'0')
			places++
		}
	}
	return billionths * int64(powersOfTen[9-places]), text[i:]
}

// parseISO reads 2024-01-31T15:04:05.999+01:00 and its near kin. Neighbouring
// rows mostly share a minute, so the calendar is seldom consulted.
func (p *Times) parseISO(text string) (window.Time, bool) {
	const minuteLen, secondLen = len("2006-01-02T15:04"), len("2006-01-02T15:04:05")
	if len(text) < secondLen || text[minuteLen] != ':' {
		return 0, false
	}
	if minute := text[:minuteLen]; minute != p.minute {
		at, ok := parseMinute(minute)
		if !ok {
			return 0, false
		}
		p.minute, p.minuteAt = minute, at
	}
	second, ok := twoDigits(text[minuteLen+1:], 59)
	nanos, zone := cutFraction(text[secondLen:])
	offset, known := parseZone(zone)
	return p.minuteAt.Add(time.Duration(second)*time.Second + time.Duration(nanos) - offset), ok && known
}

func parseMinute(text string) (window.Time, bool) {
	century, ok1 := twoDigits(text, 99)
	year, ok2 := twoDigits(text[2:], 99)
	month, ok3 := twoDigits(text[5:], 12)
	day, ok4 := twoDigits(text[8:], 31)
	hour, ok5 := twoDigits(text[11:], 23)
	minute, ok6 := twoDigits(text[14:], 59)
	t := time.Date(century*100+year, time.Month(month), day, hour, minute, 0, 0, time.UTC)
	at := window.At(t)
	return at, ok1 && ok2 && ok3 && ok4 && ok5 && ok6 && month > 0 && t.Day() == day && at.Validate() == nil &&
		text[4] == '-' && text[7] == '-' && (text[10] == 'T' || text[10] == ' ') && text[13] == ':'
}

func parseZone(zone string) (time.Duration, bool) {
	if zone == "" || zone == "Z" {
		return 0, true
	}
	if len(zone) != len("+01:00") || zone[3] != ':' {
		return 0, false
	}
	hours, ok1 := twoDigits(zone[1:], 23)
	minutes, ok2 := twoDigits(zone[4:], 59)
	offset := time.Duration(hours*60+minutes) * time.Minute
	if zone[0] == '-' {
		return -offset, ok1 && ok2
	}
	return offset, ok1 && ok2 && zone[0] == '+'
}

func twoDigits(text string, limit int) (int, bool) {
	n := int(text[0]-'0')*10 + int(text[1]-'0')
	return n, isDigit(text[0]) && isDigit(text[1]) && n <= limit
}
