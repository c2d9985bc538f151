package cell

import (
	"math"
	"math/big"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestNumbersAreReadAsSpelled(t *testing.T) {
	for text, want := range map[string]string{
		"12": "12", "-12": "-12", "+12": "12", "007": "7", "12.0": "12", "12.": "12", "1e3": "1000", "1.5E+00": "1.5", "1,5e-1": "0.15",
		".5": "0.5", "-0.25": "-0.25", "−3.5": "-3.5", "12,5": "12.5", "0,125": "0.125", "1234,567": "1234.567",
		"1,234.5": "1234.5", "1.234,5": "1234.5", "1\u00a0234,5": "1234.5", "1'234.5": "1234.5", "1,234,567": "1234567", "1.234.567": "1234567", "20 000": "20000",
		"9007199254740993": "9007199254740993", "9007199254740993.0": "9007199254740993",
		"-9223372036854775808": "-9223372036854775808", "18446744073709551615": "18446744073709551615",
		"1e308": "1e+308", "NaN": "NaN", "inf": "+Inf", "-Infinity": "-Inf",
	} {
		n, err := new(Numbers).Parse(text)
		if assert.NoError(t, err, text) {
			assert.Equal(t, want, string(n.Append(nil)), text)
		}
	}
}

func TestBadNumbersAreRefused(t *testing.T) {
	for want, texts := range map[error][]string{
		errNotNumber: {"", "-", ".", "abc", "12 kg", "0x10", "1_000", "1,2,3", "12,34.5", "1 2", "(5)", "5-", "１２", "1..2", "--1"},
		errTooLarge:  {"18446744073709551616", "-9223372036854775809", "1e999"},
		errWhichMark: {"1,234", "1.234", "-12.500"},
	} {
		for _, text := range texts {
			_, err := new(Numbers).Parse(text)
			assert.ErrorIs(t, err, want, text)
		}
	}
}

func TestOneCellSettlesTheMarkForTheColumn(t *testing.T) {
	p := Numbers{PreferPoint: true}
	for _, text := range []string{"1.234", "17", "2,5"} {
		p.Learn(text)
	}
	n, err := p.Parse("1.234")
	require.NoError(t, err)
	assert.Equal(t, FromInt(1234), n)
	_, err = p.Parse("1.5")
	assert.ErrorContains(t, err, "--decimal")

	n, err = (&Numbers{PreferPoint: true}).Parse("1.234")
	require.NoError(t, err)
	assert.Equal(t, FromFloat(1.234), n)
}

func TestNamesThatLookLikeNumbersStayText(t *testing.T) {
	for text, want := range map[string]bool{
		"12": true, "-0.5": true, "0": true, "1e-07": true, "1.5e9": true, "9007199254740993": true,
		"007": false, "+15550100": false, "555 010 000": false, "12e45": false, "1,5": false, "nan": false, "": false, "2024-01-02": false, "123456789012345678901234": false,
	} {
		_, got := new(Numbers).Plain(text)
		assert.Equal(t, want, got, text)
	}
}

func TestCompareIsExact(t *testing.T) {
	near := rapid.Custom(func(t *rapid.T) Number {
		u := rapid.SampledFrom([]uint64{0, 1 << 53, 1 << 63, math.MaxUint64 - 2}).Draw(t, "base") + rapid.Uint64Range(0, 4).Draw(t, "step") - 2
		if rapid.Bool().Draw(t, "float") {
			return FromFloat(float64(u))
		}
		if u > math.MaxInt64 && rapid.Bool().Draw(t, "unsigned") {
			return Number{u, Uint}
		}
		return FromInt(int64(u))
	})
	rapid.Check(t, func(t *rapid.T) {
		a, b := near.Draw(t, "a"), near.Draw(t, "b")
		require.Equal(t, a.exact().Cmp(b.exact()), a.Compare(b))
	})
}

func TestDecimalsAreWrittenAsStrconvWritesThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		short := float64(rapid.Int64Range(-2e15, 2e15).Draw(t, "digits")) / math.Pow10(rapid.IntRange(0, 5).Draw(t, "places"))
		for _, f := range []float64{short, -short, math.Nextafter(short+1e-5, 0)} {
			if f == 0 || math.Abs(f) >= 1e-6 {
				require.Equal(t, strconv.FormatFloat(f, 'f', -1, 64), string(FromFloat(f).Append(nil)))
			}
		}
	})
}

func FuzzNumbers(f *testing.F) {
	for _, seed := range []string{"12", "-0.1", "123456789.12345", "1,234.5", "1e3", "9007199254740993", "-.5"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = new(Numbers).Parse(text)
		_, _ = new(Numbers).Plain(text)
		n, err := (&Numbers{Mark: '.'}).Parse(text)
		if short, ok := parseShort(text, '.'); ok {
			long, err := parseLong(text, '.')
			require.NoError(t, err)
			require.Equal(t, long, short)
		}
		if err != nil {
			return
		}
		if want, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(want) {
			require.Equal(t, want, n.Float())
		}
		if want, ok := new(big.Int).SetString(text, 10); ok {
			require.Equal(t, want.String(), string(n.Append(nil)))
		}
	})
}
