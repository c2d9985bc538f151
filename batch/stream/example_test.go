package stream_test

import (
	"context"
	"fmt"
	"time"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch/store"
	"github.com/sash/sash/batch/stream"
	"github.com/sash/sash/window"
)

func Example() {
	letters := stream.From(stream.Fixed(3, "A", "B", "E", "F", "C", "D", "G", "H", "I"))
	err := stream.Window(letters, window.SlidingCount(10, 3), aggregate.Concat()).
		Peek(func(r window.Result[struct{}, string]) { fmt.Println(r.Value) }).
		Run(context.Background())
	fmt.Println(err)
	// Output:
	// ABE
	// ABEFCD
	// ABEFCDGHI
	// <nil>
}

type sale struct {
	Shop  string
	At    time.Time
	Cents int64
}

func Example_checkpoints() {
	noon := time.Date(2026, 5, 1, 12, 0, 0, 0, time.UTC)
	source := stream.Fixed(100,
		sale{"north", noon, 250}, sale{"north", noon.Add(40 * time.Second), 100}, sale{"north", noon.Add(2 * time.Minute), 75})
	ctx, checkpoints := context.Background(), new(store.Memory)

	sales := stream.From(source).Stamp(
		func(s sale) window.Time { return window.At(s.At) },
		stream.EventTime{Lag: 5 * time.Second})
	byShop := stream.KeyBy(sales, func(s sale) string { return s.Shop })
	cents := stream.MapValues(byShop, func(s sale) int64 { return s.Cents })
	totals := stream.Window(cents, window.TumblingDuration(time.Minute), aggregate.Sum[int64]())

	for r, err := range totals.All(ctx, stream.Options{Store: checkpoints}) {
		fmt.Println(r.Key, r.Start, r.Value, r.Partial, err)
	}
	// Output:
	// north 2026-05-01T12:00:00Z 350 false <nil>
	// north 2026-05-01T12:02:00Z 75 true <nil>
}
