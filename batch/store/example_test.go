package store_test

import (
	"context"
	"fmt"

	"github.com/sash/sash/batch/store"
)

func ExampleStore() {
	ctx, s := context.Background(), new(store.Memory)
	fmt.Println(s.Save(ctx, []byte("first"), 0))
	fmt.Println(s.Save(ctx, []byte("from a writer that missed the first"), 0))
	// Output:
	// 1 <nil>
	// 0 store: another writer has saved a checkpoint: the version is 1, not 0
}
