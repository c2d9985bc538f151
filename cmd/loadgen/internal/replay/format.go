package replay

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/sash/sash/cmd/loadgen/internal/cell"
	"github.com/sash/sash/cmd/loadgen/internal/console"
	"github.com/sash/sash/cmd/loadgen/internal/measure"
	"github.com/sash/sash/window"
)

// result is one window, with a field for each aggregate of the list.
type result = window.Result[string, []measure.Field]

// A format appends the line of a result.
type format interface {
	appendResult(dst []byte, r *result) []byte
}

// bound writes one end of windows. Many keys' windows share it, so it keeps the last.
type bound struct {
	positions bool // of a count window
	last      window.Time
	text      []byte
}

func newBounds(spec window.Spec) [2]bound {
	b := bound{positions: spec.Kind() == window.KindCount}
	return [2]bound{b, b}
}

func (b *bound) format(t window.Time) []byte {
	switch {
	case t == b.last && b.text != nil:
	case b.positions:
		b.text = strconv.AppendInt(b.text[:0], int64(t), 10)
	default:
		b.text = t.Time().AppendFormat(b.text[:0], time.RFC3339Nano)
	}
	b.last = t
	return b.text
}

func (b *bound) appendJSON(dst []byte, t window.Time) []byte {
	if b.positions {
		return append(dst, b.format(t)...)
	}
	return append(append(append(dst, '"'), b.format(t)...), '"')
}

// jsonLines is appended by hand: encoding/json would cost more than the windows.
type jsonLines struct {
	bounds [2]bound
	labels []string
}

func newJSONLines(o Options) *jsonLines {
	f := &jsonLines{bounds: newBounds(o.Window)}
	for _, column := range o.Agg {
		f.labels = append(f.labels, `,"`+column.Name+`":`)
	}
	return f
}

func (f *jsonLines) appendResult(dst []byte, r *result) []byte {
	dst = appendString(append(dst, `{"key":`...), r.Key)
	dst = f.bounds[0].appendJSON(append(dst, `,"start":`...), r.Start)
	dst = f.bounds[1].appendJSON(append(dst, `,"end":`...), r.End)
	dst = strconv.AppendBool(append(dst, `,"partial":`...), r.Partial)
	for i, label := range f.labels {
		dst = appendField(append(dst, label...), &r.Value[i])
	}
	return append(dst, "}\n"...)
}

func appendLate(dst []byte, e window.Event[string, measure.Value], hasValue bool) []byte {
	dst = strconv.AppendInt(append(dst, `{"row":`...), e.Value.Row, 10)
	dst = appendString(append(dst, `,"key":`...), e.Key)
	dst = append(e.Time.Time().AppendFormat(append(dst, `,"time":"`...), time.RFC3339Nano), '"')
	if hasValue {
		field := e.Value.Field()
		dst = appendField(append(dst, `,"value":`...), &field)
	}
	return append(dst, "}\n"...)
}

func appendField(dst []byte, f *measure.Field) []byte {
	switch {
	case f.Number.Kind == cell.None:
		return appendString(dst, f.Text)
	case f.Text != "":
		return append(dst, f.Text...)
	case f.Number.Finite():
		return f.Number.Append(dst)
	default:
		return append(f.Number.Append(append(dst, '"')), '"')
	}
}

func appendString(dst []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(text) // a string always encodes
			return append(dst, quoted...)
		}
	}
	return append(append(append(dst, '"'), text...), '"')
}

// table writes results as they come, so its widths cannot depend on later ones.
// The key, which may be of any width, stands last.
type table struct {
	bounds [2]bound
	width  int // of a bound
	agg    measure.List
	keyed  bool
	headed bool
}

const fieldWidth = 14

func newTable(o Options) *table {
	return &table{bounds: newBounds(o.Window), width: len("100000000"), agg: o.Agg, keyed: o.Key != ""}
}

func (t *table) appendResult(dst []byte, r *result) []byte {
	start, end := t.bounds[0].format(r.Start), t.bounds[1].format(r.End)
	t.width = max(t.width, len(start), len(end))
	if !t.headed {
		t.headed = true
		dst = t.appendRow(dst, "start", "end", "partial", "key", func(i int) string { return t.agg[i].Name })
	}
	partial := "no"
	if r.Partial {
		partial = "yes"
	}
	return t.appendRow(dst, string(start), string(end), partial, console.Text(r.Key), func(i int) string { return readable(r.Value[i]) })
}

func (t *table) appendRow(dst []byte, start, end, partial, key string, field func(int) string) []byte {
	dst = fmt.Appendf(dst, "%-*s  %-*s  %-7s", t.width, start, t.width, end, partial)
	for i := range t.agg {
		dst = fmt.Appendf(dst, " %*s", fieldWidth, field(i))
	}
	if t.keyed {
		dst = append(append(dst, "  "...), key...)
	}
	return append(dst, '\n')
}

func readable(f measure.Field) string {
	switch {
	case f.Text != "" || f.Number.Kind == cell.None:
		return console.Text(f.Text)
	case f.Number.Kind == cell.Float && math.Abs(f.Number.Float()) < 1e10:
		return strconv.FormatFloat(f.Number.Float(), 'g', 10, 64)
	}
	return string(f.Number.Append(nil))
}
