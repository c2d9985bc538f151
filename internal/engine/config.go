package engine

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/grid"
	"github.com/sash/sash/internal/keytable"
)

// Spec is a window.Spec.
type Spec interface {
	grid.Spec
	Count() (size, slide int)
	String() string
	Validate() error
}

// Config is all that makes an engine. Any goroutine may use it.
type Config struct {
	Spec       Spec
	Aggregator fold.Aggregator
	Keys       *keytable.Keys

	// These are as in window.Options, which checks them.
	HasLag      bool // events move the watermark, which stays Lag behind the newest
	Lag         time.Duration
	IdleTimeout time.Duration
	MaxKeys     int

	keysHeld *atomic.Int64 // by all the engines of this Config; counted only under a cap
}

// Configure returns the Config for a spec and an aggregator, or what is wrong with them.
func Configure[K comparable, In, Acc, Out any](spec Spec, agg fold.Typed[In, Acc, Out]) (Config, error) {
	aggregator, err := fold.Of(agg)
	return configure(spec, keytable.KeysOf[K](), aggregator, err)
}

func configure(spec Spec, keys *keytable.Keys, aggregator fold.Aggregator, aggregatorErr error) (Config, error) {
	if err := spec.Validate(); err != nil {
		return Config{}, err
	}
	return Config{Spec: spec, Aggregator: aggregator, Keys: keys, keysHeld: new(atomic.Int64)}, prefixed(aggregatorErr)
}

// prefixed names the package that users see in an error, unless that is nil.
func prefixed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("window: %w", err)
}
