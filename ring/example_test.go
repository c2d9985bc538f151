package ring_test

import (
	"fmt"

	"github.com/sash/sash/ring"
)

func ExampleBuffer() {
	last, _ := ring.NewBuffer[string](3)
	last.Push("a", "b", "c")
	last.Push("d")
	fmt.Println(last.Slices())
	// Output: [b c] [d]
}

func ExampleQueue() {
	q, _ := ring.NewQueue[int](2)
	for v := range 3 {
		fmt.Println(q.TryPush(v))
	}
	run := q.Peek(64)
	fmt.Println(run)
	q.Release(len(run))
	// Output:
	// <nil>
	// <nil>
	// ring: queue is full
	// [0 1]
}

func ExampleWheel() {
	w := ring.NewWheel()
	w.Schedule(0, 500)
	w.Schedule(1, 20)
	w.Schedule(0, 10) // moved
	for id, deadline, ok := w.Expire(100); ok; id, deadline, ok = w.Expire(100) {
		fmt.Println("timer", id, "at", deadline)
	}
	// Output:
	// timer 0 at 10
	// timer 1 at 20
}
