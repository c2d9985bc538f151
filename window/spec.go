package window

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/sash/sash/internal/grid"
)

// The limits of a [Spec].
const (
	// MaxCount bounds a window's size in events.
	MaxCount = 1 << 30
	// MaxDuration, 3,660 days, bounds a size, gap, lag or timeout.
	MaxDuration time.Duration = grid.MaxDuration
	// MaxOverlap bounds size ÷ slide: the number of windows that an event is in.
	MaxOverlap = 1 << 24
)

// Kind says what ends a window.
type Kind uint8

// The kinds of [Spec]. The zero Spec has none of them.
const (
	KindCount           Kind = iota + 1 // tumbling or sliding, by events
	KindDuration                        // tumbling or sliding, by time
	KindSession                         // ended by silence
	KindCountOrDuration                 // ended by whichever comes first
)

// Spec describes a window. It is a comparable value, checked by the
// constructors that take it. The zero Spec is not valid.
type Spec struct {
	kind                Kind
	count, countSlide   int
	span, slide, offset time.Duration
}

// TumblingCount fires on each size-th event of a key, with the events since the last firing.
func TumblingCount(size int) Spec { return SlidingCount(size, size) }

// SlidingCount fires on each slide-th event of a key, with its last size
// events, or all of them while there are fewer.
func SlidingCount(size, slide int) Spec {
	return Spec{kind: KindCount, count: size, countSlide: slide}
}

// TumblingDuration cuts time into windows of one size, counted from the Unix epoch.
func TumblingDuration(size time.Duration) Spec { return SlidingDuration(size, size) }

// SlidingDuration has a window [end−size, end) for each end that is a whole
// number of slides from the Unix epoch. The slide need not divide the size.
func SlidingDuration(size, slide time.Duration) Spec {
	return Spec{kind: KindDuration, span: size, slide: slide}
}

// Session groups a key's events that are at most gap apart, as [first, last+gap).
func Session(gap time.Duration) Spec { return Spec{kind: KindSession, span: gap} }

// CountOrDuration opens the window [first, first+duration) on a key's first
// event, and fires it at its end or as soon as it holds count events. It goes
// by arrival, so no event is late.
func CountOrDuration(count int, duration time.Duration) Spec {
	return Spec{kind: KindCountOrDuration, count: count, span: duration}
}

// WithOffset moves the ends of a duration window to offset + n·slide, as for
// days that start at midnight in another time zone.
func (s Spec) WithOffset(offset time.Duration) Spec {
	s.offset = offset
	if s.slide > 0 {
		s.offset = (offset%s.slide + s.slide) % s.slide
	}
	return s
}

// Kind returns what ends the window.
func (s Spec) Kind() Kind { return s.kind }

// Count returns the size and slide in events. A count-or-duration window has no slide.
func (s Spec) Count() (size, slide int) { return s.count, s.countSlide }

// Duration returns the size and slide in time. A session's size is its gap,
// and only a duration window has a slide.
func (s Spec) Duration() (size, slide time.Duration) { return s.span, s.slide }

// Offset returns the offset of a duration window, from 0 up to its slide.
func (s Spec) Offset() time.Duration { return s.offset }

// Validate returns an error that names the first field out of range.
func (s Spec) Validate() error {
	var err error
	switch s.kind {
	case KindCount:
		err = checkSliding(s.count, s.countSlide, MaxCount)
	case KindDuration:
		err = checkSliding(s.span, s.slide, MaxDuration)
	case KindSession:
		err = checkRange("gap", s.span, 1, MaxDuration)
	case KindCountOrDuration:
		err = cmp.Or(checkRange("count", s.count, 1, MaxCount), checkRange("duration", s.span, 1, MaxDuration))
	default:
		return errors.New("window: spec is empty: make one with a function such as TumblingCount or ParseSpec")
	}
	if err == nil && s.offset != 0 && s.kind != KindDuration {
		err = fmt.Errorf("offset %v needs a tumbling or sliding duration window", s.offset)
	}
	if err != nil {
		return fmt.Errorf("window: spec %q: %w", s, err)
	}
	return nil
}

func checkSliding[T int | time.Duration](size, slide, limit T) error {
	if err := checkRange("size", size, 1, limit); err != nil {
		return err
	}
	if slide > size {
		return fmt.Errorf("slide %v is above the size %v", slide, size)
	}
	if err := checkRange("slide", slide, 1, limit); err != nil {
		return err
	}
	if size/slide > MaxOverlap {
		const format = "slide %v puts each event in %d windows, above the limit of %d"
		return fmt.Errorf(format, slide, int64(size/slide), MaxOverlap)
	}
	return nil
}

func checkRange[T int | time.Duration](field string, value, least, limit T) error {
	switch {
	case value < least:
		return fmt.Errorf("%s %v is below %v", field, value, least)
	case value > limit:
		return fmt.Errorf("%s %v is above the limit of %v", field, value, limit)
	}
	return nil
}
