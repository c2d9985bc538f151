package batch

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/sash/sash/internal/clock"
	"github.com/sash/sash/internal/engine"
	"github.com/sash/sash/internal/grid"
	"github.com/sash/sash/window"
)

// core is all of a pipeline that does not depend on the types of its keys,
// values and results. It keeps these invariants:
//
//  1. A key always goes to the same shard, and only that shard touches its windows.
//  2. A shard takes single events and messages in one order, that of their
//     acceptance. See [message].
//  3. The watermark rises only after the events that raise it are with their
//     shards. See [sharedWatermark].
//  4. A segment is accepted by all its shards or by none, and is on the same side
//     of a barrier on all of them. See [gate].
type core struct {
	// These never change after start, so senders share them without contention.
	spec    window.Spec
	options Options // with the defaults filled in

	// needsTime is false only for count windows without an idle timeout. The other
	// two imply it, and in manual time neither is set.
	needsTime     bool
	followsClock  bool // events are stamped by the clock, which is also the watermark
	followsEvents bool // the events' own timestamps move the watermark

	multicore   bool // a shard can poll without keeping a sender from running
	batchLen    int  // the capacity of a pooled batch
	clock       *clock.Clock
	created     window.Time // the clock at start
	columns     columnOps
	grid        grid.Grid    // of spec
	canSnapshot func() error // asks an engine of its own, so any goroutine may call it
	shards      []*shard
	combiners   []*combiner // empty unless events may be combined
	feeds       []*feedState

	// streamStart is when the stream began. It is created, unless Restore has taken
	// over the start of an earlier pipeline.
	streamStart atomicTime

	_         cpu.CacheLinePad
	watermark sharedWatermark
	_         cpu.CacheLinePad

	delivery  delivery
	gate      gate
	life      lifecycle
	barrier   barrier
	poolsOnce sync.Once // a pipeline that gets only single events allocates no batches

	_              cpu.CacheLinePad // senders write what follows
	blockedSenders atomic.Int32     // those that wait for room
	combineBackoff atomic.Int32     // chances to combine that senders have yet to pass up
	refused        atomic.Uint64    // Stats.Refused
	future         atomic.Uint64    // Stats.Future
}

// init is the first step of making a core. The others, in order, are
// initCombiners, addShard for each shard, and start.
func (c *core) init(
	spec window.Spec, options Options, wall func() time.Time,
	columns columnOps, config engine.Config, newSinkError func(error) error,
) {
	c.spec = spec
	c.options = options
	c.needsTime = spec.Kind() != window.KindCount || options.IdleTimeout > 0
	c.followsClock = c.needsTime && options.Time.mode == processingTime
	c.followsEvents = c.needsTime && options.Time.mode == eventTime
	c.multicore = runtime.GOMAXPROCS(0) > 1
	c.batchLen = min(maxBatchLen, options.QueueSize)
	c.clock = clock.New(wall)
	c.columns = columns
	c.grid = grid.Of(spec)
	c.canSnapshot = sync.OnceValue(func() error { return engine.New(config, nil).CanSnapshot() })

	c.watermark.init()
	c.delivery.init(options, newSinkError)
	c.gate.init()
	c.life.init(options.Shards)
	c.barrier.init()
}

// start begins the stream's time and starts the shards' goroutines.
func (c *core) start() {
	c.created = c.now()
	c.streamStart.store(c.created)
	for _, name := range c.options.Feeds {
		c.feeds = append(c.feeds, newFeedState(c, name))
	}
	for _, s := range c.shards {
		go s.main()
	}
}

// now reads the pipeline's clock.
func (c *core) now() window.Time { return window.Time(c.clock.Now()) }

// mustSucceed is for calls whose arguments have been checked.
func mustSucceed(err error) {
	if err != nil {
		panic(err)
	}
}

// signal leaves a token in a channel of capacity one, unless one is there already.
func signal(tokens chan<- struct{}) {
	select {
	case tokens <- struct{}{}:
	default:
	}
}
