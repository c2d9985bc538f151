package jetstream_test

import (
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/batch/jetstream"
	"github.com/sash/sash/batch/stream"
)

// echo runs a worker that publishes each event as it came.
func echo[T any](s *site) <-chan error {
	ended, _ := work(s, func(events stream.Stream[T]) stream.Stream[T] { return events },
		jetstream.WorkerOptions[T]{CheckpointEvery: workerOptions().CheckpointEvery, Logger: workerOptions().Logger})
	return ended
}

// await returns the first so many results, unless the worker ends.
func await[T any](s *site, ended <-chan error, n int) *reader[T] {
	output := &reader[T]{site: s}
	s.until("the results come", false, func() bool {
		if len(ended) > 0 {
			require.Fail(s, "the worker has ended", "%v", <-ended)
		}
		return output.catchUp() >= n
	})
	return output
}

type celsius float32

// percent has an encoding of its own.
type percent float64

func (p percent) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%v%%", float64(p)), nil }

func (p *percent) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return io.EOF
	}
	_, err := fmt.Sscan(strings.TrimSuffix(string(text), "%"), (*float64)(p))
	return err
}

type reading struct {
	Name   string `json:"name"`
	Mean   float64
	Range  [2]celsius
	ByHour map[int][]float64
	Share  percent
}

func TestResultsAndEventsNeedNotBeFinite(t *testing.T) {
	s, _ := onePartition(t)
	_, err := s.js.Publish(s.ctx, s.job.InputSubject(0), []byte(`0 1 -1`))
	require.NoError(t, err)
	ended, _ := work(s, func(events stream.Stream[float64]) stream.Stream[reading] {
		return stream.Map(events, func(n float64) reading {
			return reading{"NaN", n / 0, [2]celsius{1.5, celsius(n / 0)}, map[int][]float64{7: {n / 0}}, percent(n / 0)}
		})
	}, jetstream.WorkerOptions[float64]{Logger: workerOptions().Logger})
	require.Equal(t, "[{NaN NaN [1.5 NaN] map[7:[NaN]] NaN} {NaN +Inf [1.5 +Inf] map[7:[+Inf]] +Inf} {NaN -Inf [1.5 -Inf] map[7:[-Inf]] -Inf}]",
		fmt.Sprint(await[reading](s, ended, 3).values))
	msg, err := s.job.Output().GetMsg(s.ctx, 1)
	require.NoError(t, err)
	require.Contains(t, string(msg.Data), `{"name":"NaN","Mean":"+Inf","Range":[1.5,"+Inf"],"ByHour":{"7":["+Inf"]},"Share":"+Inf%"}`+"\n")

	require.NoError(t, jetstream.NewPublisher(s.job, func(float64) string { return "" }).Publish(s.ctx, math.Inf(-1)))
	require.Equal(t, math.Inf(-1), await[reading](s, ended, 4).values[3].Mean)
}

func TestPublishSendsNothingIfAnEventCannotGo(t *testing.T) {
	s, _ := onePartition(t)
	publisher := jetstream.NewPublisher(s.job, func(any) string { return "" })
	require.ErrorContains(t, publisher.Publish(s.ctx, 1, strings.Repeat("x", 2<<20)), "event 1: its 2097155 bytes")
	require.ErrorContains(t, publisher.Publish(s.ctx, map[string]any{"fine": math.NaN()}, []any{math.NaN(), func() {}}), "event 1")
	require.Zero(t, s.stats()[0].Lag)
}

func TestDecodeTakesAllOfAPayloadOrNothing(t *testing.T) {
	for _, payload := range []string{`"NaN" "many"`, `"NaN" "1`, `"NaN" ]`, `2 }`, `2 true`} {
		values, err := jetstream.Decode([]float64{1}, []byte(payload))
		require.ErrorContains(t, err, "value 2", payload)
		require.Equal(t, []float64{1}, values)
	}
	_, err := jetstream.Decode[percent](nil, []byte(`"1%" "" "3%"`)) // its method fails with io.EOF
	require.ErrorContains(t, err, "value 2")
}

func TestResultLargerThanAMessageGoesOnInTheNext(t *testing.T) {
	s, _ := onePartition(t)
	sizes := []int{1, 5 << 19, 2, int(s.conn.MaxPayload()), 3}
	require.NoError(t, jetstream.NewPublisher(s.job, func(int) string { return "" }).Publish(s.ctx, sizes...))
	ended, _ := work(s, func(events stream.Stream[int]) stream.Stream[string] {
		return stream.Map(events, func(n int) string { return strings.Repeat("x", n) })
	}, jetstream.WorkerOptions[int]{Logger: workerOptions().Logger})
	for i, text := range await[string](s, ended, len(sizes)).values {
		require.Equal(t, sizes[i], len(text))
	}
}

func TestNullIsNotAnEventBehindAPointer(t *testing.T) {
	s, _ := onePartition(t)
	for _, payload := range []string{`null`, `{"key":"a"}`} {
		_, err := s.js.Publish(s.ctx, s.job.InputSubject(0), []byte(payload))
		require.NoError(t, err)
	}
	output := await[*event](s, echo[*event](s), 1)
	require.Equal(t, []*event{{Key: "a"}}, output.values)
	require.Len(t, output.rejected, 1)
}
