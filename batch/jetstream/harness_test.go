package jetstream_test

import (
	"bytes"
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch/jetstream"
	"github.com/sash/sash/batch/jetstream/internal/embedded"
	"github.com/sash/sash/batch/stream"
	"github.com/sash/sash/internal/model"
	"github.com/sash/sash/window"
)

const (
	partitions = 4
	longEnough = 2 * time.Minute
	workerEnv  = "SASH_TEST_WORKER" // the job and URL for which the test binary is a worker
)

type event struct {
	Key   string      `json:"key"`
	Time  window.Time `json:"time"`
	Value int64       `json:"value"`
}

type result = window.Result[string, uint64]

func keyOf(e event) string       { return e.Key }
func timeOf(e event) window.Time { return e.Time }

func windowed[Acc, Out any](spec window.Spec, agg aggregate.Aggregator[int64, Acc, Out]) func(stream.Stream[event]) stream.Stream[window.Result[string, Out]] {
	return func(events stream.Stream[event]) stream.Stream[window.Result[string, Out]] {
		return stream.Window(stream.MapValues(stream.KeyBy(events, keyOf), func(e event) int64 { return e.Value }), spec, agg)
	}
}

// topology's results change if an event is lost, repeated or out of order.
var topology = windowed(window.SlidingDuration(3*time.Second, time.Second), model.Digest{})

func workerOptions() jetstream.WorkerOptions[event] {
	return jetstream.WorkerOptions[event]{
		Time: timeOf, EventTime: stream.EventTime{Lag: time.Second, Quiet: time.Hour},
		CheckpointEvery: 150 * time.Millisecond, Logger: slog.New(slog.DiscardHandler),
	}
}

func TestMain(m *testing.M) {
	name, url, isWorker := strings.Cut(os.Getenv(workerEnv), " ")
	if !isWorker {
		_ = flag.Set("test.parallel", "8") // the tests mostly wait for leases and elections; the command line overrides it
		os.Exit(m.Run())
	}
	if err := workerProcess(name, url); err != nil {
		fmt.Fprintln(os.Stderr, "worker:", err)
		os.Exit(1)
	}
}

// workerProcess works until its standard input closes, so it cannot outlive the test.
func workerProcess(name, url string) error {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // any end will do
		cancel()
	}()
	conn, err := connect(url)
	if err != nil {
		return err
	}
	job, err := jetstream.Open(ctx, conn, jetstream.Config{Name: name, Partitions: partitions})
	if err != nil {
		return err
	}
	options := workerOptions()
	options.Name = fmt.Sprint(os.Getpid())
	worker, err := jetstream.NewWorker(job, topology, options)
	if err != nil {
		return err
	}
	return worker.Run(ctx)
}

func connect(url string) (*nats.Conn, error) {
	return nats.Connect(url, nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond))
}

// site is a cluster with one job.
type site struct {
	testing.TB
	ctx     context.Context
	cluster *embedded.Cluster
	conn    *nats.Conn
	js      js.JetStream
	job     *jetstream.Job
	config  jetstream.Config
	sent    []event
	second  int
}

func newSite(t testing.TB, servers int, config jetstream.Config) *site {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 2*longEnough)
	t.Cleanup(cancel)
	s := &site{TB: t, ctx: ctx, config: config}
	s.config.Name, s.config.Partitions, s.config.Lease = "test", cmp.Or(config.Partitions, partitions), cmp.Or(config.Lease, 2*time.Second)
	var err error
	s.cluster, err = embedded.Start(t.TempDir(), servers)
	require.NoError(t, err)
	t.Cleanup(s.cluster.Stop)
	s.conn, err = connect(s.cluster.URL())
	require.NoError(t, err)
	t.Cleanup(s.conn.Close)
	s.js, err = js.New(s.conn)
	require.NoError(t, err)
	s.job, err = jetstream.Open(ctx, s.conn, s.config)
	require.NoError(t, err)
	require.Equal(t, servers, s.job.Output().CachedInfo().Config.Replicas)
	return s
}

func (s *site) stream(role string) js.Stream {
	stream, err := s.js.Stream(s.ctx, "sash_test_"+role)
	require.NoError(s, err)
	return stream
}

// process is a worker that can be killed.
type process struct {
	*exec.Cmd
	stdin io.Closer
}

func (s *site) spawn() *process {
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), workerEnv+"=test "+s.cluster.URL()), os.Stderr
	stdin, err := cmd.StdinPipe()
	require.NoError(s, err)
	require.NoError(s, cmd.Start())
	p := &process{cmd, stdin}
	s.Cleanup(p.kill)
	return p
}

func (p *process) kill() {
	_, _ = p.Process.Kill(), p.Wait() // it may have ended already
}

func (s *site) stop(p *process) {
	require.NoError(s, p.stdin.Close())
	require.NoError(s, p.Wait())
}

// work runs a worker in this process. Its function stops it and returns its error.
func work[In, Out any](s *site, topology func(stream.Stream[In]) stream.Stream[Out], options jetstream.WorkerOptions[In]) (ended <-chan error, stop func() error) {
	worker, err := jetstream.NewWorker(s.job, topology, options)
	require.NoError(s, err)
	ctx, cancel := context.WithCancel(s.ctx)
	done := make(chan error, 1)
	go func() {
		done <- worker.Run(ctx)
		close(done)
	}()
	stop = func() error { cancel(); return <-done }
	s.Cleanup(func() { require.NoError(s, stop()) })
	return done, stop
}

func (s *site) publish(events ...event) {
	require.NoError(s, jetstream.NewPublisher(s.job, keyOf).Publish(s.ctx, events...))
	s.sent = append(s.sent, events...)
}

// load publishes the next second of events, out of order but not late. Each
// partition gets some.
func (s *site) load() {
	random, events := rand.New(rand.NewPCG(1, uint64(s.second))), make([]event, 200)
	for i := range events {
		stamp := time.Duration(s.second)*time.Second + time.Duration(random.Int64N(int64(time.Second)))
		events[i] = event{fmt.Sprint("key-", i%40), window.Time(stamp), random.Int64N(1000)}
	}
	s.second++
	s.publish(events...)
}

// until polls a cluster, which no fake clock can reach. If loaded, it publishes meanwhile.
func (s *site) until(what string, loaded bool, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(longEnough); !done(); time.Sleep(50 * time.Millisecond) {
		require.True(s, time.Now().Before(deadline), "gave up waiting until %s", what)
		if loaded {
			s.load()
		}
	}
}

func (s *site) stats() []jetstream.PartitionStats {
	stats, err := s.job.Stats(s.ctx)
	require.NoError(s, err)
	return stats
}

// shared waits under load until these workers own the partitions evenly, and have published more.
func (s *site) shared(workers ...*process) {
	s.Helper()
	s.until("the partitions are shared", true, func() bool {
		stats := s.stats()
		return !slices.ContainsFunc(workers, func(p *process) bool {
			others := slices.DeleteFunc(slices.Clone(stats), func(s jetstream.PartitionStats) bool {
				return strings.HasPrefix(s.Owner, fmt.Sprint(p.Process.Pid, "_"))
			})
			return partitions-len(others) != partitions/len(workers)
		})
	})
	before := s.outputs()
	s.until("more results come", true, func() bool { return s.outputs() > before+2*partitions })
}

// outputs returns the output's last sequence, or 0 while it has no leader.
func (s *site) outputs() uint64 {
	ctx, cancel := context.WithTimeout(s.ctx, time.Second)
	defer cancel()
	if info, err := s.job.Output().Info(ctx); err == nil {
		return info.State.LastSeq
	}
	return 0
}

// reader gathers the output stream as it grows.
type reader[T any] struct {
	*site
	next     uint64
	values   []T
	payload  []byte // so far, of a result that goes on in the next message
	rejected []*js.RawStreamMsg
}

func (r *reader[T]) catchUp() int {
	for last := r.outputs(); r.next < last; r.next++ {
		msg, err := r.job.Output().GetMsg(r.ctx, r.next+1)
		if err != nil {
			break // the next call tries again
		}
		if strings.Contains(msg.Subject, ".rejected.") {
			r.rejected = append(r.rejected, msg)
			continue
		}
		if r.payload = append(r.payload, msg.Data...); bytes.HasSuffix(r.payload, []byte("\n")) {
			r.values, err = jetstream.Decode(r.values, r.payload)
			require.NoError(r, err)
			r.payload = nil
		}
	}
	return len(r.values)
}

// verify closes every window, stops the workers, and wants what one process gives.
func (s *site) verify(workers ...*process) {
	s.Helper()
	s.second += 10
	s.load()
	want := map[string][]result{}
	events, count := stream.From(stream.Fixed(100, s.sent...)).Stamp(timeOf, workerOptions().EventTime), 0
	for r, err := range topology(events).All(s.ctx) {
		if require.NoError(s, err); !r.Partial {
			want[r.Key], count = append(want[r.Key], r), count+1
		}
	}
	output := &reader[result]{site: s}
	s.until("all results are published", false, func() bool { return output.catchUp() >= count })
	for _, p := range workers {
		s.stop(p)
	}
	output.catchUp()
	got := map[string][]result{}
	for _, r := range output.values {
		got[r.Key] = append(got[r.Key], r)
	}
	require.Len(s, output.values, count)
	require.Equal(s, want, got)
}
