package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// parsed is a flag that a function reads. Its usage names its type in back quotes.
type parsed[T any] struct {
	target *T
	parse  func(string) (T, error)
	text   string
}

func (p *parsed[T]) String() string { return p.text }

func (p *parsed[T]) Type() string { return "value" }

func (p *parsed[T]) Set(text string) (err error) {
	p.text = text
	*p.target, err = p.parse(text)
	return err
}

// define adds a flag. If its default is empty, the target keeps its value.
func define[T any](flags *pflag.FlagSet, target *T, name, defaultText string, parse func(string) (T, error), usage string) {
	value := &parsed[T]{target: target, parse: parse}
	if defaultText != "" {
		if err := value.Set(defaultText); err != nil {
			panic(err)
		}
	}
	flags.Var(value, name, usage)
}

// single is a flag that refuses a second value, where a user would expect both to count.
type single struct {
	pflag.Value
	advice string
	given  bool
}

func (s *single) Set(text string) error {
	if s.given {
		return errors.New("it is given twice: " + s.advice)
	}
	s.given = true
	return s.Value.Set(text)
}

func refuseRepeats(flags *pflag.FlagSet, name, advice string) {
	flag := flags.Lookup(name)
	flag.Value = &single{Value: flag.Value, advice: advice}
}

// oneOf reads a name, in any letter case.
func oneOf[T any](choices map[string]T) func(string) (T, error) {
	return func(text string) (T, error) {
		choice, ok := choices[strings.ToLower(text)]
		if !ok {
			return choice, fmt.Errorf("want one of %s", strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
		}
		return choice, nil
	}
}

// parseCount reads a whole number, such as 250, 2.5k, 1M or 1e6.
func parseCount(text string) (int64, error) {
	digits := strings.TrimSpace(text)
	for suffix, exponent := range map[string]string{"k": "e3", "K": "e3", "M": "e6", "G": "e9"} {
		if number, ok := strings.CutSuffix(digits, suffix); ok {
			digits = number + exponent
		}
	}
	n, err := strconv.ParseFloat(digits, 64)
	if err != nil || n != math.Trunc(n) || math.Abs(n) > 1<<53 {
		return 0, errors.New("want a whole number, such as 250, 2.5k or 1M")
	}
	return int64(n), nil
}

// parseCounts reads whole numbers between commas.
func parseCounts(text string) (counts []int64, err error) {
	for item := range strings.SplitSeq(text, ",") {
		if len(item) > 1 && item[0] == '0' && item[1] != '.' {
			return nil, errors.New("a comma separates the values of a sweep: write 1,000 as 1000 or 1k")
		}
		n, err := parseCount(item)
		if err != nil {
			return nil, err
		}
		counts = append(counts, n)
	}
	return counts, nil
}

// files is the files that a command writes besides its results.
type files []*os.File

// create returns nil if no path is given.
func (f *files) create(path string) (io.Writer, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	*f = append(*f, file)
	return file, nil
}

// close adds its errors to *err.
func (f *files) close(err *error) {
	for _, file := range *f {
		*err = errors.Join(*err, file.Close())
	}
}
