package cell

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sash/sash/window"
)

func TestUsualSpellingsOfOneInstantAgree(t *testing.T) {
	for want, texts := range map[string][]string{
		"2024-01-31T15:04:05Z": {
			"2024-01-31T15:04:05Z", "2024-01-31 15:04:05", "2024-01-31t15:04:05z", "2024-01-31T20:34:05+05:30", "2024-01-31T10:04:05-05:00",
			"2024-01-31T16:04:05+0100", "2024-01-31 16:04:05+01", "2024-01-31 15:04:05 UTC", "2024-01-31 15:04:05 +0000 UTC", "2024/01/31 15:04:05",
			"31/01/2024 15:04:05", "1/31/2024 3:04:05 PM", "1/31/2024, 3:04:05\u202fpm", "31.01.2024 15:04:05", "31-01-2024 15:04:05",
			"31 Jan 2024 15:04:05", "January 31, 2024 3:04:05 PM", "Wed, 31 Jan 2024 15:04:05 GMT", "31/Jan/2024:16:04:05 +0100",
			"20240131T150405Z", "Wed Jan 31 15:04:05 2024", "Wed Jan 31 15:04:05 UTC 2024",
		},
		"2024-01-31T15:04:05.25Z": {"2024-01-31 15:04:05.2500000", "2024-01-31 15:04:05,25", "2024-01-31T15:04:05.250000000999Z", "31/01/2024 15:04:05.25"},
		"2024-02-01T00:00:00Z":    {"2024-02-01", "2024-2-1 0:00", "1 February 2024", "01-Feb-24", "01.02.2024"},
	} {
		for _, text := range texts {
			got, err := new(Times).Parse(text)
			if assert.NoError(t, err, text) {
				assert.Equal(t, want, got.String(), text)
			}
		}
	}
}

func TestNumericTimesAreExact(t *testing.T) {
	for _, c := range []struct {
		text string
		unit time.Duration
		want window.Time
	}{
		{"1706713445", time.Second, 1706713445e9},
		{"1706713445.123456789", time.Second, 1706713445123456789},
		{"1706713445123456789", time.Nanosecond, 1706713445123456789},
		{"1.706713445E+12", time.Millisecond, 1706713445e9},
		{"-1,5", time.Microsecond, -1500},
	} {
		got, err := (&Times{Unit: c.unit}).Parse(c.text)
		require.NoError(t, err)
		assert.Equal(t, c.want, got, c.text)
	}
}

func TestDoubtfulTimesAreRefused(t *testing.T) {
	for want, texts := range map[error][]string{
		errNoUnit:     {"1706713445", "45322.5"},
		errWhichOrder: {"01/02/2024", "1/2/2024 10:00", "24/01/02"},
		errNotTime:    {"", "soon", "2024-02-30 10:00:00", "2024-01-31 24:00:00", "2024-01-31 15:04:05 EST", "15:04:05", "2024-13-01T00:00:00Z"},
		errTimeRange:  {"0001-01-01T00:00:00Z", "9999-12-31"},
	} {
		for _, text := range texts {
			_, err := new(Times).Parse(text)
			assert.ErrorIs(t, err, want, text)
		}
	}
	for _, text := range []string{"1706713445000", "99999999999999999999999", "-9000000000"} {
		_, err := (&Times{Unit: time.Second}).Parse(text)
		assert.ErrorContains(t, err, "--time-unit", text)
	}
}

func TestOneCellSettlesTheDateOrderForTheColumn(t *testing.T) {
	var p Times
	p.Learn("01/02/2024")
	p.Learn("01/13/2024")
	got, err := p.Parse("01/02/2024")
	require.NoError(t, err)
	assert.Equal(t, "2024-01-02T00:00:00Z", got.String())
	_, err = p.Parse("13/01/2024")
	assert.ErrorContains(t, err, "--date-order")
}

func FuzzTimes(f *testing.F) {
	f.Add("2024-01-31T15:04:05.5+01:00", "2024-01-31T15:04:59Z")
	f.Add("1706713445.5", "31/01/2024 15:04")
	f.Fuzz(func(t *testing.T, first, second string) {
		p := Times{Unit: time.Millisecond}
		for _, text := range []string{first, second} {
			got, err := p.Parse(text)
			if err == nil {
				require.NoError(t, got.Validate())
			}
			if want, invalid := time.Parse(time.RFC3339, text); invalid == nil && window.At(want).Validate() == nil && len(text) <= 64 {
				require.NoError(t, err)
				require.Equal(t, window.At(want), got)
			} else if iso, ok := p.parseISO(text); ok && len(text) <= 64 {
				want, err := p.parseSpelled(text)
				require.NoError(t, err)
				require.Equal(t, window.At(want), iso)
			}
		}
	})
}
