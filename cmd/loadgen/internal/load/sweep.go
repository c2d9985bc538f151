package load

import (
	"fmt"
	"slices"
)

// MaxRuns bounds the runs of a sweep.
const MaxRuns = 1000

// Sweep is a run for each combination of the listed values. No list is empty.
type Sweep struct {
	Base                      Config
	Shards, Keys, Batch, Rate []int64
}

// axis is one of the flags that take a list.
type axis struct {
	name   string
	values []int64
	field  func(*Config) *int64
}

func (s Sweep) axes() []axis {
	return []axis{
		{"shards", s.Shards, func(c *Config) *int64 { return &c.Shards }},
		{"keys", s.Keys, func(c *Config) *int64 { return &c.Keys }},
		{"batch", s.Batch, func(c *Config) *int64 { return &c.Batch }},
		{"rate", s.Rate, func(c *Config) *int64 { return &c.Rate }},
	}
}

func (s Sweep) varying() []axis {
	return slices.DeleteFunc(s.axes(), func(a axis) bool { return len(a.values) == 1 })
}

// Configs returns the runs, with the last axis changing fastest, or the error
// of the first that is not valid.
func (s Sweep) Configs() ([]Config, error) {
	configs := []Config{s.Base}
	for _, axis := range s.axes() {
		if len(configs)*len(axis.values) > MaxRuns {
			return nil, fmt.Errorf("with %d values of --%s, the sweep has over %d runs", len(axis.values), axis.name, MaxRuns)
		}
		var longer []Config
		for _, c := range configs {
			for _, value := range axis.values {
				*axis.field(&c) = value
				longer = append(longer, c)
			}
		}
		configs = longer
	}
	for _, c := range configs {
		if err := c.Validate(); err != nil {
			return nil, err
		}
	}
	return configs, nil
}
