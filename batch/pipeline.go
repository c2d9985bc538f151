package batch

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/clock"
	"github.com/sash/sash/internal/keyhash"
	"github.com/sash/sash/window"
)

const (
	dawn  window.Time = math.MinInt64
	never window.Time = math.MaxInt64
)

// Sink receives results, at most 1024 a call. The values are its own, but the
// slice is only lent. Its context ends if the pipeline stops short.
//
// While it runs, senders may have to wait, so it can retry without losing
// anything. If it returns an error it is not called again: see [SinkError].
type Sink[K comparable, Out any] func(ctx context.Context, results []window.Result[K, Out]) error

// Pipeline keeps windows for each key. Any goroutine may call any method. It
// runs until [Pipeline.Close] or [Pipeline.Suspend].
type Pipeline[K comparable, In, Out any] struct {
	// These never change, so senders share them without contention.
	spec        window.Spec
	options     Options
	timed       bool // the windows need timestamps
	stamps      bool // and get them from the clock
	follows     bool // or from events that move the watermark
	hasher      keyhash.Hasher[K]
	shards      []*shard[K, In, Out]
	combiners   []*combiner[K, In, Out]
	clock       *clock.Clock
	feeds       []*Feed[K, In, Out]
	canSnapshot func() error
	created     window.Time
	// started is when the stream did: a restored pipeline takes over its predecessor's.
	started atomic.Int64

	_ cpu.CacheLinePad
	watermark
	_ cpu.CacheLinePad

	delivery[K, Out]
	onLate, onOverCap atomic.Pointer[func(window.Event[K, In])]
	lifecycle
	barrier barrier[K, In, Out]

	allocateParcels sync.Once
	_               cpu.CacheLinePad
	blocked         atomic.Int32 // senders that wait for room
	uncombined      atomic.Int32 // waits to go before combiners are tried again
	refused, future atomic.Uint64
}

// New starts a pipeline. The aggregator is called from several goroutines.
func New[K comparable, In, Acc, Out any](spec window.Spec, agg aggregate.Aggregator[In, Acc, Out], sink Sink[K, Out], options Options) (*Pipeline[K, In, Out], error) {
	return newPipeline(spec, agg, sink, options, time.Now)
}

func newPipeline[K comparable, In, Acc, Out any](spec window.Spec, agg aggregate.Aggregator[In, Acc, Out], sink Sink[K, Out], options Options, wall func() time.Time) (*Pipeline[K, In, Out], error) {
	if sink == nil {
		return nil, errors.New("batch: sink is nil")
	}
	if err := options.validate(); err != nil {
		return nil, err
	}
	options = options.withDefaults()
	if err := options.checkRoom(unsafe.Sizeof(single[K, In]{})); err != nil {
		return nil, err
	}
	p := &Pipeline[K, In, Out]{
		spec: spec, options: options, hasher: keyhash.New[K](), clock: clock.New(wall),
		timed: spec.Kind() != window.KindCount || options.IdleTimeout > 0,
	}
	p.stamps, p.follows = p.timed && options.Time.mode == processing, p.timed && options.Time.mode == eventTime
	template, err := window.NewKeyed(spec, agg, func(window.Result[K, Out]) {}, options.engine())
	if err != nil {
		return nil, err
	}
	p.canSnapshot = sync.OnceValue(template.CanSnapshot)
	p.combiners = newCombiners(p, agg)
	for range p.options.Shards {
		p.shards = append(p.shards, newShard(p, template))
	}
	p.created = p.now()
	p.started.Store(int64(p.created))
	p.initWatermark()
	p.initDelivery(sink, p.options)
	p.initLifecycle(len(p.shards))
	p.barrier.init()
	for i, s := range p.shards {
		go s.main(i)
	}
	return p, nil
}

// OnLate sets the hook for events that come after all their windows have fired.
// Set it before sending. It takes turns with the sink.
func (p *Pipeline[K, In, Out]) OnLate(hook func(window.Event[K, In])) { p.onLate.Store(&hook) }

// OnOverCap is OnLate for the events that [Options.MaxKeys] turns away.
func (p *Pipeline[K, In, Out]) OnOverCap(hook func(window.Event[K, In])) { p.onOverCap.Store(&hook) }

func (p *Pipeline[K, In, Out]) now() window.Time { return window.Time(p.clock.Now()) }
