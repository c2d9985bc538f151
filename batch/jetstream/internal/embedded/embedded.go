// Package embedded runs real NATS servers inside the process, on 127.0.0.1, for
// the example and the tests.
package embedded

import (
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const host = "127.0.0.1"

// Cluster is one server, or several that replicate.
type Cluster struct {
	options []*server.Options
	servers []*server.Server // one for each of options; nil while it is stopped
}

// Start starts so many servers, with their data under dir.
func Start(dir string, size int) (*Cluster, error) {
	ports, err := freePorts(2 * size)
	if err != nil {
		return nil, err
	}
	c := &Cluster{servers: make([]*server.Server, size)}
	var routes []string
	for _, port := range ports[size:] {
		routes = append(routes, fmt.Sprintf("nats://%s:%d", host, port))
	}
	for i := range size {
		name := fmt.Sprint("server-", i)
		o := &server.Options{
			ServerName: name,
			Host:       host,
			Port:       ports[i],
			JetStream:  true,
			StoreDir:   filepath.Join(dir, name),
			NoSigs:     true,
			NoLog:      true,
		}
		if size > 1 {
			o.Cluster = server.ClusterOpts{Name: "sash", Host: host, Port: ports[size+i]}
			o.Routes = server.RoutesFromStr(strings.Join(routes, ","))
		}
		c.options = append(c.options, o)
	}
	if err := c.Restart(); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

// freePorts finds ports ahead of use, since a server that restarts needs its old ones.
func freePorts(n int) (ports []int, err error) {
	for range n {
		l, listenErr := net.Listen("tcp", host+":0")
		if listenErr != nil {
			return nil, listenErr
		}
		defer func() { err = errors.Join(err, l.Close()) }()
		ports = append(ports, l.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}

// Restart starts the servers that are stopped.
func (c *Cluster) Restart() (err error) {
	for i, s := range c.servers {
		if s == nil {
			c.servers[i], err = server.NewServer(c.options[i].Clone())
			if err != nil {
				return err
			}
			c.servers[i].Start()
		}
	}
	for _, s := range c.servers {
		if !s.ReadyForConnections(30 * time.Second) {
			return fmt.Errorf("%s did not start", s.Name())
		}
	}
	return nil
}

// URL returns the servers' addresses, for nats.Connect.
func (c *Cluster) URL() string {
	var urls []string
	for _, o := range c.options {
		urls = append(urls, fmt.Sprintf("nats://%s:%d", host, o.Port))
	}
	return strings.Join(urls, ",")
}

// StopServer stops the server of that name.
func (c *Cluster) StopServer(name string) {
	for i, s := range c.servers {
		if s != nil && s.Name() == name {
			s.Shutdown()
			s.WaitForShutdown()
			c.servers[i] = nil
		}
	}
}

// Stop stops all servers.
func (c *Cluster) Stop() {
	for _, o := range c.options {
		c.StopServer(o.ServerName)
	}
}
