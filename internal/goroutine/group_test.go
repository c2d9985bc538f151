package goroutine

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestGroupKnowsItsMembersAtAnyDepth(t *testing.T) {
	var own, other Group
	var descend func(depth int, member bool)
	descend = func(depth int, member bool) {
		assert.Equal(t, member, own.HasCaller(), depth)
		assert.False(t, other.HasCaller(), depth)
		if depth < 100 {
			descend(depth+1, member)
		}
	}
	own.Run(func() {
		descend(0, true)
		stranger := make(chan bool)
		go func() { stranger <- own.HasCaller() }()
		assert.False(t, <-stranger)
	})
	descend(0, false)
}
