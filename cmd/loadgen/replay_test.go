package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

const (
	cleanFile = `time,city,amount
2024-03-01 10:00:01,Zürich,1234.5
2024-03-01 10:00:31,Zürich,-2.25
2024-03-14 10:01:05,Oslo,9007199254740993
`
	cleanFlags   = "replay - --window 1m --time time --key city --value amount --agg count,sum"
	cleanResults = `{"key":"Zürich","start":"2024-03-01T10:00:00Z","end":"2024-03-01T10:01:00Z","partial":false,"count":2,"sum":1232.25}
{"key":"Oslo","start":"2024-03-14T10:01:00Z","end":"2024-03-14T10:02:00Z","partial":true,"count":1,"sum":9007199254740993}
`
)

func respelled(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanFile) }

func encoded(t *testing.T, enc encoding.Encoding) string {
	text, err := enc.NewEncoder().String(cleanFile)
	require.NoError(t, err)
	return text
}

func gzipped(t *testing.T, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(text))
	require.NoError(t, errors.Join(err, w.Close()))
	return packed.String()
}

func TestEachFormOfAFileGivesTheCleanResult(t *testing.T) {
	const jsonLines = `{"time":"2024-03-01T10:00:01Z","city":"Z\u00fcrich","amount":1234.5}
{"amount":"-2.25","city":"Zürich","time":"2024-03-01T11:00:31+01:00","more":[{}]}
{"time":"2024-03-14T10:01:05Z","city":"Oslo","amount":9007199254740993}`
	for name, text := range map[string]string{
		"clean":                cleanFile,
		"semicolons":           respelled(",", ";"),
		"decimal commas":       respelled(",", ";", ".", ","),
		"quoted decimal comma": respelled("1234.5", `"1.234,5"`, "-2.25", `"-2,25"`),
		"tabs":                 respelled(",", "\t"),
		"CRLF":                 respelled("\n", "\r\n"),
		"CR":                   respelled("\n", "\r"),
		"byte-order mark":      "\ufeff" + cleanFile,
		"UTF-16LE":             encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16BE":             encoded(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"title":                "Takings, by city\nExported,2024-04-01\n\n" + cleanFile,
		"empty rows":           respelled("\n", "\n\n,,\n  \n"),
		"header's case":        respelled("time,city,amount", "Time , CITY,Amount "),
		"spaces":               respelled(",Zürich,", `, "Zürich", `),
		"separate accents":     respelled("ürich,1", "u\u0308rich,1"),
		"day first":            respelled("2024-03-01", "01/03/2024", "2024-03-14", "14/03/2024"),
		"month first":          respelled("2024-03-01", "3/1/2024", "2024-03-14", "3/14/2024"),
		"month names":          respelled("2024-03-01", "1 Mar 2024", "2024-03-14", "14 Mar 2024"),
		"JSON Lines":           jsonLines,
		"gzip":                 gzipped(t, cleanFile),
		"gzipped JSON Lines":   gzipped(t, "\ufeff"+jsonLines),
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, cleanResults, succeed(t, text, cleanFlags).stdout) })
	}
}

func TestAnAmbiguousFileNamesTheFlagThatSettlesIt(t *testing.T) {
	for flag, c := range map[string]struct{ text, want string }{
		"--date-order dmy":        {"time,city,amount\n01/02/2024,a,1\n", `"start":"2024-02-01T00:00:00Z"`},
		"--time-unit s":           {"time,city,amount\n1709287201,a,1\n", `"start":"2024-03-01T10:00:00Z"`},
		"--decimal comma":         {"time;city;amount\n2024-03-01;a;1.234\n", `"sum":1234}`},
		"--encoding windows-1252": {encoded(t, charmap.Windows1252), cleanResults},
	} {
		o := loadgen(t, c.text, cleanFlags)
		assert.Equal(t, exitFailure, o.code, flag)
		assert.Contains(t, o.stderr, flag)
		assert.Contains(t, o.stderr, "row 1 (line 2)")
		assert.Contains(t, succeed(t, c.text, cleanFlags+" "+flag).stdout, c.want)
	}
}

func TestABadCellIsQuotedWithItsRow(t *testing.T) {
	text := "Title\n" + respelled("9007199254740993", "n/a\x1b[2J")
	o := loadgen(t, text, cleanFlags)
	assert.Equal(t, exitFailure, o.code)
	assert.Contains(t, o.stderr, `standard input: row 3 (line 5), column "amount": "n/a\x1b[2J" is not a number`)
	assert.Empty(t, o.stdout, "a window that the failure cut short is no result")
	assert.Contains(t, succeed(t, text, cleanFlags, "--missing", "n/a\x1b[2J").stderr, "1 with no value")
}

func TestAMissingColumnLeavesEarlierResultsAlone(t *testing.T) {
	out := write(t, filepath.Join(t.TempDir(), "out"), "earlier")
	o := loadgen(t, cleanFile, cleanFlags+" --time town --out", out)
	assert.Equal(t, exitFailure, o.code)
	assert.Contains(t, o.stderr, `no column "town"; the columns are "time", "city", "amount"`)
	assert.Equal(t, "earlier", read(t, out))

	succeed(t, "time,city,amount\n", cleanFlags+" --out", out)
	assert.Empty(t, read(t, out))
}

func TestLateAndSkippedRowsAreCounted(t *testing.T) {
	const text, flags = "t,v\n15,1\n16,NA\n4,9\n17,\n8,0.5\n", "replay - --window 10s --time t --time-unit s --value v --agg sum"
	late := filepath.Join(t.TempDir(), "late")
	o := succeed(t, text, flags+" --lag 0s --late", late)
	assert.Equal(t, `{"row":3,"key":"","time":"1970-01-01T00:00:04Z","value":9}
{"row":5,"key":"","time":"1970-01-01T00:00:08Z","value":0.5}
`, read(t, late))
	assert.Regexp(t, `skipped +2 with no value\nlate +2; --lag 11s would have kept them`, o.stderr)
	assert.Equal(t, succeed(t, text, flags).stdout, succeed(t, text, flags+" --lag 11s").stdout)
}

func TestResults(t *testing.T) {
	const times = " --time t --time-unit s"
	window := func(start, end int, partial bool) string {
		return fmt.Sprintf(`{"key":"","start":"1970-01-01T00:00:%02dZ","end":"1970-01-01T00:00:%02dZ","partial":%t,`, start, end, partial)
	}
	for name, c := range map[string]struct{ text, flags, want string }{
		"count windows have positions": {"v\nA\nB\n\"\"\"\"\n", "--window 2 --agg concat",
			`{"key":"","start":0,"end":2,"partial":false,"concat":"AB"}` + "\n" + `{"key":"","start":2,"end":3,"partial":true,"concat":"\""}`},
		"a window that ends at the newest row is whole": {"t,v\n10,1\n3,2\n", "--window 10s --lag 1m --agg count" + times,
			window(0, 10, false) + `"count":1}` + "\n" + window(10, 20, true) + `"count":1}`},
		"first and last go by time, then by arrival": {"t,v\n5,x\n2,007\n9,z\n2,y\n9,1.5\n3,x\n", "--window 10s --agg first,last,distinct" + times,
			window(0, 10, true) + `"first":"007","last":1.5,"distinct":5}`},
		"numbers that are not finite are strings": {"v\n-inf\n", "--window 1 --agg min,var",
			`{"key":"","start":0,"end":1,"partial":false,"min":"-Inf","var":"NaN"}`},
		"an offset moves the ends": {"t,v\n4,1\n", "--window 10s --offset 3s --agg mean" + times, window(3, 13, true) + `"mean":1}`},
		"sessions":                 {"t,v\n4,1\n1,2\n", "--window session:3s --agg sum" + times, window(1, 7, true) + `"sum":3}`},
		"count or duration":        {"t,v\n1,1\n2,2\n", "--window batch:2/5s --agg max" + times, window(1, 6, false) + `"max":2}`},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want+"\n", succeed(t, c.text, "replay - --value v "+c.flags).stdout)
		})
	}
}

func TestAFullDiskIsAFailure(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip(err)
	}
	input := sampleFile(t, 20_000)
	for _, flags := range []string{"--window 1 --out", "--window 1h --out", "--window 1ms --lag 0s --late"} {
		o := loadgen(t, "", "replay --time time "+flags, "/dev/full", input)
		assert.Equal(t, exitFailure, o.code, flags)
		assert.Contains(t, o.stderr, "no space left", flags)
	}
}

func TestTheReportKeepsKeysAndNamesAsText(t *testing.T) {
	dir := t.TempDir()
	text := "k,v\n" + strings.Repeat("<script>alert(1)</script>,1\n", 9) + "a,1\na,inf\nb,1\nb,2\nc,1\nc,2\nd,1\nd,2\nquiet,1\n"
	succeed(t, "", "replay --window 2 --key k --value v --agg sum,p50", write(t, filepath.Join(dir, "a&b.csv"), text), "--report", filepath.Join(dir, "page"))
	html := read(t, filepath.Join(dir, "page"))
	assert.Contains(t, html, "&lt;script&gt;alert(1)")
	assert.Contains(t, html, "Replay of a&amp;b.csv")
	assert.Equal(t, 2, strings.Count(html, "<svg"))
	assert.NotRegexp(t, `<script|quiet|src=|href=`, html)
}

func TestDistinctInALongCountWindowTakesMemoryForItsEventsOnly(t *testing.T) {
	const rows = 4000
	input := []byte("v\n")
	for i := range rows {
		input = append(strconv.AppendInt(input, int64(i), 10), '\n')
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	o := succeed(t, string(input), "replay - --window 2000/4 --value v --agg distinct")
	runtime.ReadMemStats(&after)
	assert.Contains(t, o.stdout, `"distinct":2000`)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(30<<20))
}

func TestUncountingDistinctValuesAgreesWithReplayingThem(t *testing.T) {
	input := "v\n"
	for i := range 300 {
		input += fmt.Sprintf([]string{"%d\n", "%d.0\n", "name %d\n"}[i%3], i*i%37)
	}
	const flags = "replay - --window 70/2 --value v --agg count,distinct"
	replayed := regexp.MustCompile(`,"last":.*}`).ReplaceAllString(succeed(t, input, flags+",last").stdout, "}")
	assert.Equal(t, replayed, succeed(t, input, flags).stdout)
}
