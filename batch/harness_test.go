package batch_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch"
	"github.com/sash/sash/internal/testkit/bubble"
	"github.com/sash/sash/window"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func mustParse(t require.TestingT, text string) window.Spec {
	spec, err := window.ParseSpec(text)
	require.NoError(t, err)
	return spec
}

// rig is a pipeline that joins letters, and notes each result as "a[0,10)xy".
type rig struct {
	*batch.Pipeline[string, string, string]
	t        *testing.T
	wallSkew atomic.Int64
	// before, if set, is called by the sink first, with the number of its call.
	before func(ctx context.Context, call int) error

	mu    sync.Mutex
	calls int
	lines []string
	spec  window.Spec
}

func newRig(t *testing.T, spec string, options batch.Options) *rig {
	t.Helper()
	r := &rig{t: t, spec: mustParse(t, spec)}
	var err error
	r.Pipeline, err = batch.NewWithWall(r.spec, aggregate.Concat(), r.sink, options, func() time.Time {
		return time.Now().Add(time.Duration(r.wallSkew.Load()))
	})
	require.NoError(t, err)
	t.Cleanup(func() { _ = r.Close(context.Background()) }) // tests that care have checked it
	return r
}

func (r *rig) sink(ctx context.Context, results []window.Result[string, string]) error {
	if r.calls++; r.before != nil {
		if err := r.before(ctx, r.calls); err != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lines = append(r.lines, r.format(results)...)
	return nil
}

func (r *rig) format(results []window.Result[string, string]) (lines []string) {
	for _, w := range results {
		start, end := w.Positions()
		if r.spec.Kind() != window.KindCount {
			start, end = int64(w.Start.Sub(bubble.At(0)).Seconds()), int64(w.End.Sub(bubble.At(0)).Seconds())
		}
		line := fmt.Sprintf("%s[%d,%d)%s", w.Key, start, end, w.Value)
		if w.Partial {
			line += " partial"
		}
		lines = append(lines, line)
	}
	return lines
}

// expect checks the results since the last call, once all is still.
func (r *rig) expect(lines ...string) {
	r.t.Helper()
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	require.Equal(r.t, lines, slices.Clip(r.lines))
	r.lines = nil
}

// send sends in processing time, when the clock says seconds.
func (r *rig) send(key string, seconds int, value string) {
	r.t.Helper()
	bubble.SleepUntil(seconds)
	require.NoError(r.t, r.Send(r.t.Context(), key, value))
}

func (r *rig) sendAt(key string, seconds int, value string) {
	r.t.Helper()
	require.NoError(r.t, r.SendAt(r.t.Context(), key, bubble.At(seconds), value))
}

func (r *rig) feed(name string) *batch.Feed[string, string, string] {
	f, err := r.Feed(name)
	require.NoError(r.t, err)
	return f
}

func requireBalanced(t require.TestingT, s batch.Stats) {
	require.Equal(t, s.Offered, s.Refused+s.Accepted)
	require.Equal(t, s.Accepted, s.Aggregated+s.Late+s.OverCap+s.Dropped)
}

func recorded(lag time.Duration) batch.Time { return batch.EventTime(lag * time.Second).Recorded() }
