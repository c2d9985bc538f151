package records

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var keyAndValue = Options{Names: [columns]string{Key: "k", Value: "v"}}

func readAll(input io.Reader, options Options) (all []Row, err error) {
	reader, err := Open(input, options)
	for err == nil {
		rows := make([]Row, 3)
		var n int
		n, err = reader.Read(rows)
		all = append(all, rows[:n]...)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return all, err
}

func row(line int, key, value string) Row { return Row{[columns]string{Key: key, Value: value}, line} }

func TestRowsCarryTheirLineInTheFile(t *testing.T) {
	rows, err := readAll(iotest.OneByteReader(strings.NewReader("Title\n\nk,v\n\"a\nb\",1\n\n,\n\"c\"\"\",\"2\"")), keyAndValue)
	require.NoError(t, err)
	assert.Equal(t, []Row{row(4, "a\nb", "1"), row(8, `c"`, "2")}, rows)
}

func TestTheHeaderIsFound(t *testing.T) {
	for name, text := range map[string]string{
		"title that is a column's name": "v\nk,v\na,1\n",
		"title with commas":             "Sales, by day, 2024\nk;v\na;1\n",
		"exact name first":              "K,k,v\nx,a,1\n",
		"unnamed first column":          ",k,v\n0,a,1\n",
		"pipes":                         "k|v\na|1\n",
		"separator line":                "sep=;\nk;v\na;1\n",
	} {
		rows, err := readAll(strings.NewReader(text), keyAndValue)
		require.NoError(t, err, name)
		require.Len(t, rows, 1, name)
		assert.Equal(t, row(0, "a", "1").Cells, rows[0].Cells, name)
	}
}

func TestRowsAreCountedWithNoColumnNamed(t *testing.T) {
	for _, text := range []string{"a,b\n1,x\n2,y\n", "Title\n\na;b\n1,5;x, y, z\n2,5;y\n", "a\n1\n2\n", "a,2023,2024\nx,n/a,n/a\ny,1,2\n"} {
		rows, err := readAll(strings.NewReader(text), Options{})
		require.NoError(t, err, text)
		assert.Len(t, rows, 2, text)
	}
}

func TestJSONFieldsAreFoundByCaseAndPath(t *testing.T) {
	rows, err := readAll(strings.NewReader(`{"user":{"ID":"\u00e9"},"V":9007199254740993}`+"\n\n"+`{"user.id":7,"v":null}`+"\n{}"),
		Options{Names: [columns]string{Key: "user.id", Value: "v"}})
	require.NoError(t, err)
	assert.Equal(t, []Row{row(1, "é", "9007199254740993"), row(3, "7", ""), row(4, "", "")}, rows)
}

func TestBadInputNamesItsCause(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte("k,v\n" + strings.Repeat("a,1\n", 1000)))
	require.NoError(t, errors.Join(err, w.Close()))
	for text, want := range map[string]string{
		" \n":                    "the input is empty",
		"k,w\na,1\n":             `no column "v"; the columns are "k", "w"`,
		"k,v,v\n":                `columns 2 and 3 are both named "v"`,
		"k,\xe9\n":               "--encoding",
		"k\x00,\x00v\x00":        "--encoding utf-16le",
		"k,v\na,1,5\n":           "line 2, which starts with \"a\": the header has 2 fields between ',', but this row has 3",
		"k,v\na\n":               "but this row has 1",
		"k,v\na,1\n\"b,2\nc,3\n": "line 3: extraneous or missing \"",
		"// note\n{\"k\":1}":     `starts with "// note"`,
		"PK\x03\x04":             "workbook",
		`{"k":1,"v":Infinity}`:   "invalid character 'I' looking for beginning of value, at byte 12",
		`[{"k":1,"v":2}]`:        "JSON array",
		`{"k":1,"w":2}`:          `no column "v"; the columns are "k", "w"`,
		"{\"k\":1,\"v\":2}\n{":   `line 2: "{" is not one whole JSON object`,

		packed.String()[:packed.Len()-4]: "gzip: unexpected EOF",
	} {
		_, err := readAll(strings.NewReader(text), keyAndValue)
		assert.ErrorContains(t, err, want)
	}
}

// endless repeats a text, and counts the bytes that were asked of it.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.text[(e.read+i)%len(e.text)]
	}
	e.read += len(p)
	return len(p), nil
}

func TestARowPastTheLimitIsRefusedAtOnce(t *testing.T) {
	for start, rest := range map[string]string{"k,v\na,": "1", "k,v\n\"a": "some more text\n", "{\"k\":1,\"v\":1}\n{": " "} {
		tail := &endless{text: rest}
		_, err := readAll(io.MultiReader(strings.NewReader(start), tail), keyAndValue)
		require.ErrorContains(t, err, "line 2: the row is longer than the limit of 16 MiB")
		assert.Less(t, tail.read, MaxRow+headSize)
	}
}

func TestALongRowBelowTheLimitIsRead(t *testing.T) {
	long := strings.Repeat("x", 4*headSize)
	rows, err := readAll(strings.NewReader("k,v\n"+long+",1\n\""+long+"\"\"\",2\n"), keyAndValue)
	require.NoError(t, err)
	assert.Equal(t, []Row{row(2, long, "1"), row(3, long+`"`, "2")}, rows)
}

func FuzzSplitterAgreesWithPackageCSV(f *testing.F) {
	for _, seed := range []string{"a,b\n1,2", "one,,three,fourth,-,\n1234567,\n", "\"a\",\"b,c\",\r\n\"d\"\"\n\",e\n", "a, \"b\"\n\n\"c\" ,d", "\"\"\r", "a\"b,\"\n"} {
		f.Add(seed)
	}
	cleaned := func(all [][]string, fields []string) [][]string {
		var row []string
		for _, field := range fields {
			row = append(row, strings.TrimSpace(field))
		}
		if blank(row) {
			return all
		}
		return append(all, row)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, delimiter := range []rune{',', '\t', '§'} {
			reference := csv.NewReader(strings.NewReader(text))
			reference.Comma, reference.FieldsPerRecord, reference.TrimLeadingSpace = delimiter, -1, delimiter != '\t'
			var got, want [][]string
			fields, wantErr := reference.Read()
			for ; wantErr == nil; fields, wantErr = reference.Read() {
				want = cleaned(want, fields)
			}
			s := newSplitter(&lines{input: strings.NewReader(text)}, delimiter)
			err := s.next()
			for ; err == nil; err = s.next() {
				fields = make([]string, len(s.spans))
				for i := range fields {
					fields[i] = s.field(i)
				}
				got = cleaned(got, fields)
			}
			require.Equal(t, want, got)
			require.Equal(t, errors.Is(wantErr, io.EOF), errors.Is(err, io.EOF))
		}
	})
}

func FuzzOpen(f *testing.F) {
	for _, seed := range []string{"Title\rk;v\ra;1", "\xff\xfek\x00,\x00v\x00", "{\"K\":[1],\"v\":\"\\n\"}\n", "\x1f\x8b", "\"k\n\",v\na,1\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		// How the input is cut into reads must not matter.
		whole, wholeErr := readAll(bytes.NewReader(data), keyAndValue)
		cut, cutErr := readAll(iotest.OneByteReader(bytes.NewReader(data)), keyAndValue)
		require.Equal(t, whole, cut)
		require.Equal(t, wholeErr == nil, cutErr == nil)
	})
}
