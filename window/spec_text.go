package window

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ParseSpec reads and validates the text form of a [Spec]:
//
//	3               TumblingCount(3)
//	10/3            SlidingCount(10, 3)
//	100ms           TumblingDuration(100*time.Millisecond)
//	10s/1s          SlidingDuration(10*time.Second, time.Second)
//	24h+5h30m       TumblingDuration(24*time.Hour).WithOffset(330*time.Minute)
//	session:30s     Session(30*time.Second)
//	batch:500/50ms  CountOrDuration(500, 50*time.Millisecond)
//
// Durations are those of [time.ParseDuration]. Letter case, and spaces around
// the parts, do not matter.
func ParseSpec(text string) (Spec, error) {
	var p specParser
	spec := p.spec(strings.ToLower(text))
	if p.err != nil {
		return Spec{}, fmt.Errorf("window: spec %q: %w", text, p.err)
	}
	if err := spec.Validate(); err != nil {
		return Spec{}, err
	}
	return spec, nil
}

// A specParser has a method for each rule of the grammar. It keeps the first error,
// so that the rules need not check for one; after an error their results mean nothing.
type specParser struct{ err error }

// spec parses a window with an optional "+offset".
func (p *specParser) spec(text string) Spec {
	if window, offset, ok := strings.Cut(text, "+"); ok {
		return p.window(window).WithOffset(p.duration("offset", offset))
	}
	return p.window(text)
}

// window parses "session:gap", "batch:count/duration", or a window with no prefix.
func (p *specParser) window(text string) Spec {
	kind, rest, named := strings.Cut(text, ":")
	if !named {
		return p.sliding(text)
	}
	kind = strings.TrimSpace(kind)
	switch kind {
	case "session":
		return Session(p.duration("gap", rest))
	case "batch":
		count, duration, _ := strings.Cut(rest, "/")
		return CountOrDuration(p.count("count", count), p.duration("duration", duration))
	}
	p.fail("kind", kind, `"session" or "batch"`)
	return Spec{}
}

// sliding parses "size/slide", or "size" alone for a tumbling window. The form of the
// size decides whether both are counts or durations.
func (p *specParser) sliding(text string) Spec {
	size, slide, ok := strings.Cut(text, "/")
	if !ok {
		slide = size
	}
	size = strings.TrimSpace(size)
	// A number that is too large is still a count, and is reported as a bad one.
	if _, err := strconv.Atoi(size); !errors.Is(err, strconv.ErrSyntax) {
		return SlidingCount(p.count("size", size), p.count("slide", slide))
	}
	if _, err := time.ParseDuration(size); err != nil {
		p.fail("size", size, "a count such as 1000 or a duration such as 100ms, 10s or 24h")
	}
	return SlidingDuration(p.duration("size", size), p.duration("slide", slide))
}

// count parses an integer, whose range is left to Validate. The field names it in an error.
func (p *specParser) count(field, text string) int {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil {
		p.fail(field, text, fmt.Sprintf("a count from 1 to %d", MaxCount))
	}
	return n
}

// duration parses a duration. The field names it in an error.
func (p *specParser) duration(field, text string) time.Duration {
	d, err := time.ParseDuration(strings.TrimSpace(text))
	if err != nil {
		p.fail(field, text, "a duration such as 100ms, 10s or 24h")
	}
	return d
}

// fail notes that a field's text is not what was wanted, unless there is an earlier error.
func (p *specParser) fail(field, text, want string) {
	if p.err == nil {
		p.err = fmt.Errorf("%s %q is not %s", field, strings.TrimSpace(text), want)
	}
}

// String returns the text that [ParseSpec] reads, or "" for the zero Spec.
func (s Spec) String() string {
	var text string
	switch s.kind {
	case KindCount:
		text = strconv.Itoa(s.count)
		if s.countSlide != s.count {
			text += "/" + strconv.Itoa(s.countSlide)
		}
	case KindDuration:
		text = shortDuration(s.span)
		if s.slide != s.span {
			text += "/" + shortDuration(s.slide)
		}
	case KindSession:
		text = "session:" + shortDuration(s.span)
	case KindCountOrDuration:
		text = "batch:" + strconv.Itoa(s.count) + "/" + shortDuration(s.span)
	}
	if s.offset != 0 {
		text += "+" + shortDuration(s.offset)
	}
	return text
}

// shortDuration formats d without trailing units that are zero: 1h, not 1h0m0s.
func shortDuration(d time.Duration) string {
	text := d.String()
	if d != 0 && d%time.Minute == 0 {
		text = strings.TrimSuffix(text, "0s")
	}
	if d != 0 && d%time.Hour == 0 {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// Set implements [flag.Value]. It leaves s unchanged on an error.
func (s *Spec) Set(text string) error {
	spec, err := ParseSpec(text)
	if err == nil {
		*s = spec
	}
	return err
}

// MarshalText implements [encoding.TextMarshaler]. It returns an error if s is not valid.
func (s Spec) MarshalText() ([]byte, error) { return []byte(s.String()), s.Validate() }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Spec) UnmarshalText(text []byte) error { return s.Set(string(text)) }
