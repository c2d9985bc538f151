// Command example totals sales by shop and minute on two workers, stops one
// midway, and checks that each sale was counted once.
//
// It embeds a NATS server on 127.0.0.1, or with -url uses that cluster, where it
// leaves the streams of a job named example-….
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch/jetstream"
	"github.com/sash/sash/batch/jetstream/internal/embedded"
	"github.com/sash/sash/batch/stream"
	"github.com/sash/sash/window"
)

const shops, minutes, salesAMinute = 20, 10, 3000

type sale struct {
	Shop  string    `json:"shop"`
	At    time.Time `json:"at"`
	Cents int64     `json:"cents"`
}

type total = window.Result[string, int64]

func totals(sales stream.Stream[sale]) stream.Stream[total] {
	byShop := stream.KeyBy(sales, func(s sale) string { return s.Shop })
	cents := stream.MapValues(byShop, func(s sale) int64 { return s.Cents })
	return stream.Window(cents, window.TumblingDuration(time.Minute), aggregate.Sum[int64]())
}

func main() {
	url := flag.String("url", "", "a NATS cluster with JetStream; by default a server is embedded")
	flag.Parse()
	if err := run(os.Stdout, *url); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(out io.Writer, url string) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	if url == "" {
		dir, err := os.MkdirTemp("", "sash-example")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }() // it is temporary in any case
		server, err := embedded.Start(dir, 1)
		if err != nil {
			return err
		}
		defer server.Stop()
		url = server.URL()
	}
	conn, err := nats.Connect(url, nats.MaxReconnects(-1))
	if err != nil {
		return err
	}
	defer conn.Close()
	job, err := jetstream.Open(ctx, conn, jetstream.Config{Name: "example-" + rand.Text()[:6], Partitions: 4})
	if err != nil {
		return err
	}
	stopFirst := startWorker(ctx, job, "first")
	stopSecond := startWorker(ctx, job, "second")
	defer func() { err = errors.Join(err, stopFirst(), stopSecond()) }()

	sent, err := sell(ctx, job, 0, minutes/2)
	err = errors.Join(err, showOwners(ctx, out, job, 2))
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "stopping the first worker, with windows open")
	if err := stopFirst(); err != nil {
		return err
	}
	more, err := sell(ctx, job, minutes/2, minutes)
	if err != nil {
		return err
	}
	if _, err := sell(ctx, job, minutes, minutes+1); err != nil { // its sales close the last minute
		return err
	}
	counted, err := sumResults(ctx, job)
	err = errors.Join(err, showOwners(ctx, out, job, 1))
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "sold %d cents; %d results add up to %d\n", sent+more, shops*minutes, counted)
	if counted != sent+more {
		return errors.New("the totals differ")
	}
	return nil
}

// startWorker runs a worker until stop is called, which may be more than once.
func startWorker(ctx context.Context, job *jetstream.Job, name string) (stop func() error) {
	worker, err := jetstream.NewWorker(job, totals, jetstream.WorkerOptions[sale]{
		Name:      name,
		Time:      func(s sale) window.Time { return window.At(s.At) },
		EventTime: stream.EventTime{Lag: 5 * time.Second},
		Logger:    slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return func() error { return err }
	}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan error, 1)
	go func() {
		done <- worker.Run(ctx)
		close(done)
	}()
	return func() error {
		cancel()
		return <-done
	}
}

// sell publishes the sales of the minutes in [from, to), and returns their total.
func sell(ctx context.Context, job *jetstream.Job, from, to int) (cents int64, err error) {
	opening := time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)
	var sales []sale
	for i := from * salesAMinute; i < to*salesAMinute; i++ {
		s := sale{
			Shop:  fmt.Sprint("shop-", i%shops),
			At:    opening.Add(time.Duration(i) * time.Minute / salesAMinute),
			Cents: int64(100 + i%900),
		}
		sales = append(sales, s)
		cents += s.Cents
	}
	publisher := jetstream.NewPublisher(job, func(s sale) string { return s.Shop })
	return cents, publisher.Publish(ctx, sales...)
}

// showOwners waits until so many workers have read all partitions between them.
func showOwners(ctx context.Context, out io.Writer, job *jetstream.Job, workers int) error {
	for {
		stats, err := job.Stats(ctx)
		if err != nil {
			return err
		}
		var owners []string
		for _, s := range stats {
			if s.Owner != "" && s.Lag == 0 {
				owners = append(owners, s.Owner)
			}
		}
		distinct := slices.Compact(slices.Sorted(slices.Values(owners)))
		if len(owners) == len(stats) && len(distinct) == workers {
			fmt.Fprintln(out, "owners:", owners)
			return nil
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// sumResults waits for the result of each shop and minute, and returns their total.
func sumResults(ctx context.Context, job *jetstream.Job) (cents int64, err error) {
	config := js.OrderedConsumerConfig{FilterSubjects: []string{job.OutputSubject()}}
	consumer, err := job.Output().OrderedConsumer(ctx, config)
	if err != nil {
		return 0, err
	}
	var results []total
	for len(results) < shops*minutes {
		msg, err := consumer.Next()
		if err != nil {
			return 0, err
		}
		results, err = jetstream.Decode(results, msg.Data())
		if err != nil {
			return 0, err
		}
	}
	for _, r := range results {
		cents += r.Value
	}
	return cents, nil
}
