// Package console writes for a person at a terminal.
package console

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"text/tabwriter"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"
)

// IsTerminal reports whether w is a terminal.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Text escapes whatever a terminal would obey rather than show.
func Text(text string) string {
	var b strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if strconv.IsGraphic(r) && (r != utf8.RuneError || size > 1) {
			b.WriteString(text[:size])
		} else {
			quoted := strconv.Quote(text[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[size:]
	}
	return b.String()
}

// Fact is one line of a summary.
type Fact struct{ Name, Value string }

// PrintFacts writes facts in two columns.
func PrintFacts(w io.Writer, facts []Fact) error {
	var b strings.Builder
	for _, fact := range facts {
		fmt.Fprintf(&b, "%-15s %s\n", fact.Name, Text(fact.Value))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// PrintTable writes rows in columns that are aligned on the right.
func PrintTable(w io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(row, "\t")+"\t")
	}
	return table.Flush()
}

// Count writes n with thousands commas.
func Count(n int64) string { return humanize.Comma(n) }

// Short writes a quantity in three digits, as in 12.3M.
func Short(quantity float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(quantity, 'e', 2, 64), 64)
	prefix := ""
	if rounded >= 1000 {
		rounded, prefix = humanize.ComputeSI(rounded)
	}
	return strconv.FormatFloat(rounded, 'g', 3, 64) + prefix
}

// Duration writes d in three digits.
func Duration(d time.Duration) string {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit).String()
}

// Progress keeps a line of status on w, if that is a terminal, until stop is
// called. Short work shows none. Another goroutine calls status.
func Progress(w io.Writer, status func() string) (stop func()) {
	if !IsTerminal(w) {
		return func() {}
	}
	return showProgress(w, status)
}

func showProgress(w io.Writer, status func() string) (stop func()) {
	done := make(chan struct{})
	var shown sync.WaitGroup
	shown.Go(func() {
		ticker := time.NewTicker(500 * time.Millisecond)
		defer ticker.Stop()
		for width := 0; ; {
			select {
			case <-ticker.C:
				line := status()
				width = max(width, len(line))
				fmt.Fprintf(w, "\r%-*s", width, line)
			case <-done:
				if width > 0 {
					fmt.Fprintf(w, "\r%*s\r", width+len("^C"), "")
				}
				return
			}
		}
	})
	return func() {
		close(done)
		shown.Wait()
	}
}
