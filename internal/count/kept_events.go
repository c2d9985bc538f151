package count

import (
	"github.com/sash/sash/internal/accum"
	"github.com/sash/sash/internal/deque"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slab"
	"github.com/sash/sash/internal/slide"
)

// keptEvents is the history that keeps a window's values in a queue.
//
// For an aggregator without Merge, each result replays them. For one with Retract,
// they are also in a running accumulator, from which they are retracted as they leave.
// The panes of a snapshot then go to that slider, and the queue has what came since.
type keptEvents struct {
	shape   *Shape
	accs    *accum.Store
	queues  *deque.Store
	running *slide.Running // nil if results are replayed
	state   *raw.Type      // the queue, and then the running accumulator's state
	offset  uintptr        // of the latter
	scratch raw.Pointer    // an empty slot
}

// valuesPerStep bounds what a queue holds beyond its window, during a batch.
const valuesPerStep = maxKeptSlide

func newKeptEvents(shape *Shape, accs *accum.Store, running *slide.Running, group *slab.Group) *keptEvents {
	k := &keptEvents{
		shape: shape, accs: accs, queues: deque.NewStore(accs.Ops.In, group), running: running,
		state: raw.TypeFor[deque.Deque](), scratch: accs.NewSlot(),
	}
	if running != nil {
		state, offsets := raw.Struct(k.state, running.State())
		k.state, k.offset = state, offsets[1]
	}
	return k
}

func queueOf(state raw.Pointer) *deque.Deque { return (*deque.Deque)(state) }

func (k *keptEvents) runningOf(state raw.Pointer) raw.Pointer { return raw.Offset(state, k.offset) }

func (k *keptEvents) accumulators() *accum.Store { return k.accs }
func (k *keptEvents) stateType() *raw.Type       { return k.state }
func (k *keptEvents) ringBytes() uint64          { return uint64(k.shape.Size) * uint64(k.accs.Ops.In.Size) }
func (k *keptEvents) reserve()                   { k.queues.Reserve(k.shape.Size + valuesPerStep) }

func (k *keptEvents) init(state raw.Pointer) {
	*queueOf(state) = deque.Deque{}
	if k.running != nil {
		k.running.Init(k.runningOf(state))
	}
}

func (k *keptEvents) release(state raw.Pointer) {
	k.queues.Drop(queueOf(state), queueOf(state).Len())
	if k.running != nil {
		k.running.Release(k.runningOf(state))
	}
}

func (k *keptEvents) relocate(state raw.Pointer) {
	k.queues.Relocate(queueOf(state))
	if k.running != nil {
		k.running.Relocate(k.runningOf(state))
	}
}

func (k *keptEvents) adder() func(raw.Pointer, raw.Slice) { return k.add }

func (k *keptEvents) add(state raw.Pointer, values raw.Slice) {
	k.queues.Append(queueOf(state), values)
	if k.running != nil {
		k.running.AddValues(k.runningOf(state), values)
	}
}

func (k *keptEvents) scatter(states []raw.Pointer, values raw.Slice) {
	for i, state := range states {
		k.add(state, values.Cut(i, i+1))
	}
}

func (k *keptEvents) closePane(out, state raw.Pointer, pane closedPane) {
	if out != nil {
		k.current(out, state, 0)
	}
	queue := queueOf(state)
	leaving := int(max(0, int64(queue.Len())-(pane.end-pane.nextStart)))
	if k.running != nil {
		if k.running.HasPanes(k.runningOf(state)) {
			k.running.DropBefore(k.runningOf(state), pane.nextStart)
		}
		for i := 0; i < leaving; {
			run := k.queues.Run(queue, i, leaving)
			k.running.RetractValues(k.runningOf(state), run)
			i += run.Len
		}
	}
	k.queues.Drop(queue, leaving)
}

// takesSlides is true once a window is full of kept values. From then on, as many leave
// the running accumulator as come.
func (k *keptEvents) takesSlides(state raw.Pointer) bool {
	return k.running != nil && queueOf(state).Len() == k.shape.Size-k.shape.Slide
}

func (k *keptEvents) addSlides(out raw.Slice, state raw.Pointer, values raw.Slice) {
	queue, slide := queueOf(state), k.shape.Slide
	for out.Len > 0 {
		slides := min(out.Len, max(1, valuesPerStep/slide))
		coming := values.Cut(0, slides*slide)
		k.queues.Append(queue, coming)
		for i := 0; i < coming.Len; {
			leaving := k.queues.Run(queue, i, coming.Len)
			k.running.SlideValues(k.runningOf(state), out, coming, leaving, i, slide)
			i += leaving.Len
		}
		k.queues.Drop(queue, coming.Len)
		out = out.From(slides)
		values = values.From(coming.Len)
	}
}

func (k *keptEvents) current(out, state raw.Pointer, _ int) {
	if k.running != nil {
		k.running.Result(out, k.runningOf(state), nil)
		return
	}
	k.replay(state, 0, queueOf(state).Len())
	k.accs.Result(out, k.scratch)
	k.accs.Reset(k.scratch)
}

// replay adds the queue's values from index i up to j to the scratch slot.
func (k *keptEvents) replay(state raw.Pointer, i, j int) {
	for i < j {
		run := k.queues.Run(queueOf(state), i, j)
		k.accs.Add(k.scratch, run)
		i += run.Len
	}
}

// saveValues writes the values of a window that has never been given a pane.
func (k *keptEvents) saveValues(s *saver, state raw.Pointer) {
	for i := range queueOf(state).Len() {
		s.codec.Write(s.w, k.queues.At(queueOf(state), i))
	}
}

// save folds the values into panes, so that a snapshot does not depend on their being kept.
func (k *keptEvents) save(s *saver, state raw.Pointer) {
	s.panes = k.running.AppendPanes(s.panes[:0], k.runningOf(state))
	restored := s.panes
	oldest := s.seen - int64(queueOf(state).Len()) // the position of the queue's first value
	first := k.shape.panesBefore(k.shape.NextStart(s.seen))
	s.startPanes(0)
	for pane := first; pane <= first+int64(s.closed); pane++ {
		start, end := k.shape.paneStart(pane), min(k.shape.paneStart(pane+1), s.seen)
		if len(restored) > 0 && restored[0].Time == start {
			k.accs.Merge(k.scratch, restored[0].Value)
			restored = restored[1:]
		}
		k.replay(state, int(max(0, start-oldest)), int(max(0, end-oldest)))
		s.write(k.scratch)
		k.accs.Reset(k.scratch)
	}
}

func (k *keptEvents) load(state raw.Pointer, pane storedPane, slot raw.Pointer) {
	if pane.form == asSuffix {
		k.running.PushSuffix(k.runningOf(state), pane.start, pane.suffixEnd, slot)
	} else {
		k.running.Push(k.runningOf(state), pane.start, slot)
	}
}
