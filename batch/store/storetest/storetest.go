// Package storetest checks an implementation of [store.Store].
package storetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"

	"github.com/sash/sash/batch/store"
)

// Check puts an empty store through its contract, and returns the first breach.
func Check(ctx context.Context, s store.Store) error {
	c := &checker{store: s}
	for _, step := range []struct {
		name string
		run  func(context.Context) error
	}{
		{"an empty store", c.unchanged},
		{"saving and loading", c.sizes},
		{"a stale save", c.stale},
		{"a cancelled save", c.cancelled},
		{"saves at the same time", c.race},
	} {
		if err := step.run(ctx); err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
	}
	return nil
}

// A checker knows what the store should hold. Each of its methods checks one part of
// the contract, and leaves data and version up to date for the next.
type checker struct {
	store   store.Store
	data    []byte
	version store.Version
}

// unchanged checks that Load gives what was last saved.
func (c *checker) unchanged(ctx context.Context) error {
	data, version, err := c.store.Load(ctx)
	if err != nil {
		return err
	}
	if version != c.version || !bytes.Equal(data, c.data) {
		return fmt.Errorf("loading gave version %d with %d bytes, want version %d with the %d bytes saved",
			version, len(data), c.version, len(c.data))
	}
	clear(data) // it is the caller's
	return nil
}

// sizes saves and loads checkpoints of several sizes. It overwrites each slice that the
// store has seen, to find a store that keeps one.
func (c *checker) sizes(ctx context.Context) error {
	for _, size := range []int{10, 0, 5 << 20, 100} {
		c.data = make([]byte, size)
		for i := range c.data {
			c.data[i] = byte(rand.Uint32())
		}
		lent := bytes.Clone(c.data)
		version, err := c.store.Save(ctx, lent, c.version)
		if err != nil {
			return err
		}
		if version <= c.version {
			return fmt.Errorf("version %d follows %d", version, c.version)
		}
		clear(lent)
		c.version = version
		if err := errors.Join(c.unchanged(ctx), c.unchanged(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// stale checks that a Save after any version but the current one is refused.
func (c *checker) stale(ctx context.Context) error {
	for _, previous := range []store.Version{0, c.version - 1, c.version + 1} {
		if _, err := c.store.Save(ctx, []byte("stale"), previous); !errors.Is(err, store.ErrConflict) {
			breach := fmt.Errorf("saving after version %d, not %d, gave no ErrConflict", previous, c.version)
			return errors.Join(breach, err)
		}
	}
	return c.unchanged(ctx)
}

// cancelled checks that a Save whose context has ended is refused.
func (c *checker) cancelled(ctx context.Context) error {
	ended, cancel := context.WithCancel(ctx)
	cancel()
	if _, err := c.store.Save(ended, []byte("cancelled"), c.version); err == nil {
		return errors.New("it succeeded")
	}
	return c.unchanged(ctx)
}

// race checks that exactly one of several concurrent saves succeeds.
func (c *checker) race(ctx context.Context) error {
	var writers sync.WaitGroup
	var versions [8]store.Version
	var errs [8]error
	for i := range errs {
		writers.Go(func() { versions[i], errs[i] = c.store.Save(ctx, []byte{byte(i)}, c.version) })
	}
	writers.Wait()
	winners := 0
	for i, err := range errs {
		if err == nil {
			c.data = []byte{byte(i)}
			c.version = versions[i]
			winners++
		} else if !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
	if winners != 1 {
		return fmt.Errorf("%d saves succeeded, want 1", winners)
	}
	return c.unchanged(ctx)
}
