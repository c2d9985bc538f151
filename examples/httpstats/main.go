// Command httpstats serves HTTP on 127.0.0.1 behind a middleware that keeps each
// route's rate, error ratio and p99 over the last ten seconds. It sends itself
// some requests, prints what /debug/vars then says of them, and exits.
package main

import (
	"encoding/json"
	"errors"
	"expvar"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/sash/sash/window"
)

var published = expvar.NewMap("http")

func main() {
	if err := run(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer) error {
	stats, err := newRouteStats(window.SlidingDuration(10*time.Second, time.Second))
	if err != nil {
		return err
	}
	published.Set("routes", expvar.Func(func() any { return stats.report() }))

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server := &http.Server{Handler: stats.measure(routes()), ReadHeaderTimeout: time.Second}
	stopped := make(chan error)
	go func() { stopped <- server.Serve(listener) }()

	url := "http://" + listener.Addr().String()
	err = errors.Join(sendTraffic(url), printRoutes(out, url), server.Close())
	if cause := <-stopped; !errors.Is(cause, http.ErrServerClosed) {
		return cause
	}
	return err
}

func routes() *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("GET /debug/vars", expvar.Handler())
	mux.HandleFunc("GET /items/{id}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "in stock") })
	mux.HandleFunc("GET /orders/{id}", func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(5 * time.Millisecond)
		if id, err := strconv.Atoi(r.PathValue("id")); err != nil || id%10 == 0 {
			http.Error(w, "the warehouse did not answer", http.StatusBadGateway)
		}
	})
	return mux
}

func sendTraffic(url string) error {
	var clients sync.WaitGroup
	var errs [4]error
	for i, path := range [...]string{"items", "items", "items", "orders"} {
		clients.Go(func() {
			for id := 0; id < 100 && errs[i] == nil; id++ {
				_, errs[i] = get(fmt.Sprintf("%s/%s/%d", url, path, id))
			}
		})
	}
	clients.Wait()
	return errors.Join(errs[:]...)
}

func printRoutes(out io.Writer, url string) error {
	body, err := get(url + "/debug/vars")
	if err != nil {
		return err
	}
	var vars struct {
		HTTP struct{ Routes json.RawMessage }
	}
	if err := json.Unmarshal(body, &vars); err != nil {
		return err
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(vars.HTTP.Routes)
}

func get(url string) ([]byte, error) {
	response, err := http.Get(url)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	return body, errors.Join(err, response.Body.Close())
}
