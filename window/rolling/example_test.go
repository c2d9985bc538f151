package rolling_test

import (
	"fmt"
	"log"
	"time"

	"github.com/sash/sash/window"
	"github.com/sash/sash/window/rolling"
)

func Example() {
	latency, err := rolling.NewHistogram[float64](window.SlidingDuration(10*time.Second, time.Second))
	if err != nil {
		log.Fatal(err)
	}
	for ms := range 100 {
		latency.Add(float64(ms)) // from any goroutine
	}
	if p99, ok := latency.Quantile(0.99); ok {
		fmt.Println("p99:", p99)
	}
	// Output: p99: 98
}

func ExampleCounter_AddAt() {
	sent, err := rolling.NewCounter(window.SlidingDuration(3*time.Second, time.Second))
	if err != nil {
		log.Fatal(err)
	}
	noon := window.At(time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC))
	for s, bytes := range []int64{500, 100, 100, 200} {
		if err := sent.AddAt(noon.Add(time.Duration(s)*time.Second), bytes); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(sent.RateAt(noon.Add(3500 * time.Millisecond))) // 400 bytes in 2.5 s
	fmt.Println(sent.SumAt(noon.Add(time.Minute)))
	// Output:
	// 160 true
	// 0 false
}

func ExampleRatio() {
	calls, err := rolling.NewRatio(window.SlidingCount(20, 1))
	if err != nil {
		log.Fatal(err)
	}
	for i := 1; ; i++ {
		calls.Add(i > 30) // every call after the 30th fails
		if o, _ := calls.Outcomes(); o.Calls == 20 && o.Ratio >= 0.5 {
			fmt.Println("the breaker opens at call", i)
			break
		}
	}
	// Output: the breaker opens at call 40
}

func ExampleMap() {
	hits, err := rolling.NewMap[string, rolling.Counter](window.SlidingDuration(time.Minute, time.Second))
	if err != nil {
		log.Fatal(err)
	}
	hits.Get("/cart").Add(1)
	hits.Get("/cart").Add(1)
	hits.Get("/pay").Add(1)
	for route, counter := range hits.All() {
		sum, _ := counter.Sum()
		fmt.Println(route, sum)
	}
	// Unordered output:
	// /cart 2
	// /pay 1
}

func ExampleMap_Overflow() {
	calls, err := rolling.NewMap[string, rolling.Counter](window.SlidingDuration(time.Minute, time.Second),
		rolling.MapOptions{MaxKeys: 100_000})
	if err != nil {
		log.Fatal(err)
	}
	allow := func(customer string) bool { // 2 calls a minute, refused ones included
		counter := calls.Get(customer)
		counter.Add(1)
		sum, _ := counter.Sum()
		return sum <= 2
	}
	fmt.Println(allow("ann"), allow("ann"), allow("ann"), allow("bob"))
	_, full := calls.Overflow().Sum()
	fmt.Println("full:", full)
	// Output:
	// true true false true
	// full: false
}
