package cell

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// DateOrder says whether the day or the month comes first in 01/02/2024.
type DateOrder uint8

// The orders. The zero DateOrder is neither.
const (
	DayFirst DateOrder = iota + 1
	MonthFirst
)

func (o DateOrder) String() string { return [...]string{"", "dmy", "mdy"}[o] }

var errWhichOrder = errors.New("may have the day or the month first: settle it with --date-order dmy or --date-order mdy")

// layouts holds the layouts that need no order, then those of each order.
var layouts = sync.OnceValue(func() [3][]string {
	return [...][]string{
		append(withClocks("2006-1-2", "2006/1/2", "2006.1.2", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "2/Jan/2006",
			"Jan 2, 2006", "Jan 2 2006", "January 2, 2006", "January 2 2006", "Mon, 2 Jan 2006", "Mon Jan 2 2006", "Monday, January 2, 2006"),
			"2/Jan/2006:15:04:05 Z0700", "20060102T150405Z0700", "20060102T150405", time.ANSIC, time.RubyDate, "Mon Jan _2 15:04:05 UTC 2006"),
		DayFirst:   withClocks("2/1/2006", "2-1-2006", "2.1.2006", "2/1/06", "2.1.06"),
		MonthFirst: withClocks("1/2/2006", "1-2-2006", "1.2.2006", "1/2/06", "1.2.06"),
	}
})

// withClocks follows each date with each time of day and zone. No layout has
// MST, since package time reads an abbreviation that it does not know as UTC.
func withClocks(dates ...string) (all []string) {
	for _, date := range dates {
		all = append(all, date)
		for _, clock := range []string{" 15:04:05", " 15:04", "T15:04:05", "T15:04", ", 15:04:05", ", 15:04",
			" 3:04:05 PM", " 3:04 PM", ", 3:04:05 PM", ", 3:04 PM", " 3:04:05PM", " 3:04PM"} {
			for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT", " -0700 UTC"} {
				all = append(all, date+clock+zone)
			}
		}
	}
	return all
}

// Learn looks ahead at a cell, which may settle the order for those before it.
func (p *Times) Learn(text string) {
	if p.Order != 0 {
		return
	}
	var first, second, year int
	var mark1, mark2 rune
	// Only a year of four digits shows that the year is last.
	if _, err := fmt.Sscanf(text, "%d%c%d%c%d", &first, &mark1, &second, &mark2, &year); err != nil || first > 31 || year < 1000 {
		return
	}
	switch {
	case second > 12:
		p.Order = MonthFirst
	case first > 12 || mark1 == '.': // by custom, dates with dots start with the day
		p.Order = DayFirst
	}
}

// parseSpelled tries every layout, starting with those that have fitted.
func (p *Times) parseSpelled(text string) (time.Time, error) {
	const longest = 64
	if text == "" || len(text) > longest {
		return time.Time{}, errNotTime
	}
	// Names of days and months match in any case, but AM, PM, T and Z do not.
	text = strings.ReplaceAll(strings.ToUpper(text), "\u202f", " ")
	if t, layout := firstFit(p.fitted, text); layout != "" {
		return t, nil
	}
	p.Learn(text)
	for _, order := range slices.Compact([]DateOrder{0, p.Order}) {
		if t, layout := firstFit(layouts()[order], text); layout != "" {
			p.fitted = append(p.fitted, layout)
			return t, nil
		}
	}
	for _, order := range []DateOrder{DayFirst, MonthFirst} {
		switch _, layout := firstFit(layouts()[order], text); {
		case layout == "":
		case p.Order == 0:
			return time.Time{}, errWhichOrder
		default:
			return time.Time{}, fmt.Errorf("does not fit the column's date order %v (see --date-order)", p.Order)
		}
	}
	return time.Time{}, errNotTime
}

func firstFit(layouts []string, text string) (time.Time, string) {
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return t, layout
		}
	}
	return time.Time{}, ""
}
