package storetest_test

import (
	"context"
	"fmt"

	"github.com/sash/sash/batch/store"
	"github.com/sash/sash/batch/store/storetest"
)

// lastWriterWins ignores the version that a writer has seen.
type lastWriterWins struct{ store.Memory }

func (s *lastWriterWins) Save(ctx context.Context, data []byte, _ store.Version) (store.Version, error) {
	_, current, _ := s.Load(ctx)
	return s.Memory.Save(ctx, data, current)
}

func ExampleCheck() {
	fmt.Println(storetest.Check(context.Background(), new(store.Memory)))
	fmt.Println(storetest.Check(context.Background(), new(lastWriterWins)))
	// Output:
	// <nil>
	// a stale save: saving after version 0, not 4, gave no ErrConflict
}
