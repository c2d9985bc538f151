package jetstream_test

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	js "github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch/jetstream"
	"github.com/sash/sash/batch/stream"
	"github.com/sash/sash/window"
)

// BenchmarkThroughput has one worker, and by turns a consumer that only decodes,
// read the same backlog of one partition. Both are timed from their first event.
func BenchmarkThroughput(b *testing.B) {
	const total, keys = 3_000_000, 1000
	s, events := newSite(b, 3, jetstream.Config{Partitions: 1, Lease: 5 * time.Second}), make([]event, total)
	for i := range events {
		events[i] = event{fmt.Sprint("key-", i%keys), window.Time(i) * window.Time(10*time.Microsecond), int64(i % 100)}
	}
	require.NoError(b, jetstream.NewPublisher(s.job, keyOf).Publish(s.ctx, events...))
	var bare, worker []float64
	for b.Loop() {
		bare, worker = append(bare, total/s.decodeOnly(total).Seconds()), append(worker, total/s.windowAll(total).Seconds())
	}
	b.ReportMetric(median(bare), "bare-events/s")
	b.ReportMetric(median(worker), "worker-events/s")
	b.ReportMetric(100*median(worker)/median(bare), "%-of-bare")
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func (s *site) decodeOnly(total int) time.Duration {
	consumer, err := s.stream("in_0").OrderedConsumer(s.ctx, js.OrderedConsumerConfig{})
	require.NoError(s, err)
	messages, err := consumer.Messages(js.PullMaxBytes(4 << 20))
	require.NoError(s, err)
	defer messages.Stop()
	var events []event
	start := sync.OnceValue(time.Now)
	for read := 0; read < total; read += len(events) {
		msg, err := messages.Next()
		require.NoError(s, err)
		start()
		events, err = jetstream.Decode(events[:0], msg.Data())
		require.NoError(s, err)
	}
	return time.Since(start())
}

// windowAll runs a 10s/1s sum by key, with default checkpoints, from scratch.
func (s *site) windowAll(total int64) time.Duration {
	require.NoError(s, s.stream("state").Purge(s.ctx))
	require.NoError(s, s.job.Output().Purge(s.ctx))
	var seen atomic.Int64
	start, end, options := sync.OnceValue(time.Now), make(chan time.Time, 1), workerOptions()
	options.CheckpointEvery = 0
	_, stop := work(s, func(events stream.Stream[event]) stream.Stream[sum] {
		return windowed(window.SlidingDuration(10*time.Second, time.Second), aggregate.Sum[int64]())(events.Peek(func(event) {
			if start(); seen.Add(1) == total {
				end <- time.Now()
			}
		}))
	}, options)
	took := (<-end).Sub(start())
	require.NoError(s, stop())
	return took
}

// BenchmarkRecovery times, under load and the default lease, from the SIGKILL
// of the only owner to the next result of a worker that starts at that moment.
func BenchmarkRecovery(b *testing.B) {
	s := newSite(b, 3, jetstream.Config{Lease: 5 * time.Second})
	owner := s.spawn()
	var took []float64
	for b.Loop() {
		s.shared(owner)
		owner.kill()
		crash := time.Now()
		owner = s.spawn()
		time.Sleep(time.Second) // for what the old owner had under way
		before := s.outputs()
		s.until("a result comes", true, func() bool { return s.outputs() > before })
		took = append(took, time.Since(crash).Seconds())
	}
	b.ReportMetric(median(took), "s-to-next-result")
}
