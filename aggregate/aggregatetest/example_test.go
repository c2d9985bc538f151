package aggregatetest_test

import (
	"fmt"

	"github.com/sash/sash/aggregate/aggregatetest"
)

// longest is the length of the longest word, but its Init forgets to reset.
type longest struct{}

func (longest) Init(*int)           {}
func (longest) Result(acc *int) int { return *acc }

func (longest) Add(acc *int, words []string) {
	for _, word := range words {
		*acc = max(*acc, len(word))
	}
}

func ExampleCheck() {
	err := aggregatetest.Check(longest{}, []string{"sill", "casement", "pane"})
	fmt.Println(err)
	// Output:
	// Init does not reset: with a, b, c = values[:0], values[0:1], values[1:]: b after Init of a and c gives 8, want 4
}
