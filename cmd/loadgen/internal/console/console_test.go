package console

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTextCannotCommandATerminal(t *testing.T) {
	assert.Equal(t, `Zürich 東京 \x1b[31m\n\u009b\u202e\xff`, Text("Zürich 東京 \x1b[31m\n\u009b\u202e\xff"))
}

func TestQuantitiesHaveThreeDigits(t *testing.T) {
	for quantity, want := range map[float64]string{0: "0", 0.5: "0.5", 999: "999", 999.6: "1k", 12_345: "12.3k", 999_999: "1M", 2.5e9: "2.5G"} {
		assert.Equal(t, want, Short(quantity))
	}
	assert.Equal(t, "1.23ms", Duration(1_234_567))
}

func TestProgressIsRedrawnAndErased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var screen strings.Builder
		lines := []string{"long", "ab"}
		stop := showProgress(&screen, func() (line string) {
			line, lines = lines[0], lines[1:]
			return line
		})
		time.Sleep(1100 * time.Millisecond)
		stop()
		assert.Equal(t, "\rlong\rab  \r      \r", screen.String())
	})
}
