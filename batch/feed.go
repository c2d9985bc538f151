package batch

import (
	"context"

	"github.com/sash/sash/window"
)

// Feed is one of the sources named in [Options.Feeds]. Any goroutine may use it.
type Feed[K comparable, In, Out any] struct {
	pipeline *Pipeline[K, In, Out]
	state    *feedState
}

// Feed returns the feed of that name.
func (p *Pipeline[K, In, Out]) Feed(name string) (*Feed[K, In, Out], error) {
	i, err := p.core.feedIndex(name)
	if err != nil {
		return nil, err
	}
	return &p.feeds[i], nil
}

// SendAt is [Pipeline.SendAt] for this feed.
func (f *Feed[K, In, Out]) SendAt(ctx context.Context, key K, t window.Time, value In) error {
	return f.pipeline.sendAt(ctx, waitIfFull, f.state, key, t, value)
}

// TrySendAt is [Pipeline.TrySendAt] for this feed.
func (f *Feed[K, In, Out]) TrySendAt(key K, t window.Time, value In) error {
	return f.pipeline.sendAt(context.Background(), failIfFull, f.state, key, t, value)
}

// SendBatchAt is [Pipeline.SendBatchAt] for this feed.
func (f *Feed[K, In, Out]) SendBatchAt(ctx context.Context, keys []K, times []window.Time, values []In) (int, error) {
	return f.pipeline.sendBatch(ctx, withTimes, f.state, keys, times, values)
}
