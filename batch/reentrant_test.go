package batch_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sash/sash/batch"
)

// meddling is called once, by the next step of a meddler or its accumulator.
var meddling func()

func meddle() {
	if call := meddling; call != nil {
		meddling = nil
		call()
	}
}

type (
	meddler    struct{}
	meddlerAcc struct{}
	meddled    = batch.Pipeline[int, int, int]
)

func (meddler) Init(*meddlerAcc)                   {}
func (meddler) Add(*meddlerAcc, []int)             { meddle() }
func (meddler) Merge(_, _ *meddlerAcc)             {}
func (meddler) Result(*meddlerAcc) int             { return 0 }
func (*meddlerAcc) MarshalBinary() ([]byte, error) { meddle(); return []byte{0}, nil }
func (*meddlerAcc) UnmarshalBinary([]byte) error   { meddle(); return nil }

// eachMeddling runs test for each call that can reach an aggregator: act makes
// that call, in which meddle is called.
func eachMeddling(t *testing.T, test func(t *testing.T, p *meddled, act func(meddle func()) error)) {
	for _, name := range []string{"Send", "AppendSnapshot", "Suspend", "Restore"} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx := t.Context()
				start := func() *meddled {
					p, err := batch.New(mustParse(t, "10s"), meddler{}, discard[int, int], batch.Options{Shards: 1, QueueSize: 1})
					require.NoError(t, err)
					t.Cleanup(func() { _ = p.Close(context.Background()) })
					return p
				}
				p := start()
				require.NoError(t, p.Send(ctx, 0, 0))
				snapshot, err := p.AppendSnapshot(ctx, nil)
				require.NoError(t, err)
				if name == "Restore" {
					p = start()
				}
				test(t, p, func(meddle func()) (err error) {
					switch meddling = meddle; name {
					case "Send":
						err = errors.Join(p.Send(ctx, 0, 0), p.Flush(ctx))
					case "AppendSnapshot":
						_, err = p.AppendSnapshot(ctx, nil)
					case "Suspend":
						_, err = p.Suspend(ctx, nil)
					case "Restore":
						err = p.Restore(snapshot)
					}
					return err
				})
			})
		})
	}
}

func TestAggregatorThatCallsItsPipelineDoesNotHang(t *testing.T) {
	eachMeddling(t, func(t *testing.T, p *meddled, act func(func()) error) {
		background, errs := context.Background(), []error{}
		require.NoError(t, act(func() {
			_, snapshotErr := p.AppendSnapshot(background, nil)
			_, suspendErr := p.Suspend(background, nil)
			errs = append(errs, snapshotErr, suspendErr, p.Flush(background), p.Close(background))
			if err := p.TrySend(1, 0); !errors.Is(err, batch.ErrClosed) { // now the queue is full
				_, batchErr := p.SendBatch(background, make([]int, 20), make([]int, 20))
				errs = append(errs, batchErr, p.Send(background, 1, 0))
			}
		}))
		require.NotEmpty(t, errs)
		for _, err := range errs {
			assert.ErrorIs(t, err, batch.ErrReentrant)
		}
	})
}

func TestAggregatorsPanicStopsThePipelineOnAnyGoroutine(t *testing.T) {
	eachMeddling(t, func(t *testing.T, p *meddled, act func(func()) error) {
		require.ErrorContains(t, act(func() { panic("broken") }), "panic: broken")
		require.ErrorContains(t, p.TrySend(0, 0), "panic: broken")
	})
}
