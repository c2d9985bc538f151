package batch

import (
	"context"
	"runtime/pprof"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/sash/sash/internal/pause"
	"github.com/sash/sash/ring"
	"github.com/sash/sash/window"
)

// shard is one goroutine and the keys that it alone owns.
//
// It works in rounds: it reads the time, takes in everything that was accepted
// by then, and only then moves its windows to that time. So no event is made
// late, or moved to a later window, by waiting in a queue.
type shard[K comparable, In, Out any] struct {
	p       *Pipeline[K, In, Out]
	singles *ring.Queue[single[K, In]]
	wake    chan struct{}
	room    chan struct{}
	parked  atomic.Bool

	mailbox[K, In, Out]
	waiters atomic.Int32 // senders that wait for room in singles
	_       cpu.CacheLinePad

	// The rest is the shard's own, and another goroutine's only while the shard
	// is held at the barrier.
	engine      *window.Keyed[K, In, Out]
	taken       uint64                // of posted
	spent       []*parcel[K, In, Out] // on their way back to the pool
	staged      parcel[K, In, Out]
	results     []window.Result[K, Out]
	stop        parcel[K, In, Out] // carries the barrier
	snapshot    []byte
	snapshotAt  window.Time
	snapshotErr error
	suspended   bool
	patience    int // polls before parking
	timer       *time.Timer
	counts      shardCounts
	collector[K, In, Out]
}

func newShard[K comparable, In, Out any](p *Pipeline[K, In, Out], template *window.Keyed[K, In, Out]) *shard[K, In, Out] {
	singles, err := ring.NewQueue[single[K, In]](p.options.QueueSize)
	mustSucceed(err)
	parcels := p.parcelsPerShard()
	s := &shard[K, In, Out]{
		p: p, singles: singles,
		wake: make(chan struct{}, 1), room: make(chan struct{}, 1),
		spent:   make([]*parcel[K, In, Out], 0, parcels/2),
		results: make([]window.Result[K, Out], 0, maxResults),
		timer:   time.NewTimer(time.Hour),
	}
	s.timer.Stop()
	s.parcels, s.pool = make(chan *parcel[K, In, Out], parcels+1+len(p.combiners)), make(chan *parcel[K, In, Out], parcels)
	s.staged.allocate(stagedLen, true, true)
	s.initCollector(len(p.combiners))
	s.stop.errand = p.barrier.arrive
	s.engine = template.Shard(s.emitter())
	s.engine.OnLate(p.hook(&p.onLate))
	s.engine.OnOverCap(p.hook(&p.onOverCap))
	return s
}

// mustSucceed is for calls whose arguments have been checked.
func mustSucceed(err error) {
	if err != nil {
		panic(err)
	}
}

func (s *shard[K, In, Out]) main(index int) {
	defer s.p.shardEnded()
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("sash.shard", strconv.Itoa(index), "sash.window", s.p.spec.String())))
	s.p.work(s.run)
}

func (s *shard[K, In, Out]) run() {
	for {
		last := s.p.finishing.Load() // if so, nothing more is accepted, and this round takes the rest
		events := s.round()
		switch {
		case s.suspended || s.p.halted():
			return
		case last:
			s.collectBy(never)
			s.engine.Close()
			s.deliver()
			return
		}
		s.rest(events)
	}
}

// round returns the number of events that it found.
func (s *shard[K, In, Out]) round() int {
	now := s.p.time()
	if pause.Enabled {
		pause.At("shard read the time")
	}
	end := s.singles.Pushed()
	events := int(end - s.singles.Released())
	// A parcel that was sent before one of those events is posted by now.
	for posted := s.posted.Load(); s.taken < posted && !s.suspended && !s.p.halted(); s.taken++ {
		c := s.receive()
		events += len(c.keys)
		s.takeParcel(c)
	}
	s.refillPool()
	if !s.suspended {
		s.takeSingles(end)
		s.advance(now)
	}
	return events
}

func (s *shard[K, In, Out]) advance(t window.Time) {
	if s.collectBy(t); !s.p.halted() {
		s.engine.Advance(t)
		s.deliver()
	}
}
