package batch

import (
	"errors"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"
)

// gate is where segments are accepted, and where input stops. Single events do not
// pass it: stopping input closes their queues instead.
type gate struct {
	_ cpu.CacheLinePad
	// mu is read-locked while a segment is handed to its shards or to a combiner. It
	// is locked to stop input, to finish and to post a barrier, so none of those
	// splits a segment. Nobody waits for room while holding it.
	mu       sync.RWMutex
	accepted atomic.Uint64    // events in the segments that have passed
	_        cpu.CacheLinePad // senders write those two, and shards poll what follows the gate

	reason  atomic.Pointer[error] // why input has stopped; set once, with mu locked
	stopped chan struct{}         // closed when reason is set
}

func (g *gate) init() { g.stopped = make(chan struct{}) }

// isOpen reports whether input has not stopped. The answer holds for as long as
// the caller holds mu.
func (g *gate) isOpen() bool { return g.reason.Load() == nil }

// stopInput makes later sends, and those that are waiting, fail with reason. Only
// the first call has an effect. The shards go on with what was accepted.
func (c *core) stopInput(reason error) {
	c.gate.mu.Lock()
	defer c.gate.mu.Unlock()
	if !c.gate.isOpen() {
		return
	}
	c.gate.reason.Store(&reason)
	for _, s := range c.shards {
		s.queue.close()
	}
	close(c.gate.stopped)
}

// refusal returns the error for a send, or nil while sends are accepted. A panic
// is reported even if input had stopped before it.
func (c *core) refusal() error {
	reason := c.gate.reason.Load()
	if reason == nil {
		return nil
	}
	dropped := c.dropError()
	if _, panicked := errors.AsType[*PanicError](dropped); panicked {
		return dropped
	}
	return *reason
}
