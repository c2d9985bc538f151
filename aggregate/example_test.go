package aggregate_test

import (
	"fmt"
	"log"
	"maps"
	"time"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/aggregate/aggregatetest"
	"github.com/sash/sash/window"
)

func Example() {
	type request struct {
		user string
		took time.Duration
	}
	users := aggregate.Field(func(r request) string { return r.user }, aggregate.Distinct[string]())
	slowest := aggregate.MaxBy(func(r request) time.Duration { return r.took })
	w, err := window.NewCount(window.TumblingCount(3), aggregate.Pair(users, slowest))
	if err != nil {
		log.Fatal(err)
	}
	requests := []request{{"u1", 20 * time.Millisecond}, {"u2", 90 * time.Millisecond}, {"u1", 35 * time.Millisecond}}
	for _, r := range w.AddBatch(nil, requests) {
		fmt.Println(r.First, "users; slowest:", r.Second.user, r.Second.took)
	}
	// Output: 2 users; slowest: u2 90ms
}

func ExamplePercentiles() {
	w, err := window.NewCount(window.TumblingCount(1000), aggregate.Percentiles[int]())
	if err != nil {
		log.Fatal(err)
	}
	for v := 1; v <= 1000; v++ {
		if d, fired := w.Add(v); fired {
			fmt.Printf("%+v\n", d)
		}
	}
	// Output: {Count:1000 P50:500 P90:904 P95:952 P99:992 P999:1000}
}

func ExampleTop() {
	w, err := window.NewCount(window.TumblingCount(6), aggregate.Top[string](2))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(w.AddBatch(nil, []string{"/cart", "/", "/pay", "/", "/cart", "/"}))
	// Output: [[{/ 3} {/cart 2}]]
}

func ExampleMergeFunc() {
	flags := aggregate.MergeFunc(
		func(seen *uint8, v uint8) { *seen |= v },
		func(seen, later *uint8) { *seen |= *later },
		func(seen *uint8) uint8 { return *seen },
	)
	w, err := window.NewCount(window.SlidingCount(2, 1), flags)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%03b\n", w.AddBatch(nil, []uint8{0b001, 0b010, 0b100}))
	// Output: [001 011 110]
}

// Drawdown is the greatest fall from a value to a later one.
type Drawdown struct{}

// Swing is its accumulator. Exported fields let snapshots store it.
type Swing struct {
	High, Low, Fall float64
	Set             bool
}

func (Drawdown) String() string            { return "drawdown" }
func (Drawdown) Init(acc *Swing)           { *acc = Swing{} }
func (Drawdown) Result(acc *Swing) float64 { return acc.Fall }

func (d Drawdown) Add(acc *Swing, values []float64) {
	for _, v := range values {
		d.Merge(acc, &Swing{High: v, Low: v, Set: true})
	}
}

func (Drawdown) Merge(acc, later *Swing) {
	if !acc.Set {
		*acc = *later
	} else if later.Set {
		acc.Fall = max(acc.Fall, later.Fall, acc.High-later.Low)
		acc.High, acc.Low = max(acc.High, later.High), min(acc.Low, later.Low)
	}
}

func ExampleMergeable() {
	prices := []float64{10, 14, 9, 12, 15, 13}
	if err := aggregatetest.Check(Drawdown{}, prices); err != nil {
		log.Fatal(err)
	}
	w, err := window.NewCount(window.SlidingCount(3, 1), Drawdown{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(w.AddBatch(nil, prices))
	// Output: [0 0 5 5 0 2]
}

// Statuses counts the responses with each status code.
type Statuses struct{}

func (Statuses) Init(acc *map[int]int)               { *acc = map[int]int{} }
func (Statuses) Result(acc *map[int]int) map[int]int { return maps.Clone(*acc) }

func (Statuses) Add(acc *map[int]int, codes []int) {
	for _, code := range codes {
		(*acc)[code]++
	}
}

func (Statuses) Merge(acc, later *map[int]int) {
	for code, n := range *later {
		(*acc)[code] += n
	}
}

func (Statuses) Retract(acc, part *map[int]int) {
	for code, n := range *part {
		(*acc)[code] -= n
		if (*acc)[code] <= 0 {
			delete(*acc, code)
		}
	}
}

func ExampleRetractable() {
	codes := []int{200, 500, 200, 404}
	if err := aggregatetest.Check(Statuses{}, codes); err != nil {
		log.Fatal(err)
	}
	w, err := window.NewCount(window.SlidingCount(2, 1), Statuses{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(w.AddBatch(nil, codes))
	// Output: [map[200:1] map[200:1 500:1] map[200:1 500:1] map[200:1 404:1]]
}
