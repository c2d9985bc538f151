package records

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/valyala/fastjson"
)

// jsonReader reads one object from each line. A field that is null or absent is
// an empty cell.
type jsonReader struct {
	lines  lines
	parser fastjson.Parser
	names  [columns]string
	seen   [columns]bool
	fields []string // the names met, while a wanted one is not among them
	folded map[string]string

	scratch []byte
	arena   strings.Builder // holds many cells, to spare an allocation for each
}

func newJSONLines(input io.Reader, options Options) Reader {
	r := &jsonReader{lines: lines{input: input}, names: options.Names, folded: map[string]string{}}
	for column, name := range r.names {
		r.seen[column] = name == ""
	}
	return r
}

func (r *jsonReader) Delimiter() rune { return 0 }

func (r *jsonReader) Read(rows []Row) (int, error) {
	n, err := r.read(rows)
	for column, seen := range r.seen {
		// Values may be sparse, so only the end shows that there are none.
		if !seen && (errors.Is(err, io.EOF) || err == nil && column != Value) {
			return 0, errNoColumn(r.names[column], r.fields)
		}
	}
	return n, err
}

func (r *jsonReader) read(rows []Row) (int, error) {
	for n := 0; n < len(rows); {
		line, err := r.lines.next()
		if err != nil {
			return n, err
		}
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		object, err := r.parser.Parse(line)
		if err != nil || object.Type() != fastjson.TypeObject {
			return n, fmt.Errorf("line %d: %s is not one whole JSON object%s", r.lines.number, Quote(line), syntaxFault(line))
		}
		rows[n].Line = r.lines.number
		for column, name := range r.names {
			if name != "" {
				rows[n].Cells[column] = r.cell(object, column)
			}
		}
		n++
	}
	return len(rows), nil
}

// syntaxFault says where a line stops being JSON, since its quoted start may not show that.
func syntaxFault(line string) string {
	if fault, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(line), new(json.RawMessage))); ok {
		return fmt.Sprintf(": %v, at byte %d", fault, fault.Offset)
	}
	return ""
}

func (r *jsonReader) cell(object *fastjson.Value, column int) string {
	value := r.find(object, r.names[column])
	if value == nil {
		if !r.seen[column] {
			r.noteFields(object)
		}
		return ""
	}
	r.seen[column] = true
	switch value.Type() {
	case fastjson.TypeNull:
		return ""
	case fastjson.TypeString:
		return r.keep(value.GetStringBytes())
	default:
		r.scratch = value.MarshalTo(r.scratch[:0])
		return r.keep(r.scratch)
	}
}

// find returns the field of that name, or at that path, as in "user.id".
func (r *jsonReader) find(object *fastjson.Value, name string) (value *fastjson.Value) {
	if object.Type() != fastjson.TypeObject {
		return nil
	}
	if value = object.Get(name); value != nil {
		return value
	}
	want := r.fold([]byte(name))
	object.GetObject().Visit(func(field []byte, v *fastjson.Value) {
		if value == nil && r.fold(field) == want {
			value = v
		}
	})
	if outer, inner, nested := strings.Cut(name, "."); nested && value == nil {
		if value = r.find(object, outer); value != nil {
			return r.find(value, inner)
		}
	}
	return value
}

// mostFields bounds what is remembered of an input whose names keep changing.
const mostFields = 256

func (r *jsonReader) fold(name []byte) string {
	folded, ok := r.folded[string(name)]
	if !ok {
		if folded = fold(string(name)); len(r.folded) < mostFields {
			r.folded[string(name)] = folded
		}
	}
	return folded
}

func (r *jsonReader) noteFields(object *fastjson.Value) {
	object.GetObject().Visit(func(field []byte, _ *fastjson.Value) {
		if len(r.fields) < mostFields && !slices.Contains(r.fields, string(field)) {
			r.fields = append(r.fields, string(field))
		}
	})
}

func (r *jsonReader) keep(text []byte) string {
	if r.arena.Cap()-r.arena.Len() < len(text) {
		r.arena.Reset()
		r.arena.Grow(max(len(text), bufferSize))
	}
	r.arena.Write(text)
	return r.arena.String()[r.arena.Len()-len(text):]
}
