package batch_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch"
	"github.com/sash/sash/window"
)

func Example() {
	ctx := context.Background()
	sink := func(_ context.Context, results []window.Result[string, int64]) error {
		for _, r := range results {
			fmt.Println(r.Key, r.Value)
		}
		return nil
	}
	p, err := batch.New(window.TumblingDuration(time.Minute), aggregate.Sum[int64](), sink, batch.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := p.Send(ctx, "/checkout", 250); err != nil { // from any goroutine
		log.Fatal(err)
	}
	if err := p.Close(ctx); err != nil { // emits the open window
		log.Fatal(err)
	}
	// Output: /checkout 250
}

// The batcher that services write in front of a database.
func Example_batcher() {
	ctx := context.Background()
	insert := func(_ context.Context, batches []window.Result[string, []int]) error {
		for _, b := range batches {
			fmt.Println("insert into", b.Key, b.Value)
		}
		return nil
	}
	p, err := batch.New(window.CountOrDuration(3, time.Minute), aggregate.Collect[int](), insert, batch.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for row := range 5 {
		if err := p.Send(ctx, "orders", row); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(p.Close(ctx))
	// Output:
	// insert into orders [0 1 2]
	// insert into orders [3 4]
	// <nil>
}
