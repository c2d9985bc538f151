package replay

import (
	"fmt"
	"time"

	"github.com/sash/sash/cmd/loadgen/internal/console"
	"github.com/sash/sash/window"
)

// Summary accounts for a replay. Its counts include the runs that it resumed.
type Summary struct {
	Rows, Skipped, Late, Results int64
	// Disorder is the furthest that a row came behind the newest before it. With
	// that lag, every row joins all its windows.
	Disorder time.Duration
	Elapsed  time.Duration
	// Resumed is the number of rows that a checkpoint already held.
	Resumed int64
	// Finished says that it held them all, so nothing was done.
	Finished bool
	// Interrupted says that the input was not read to its end.
	Interrupted bool

	lag          *time.Duration
	checkpointed bool
}

func (j *job) summary(interrupted bool, elapsed time.Duration) Summary {
	s := Summary{
		Rows: max(j.parser.rows, j.resumed.Rows), Skipped: j.parser.skipped, Disorder: j.parser.disorder,
		Results: j.resumed.Out.Lines, Late: j.resumed.Late.Lines,
		Elapsed: elapsed, Resumed: j.resumed.Rows, Finished: j.resumed.Finished, Interrupted: interrupted,
		lag: j.Lag, checkpointed: j.checkpoints != nil,
	}
	if j.out != nil {
		s.Results, s.Late = j.out.written.Lines, j.late.written.Lines
	}
	return s
}

// Facts returns the summary for a person to read.
func (s Summary) Facts() (facts []console.Fact) {
	add := func(name, value string) { facts = append(facts, console.Fact{Name: name, Value: value}) }
	if s.Finished {
		add("finished", fmt.Sprintf("already, with %s rows and %s results; nothing has changed", console.Count(s.Rows), console.Count(s.Results)))
		return facts
	}
	add("rows", fmt.Sprintf("%s in %s (%s a second)", console.Count(s.Rows), console.Duration(s.Elapsed), console.Short(float64(s.Rows)/max(s.Elapsed, 1).Seconds())))
	if s.Resumed > 0 {
		add("resumed", "after row "+console.Count(s.Resumed))
	}
	add("results", console.Count(s.Results))
	add("skipped", console.Count(s.Skipped)+" with no value")
	switch {
	case s.Late > 0 && s.Disorder > window.MaxDuration:
		add("late", console.Count(s.Late)+"; without --lag they would have been kept")
	case s.Late > 0:
		add("late", fmt.Sprintf("%s; --lag %v would have kept them", console.Count(s.Late), s.Disorder))
	case s.lag != nil:
		add("late", "0")
	}
	switch {
	case s.Interrupted && s.checkpointed:
		add("interrupted", "run the same command again to go on")
	case s.Interrupted:
		add("interrupted", "the rest of the input was not read")
	}
	return facts
}
