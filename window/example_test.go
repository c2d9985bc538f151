package window_test

import (
	"fmt"
	"log"
	"time"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/window"
)

func ExampleCount() {
	w, err := window.NewCount(window.SlidingCount(3, 1), aggregate.Max[float64]())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(w.Add(4))                               // 4 true
	fmt.Println(w.AddBatch(nil, []float64{9, 2, 1, 3})) // [9 9 9 3]
	// Output:
	// 4 true
	// [9 9 9 3]
}

func ExampleKeyed() {
	noon := window.At(time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC))
	show := func(r window.Result[string, int64]) { fmt.Println(r.Key, r.Start, r.Value, r.Partial) }
	k, err := window.NewKeyed(window.TumblingDuration(time.Minute), aggregate.Sum[int64](), show,
		window.Options{Watermark: window.Lag(5 * time.Second)})
	if err != nil {
		log.Fatal(err)
	}
	k.OnLate(func(e window.Event[string, int64]) { fmt.Println("late:", e.Value) })

	for i, seconds := range []time.Duration{10, 62, 58, 65, 59} {
		if err := k.Add("north", noon.Add(seconds*time.Second), 1<<i); err != nil {
			log.Fatal(err)
		}
	}
	k.Close()
	// Output:
	// north 2026-05-01T12:00:00Z 5 false
	// late: 16
	// north 2026-05-01T12:01:00Z 10 true
}
