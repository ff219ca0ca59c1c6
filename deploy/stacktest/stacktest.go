// Package stacktest runs the Compose stack's topology as local processes: PostgreSQL, three nodes, and HAProxy
// with the stack's own configuration file.
package stacktest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"dormouse/actors"
	"dormouse/actors/store/pgtest"
	"dormouse/cmd/launch"
	"dormouse/deploy"
)

// Stack is a running cluster.
type Stack struct {
	// Addr is the load balancer's, and Token the one that the cluster generated.
	Addr, Token string
	Postgres    *pgtest.Server
	Nodes       []*Node

	dir      string
	balancer *exec.Cmd
}

// Node is one of its servers.
type Node struct {
	*launch.Server
	Name, Advertise string
}

// Start returns once the load balancer reaches a ready node. The arguments are further flags for each node.
func Start(ctx context.Context, args ...string) (_ *Stack, err error) {
	s := new(Stack)
	if s.Postgres, err = pgtest.Create(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Close())
		}
	}()
	if s.Token, err = actors.ReadToken(ctx, s.Postgres.URL); err != nil {
		return nil, err
	}
	for range 3 {
		if _, err := s.AddNode(ctx, args...); err != nil {
			return nil, err
		}
	}
	if err := s.startBalancer(); err != nil {
		return nil, err
	}
	return s, AwaitReady(ctx, s.Addr)
}

// AddNode starts one more node. The load balancer knows only the first three.
func (s *Stack) AddNode(ctx context.Context, args ...string) (*Node, error) {
	advertise, err := launch.FreeAddr()
	if err != nil {
		return nil, err
	}
	node := &Node{Name: fmt.Sprint("node", len(s.Nodes)+1), Advertise: advertise}
	node.Server, err = launch.Start(ctx, launch.Options{
		Token: s.Token,
		Env:   []string{"DORMOUSE_TOKEN="}, // each node must find it in the store
		Args:  append([]string{"--store", s.Postgres.URL, "--node-name", node.Name, "--advertise", advertise, "--log-format", "json"}, args...),
	})
	if err != nil {
		return nil, err
	}
	s.Nodes = append(s.Nodes, node)
	return node, nil
}

func (s *Stack) startBalancer() (err error) {
	if s.Addr, err = launch.FreeAddr(); err != nil {
		return err
	}
	if s.dir, err = os.MkdirTemp("", "dormouse-haproxy-"); err != nil {
		return err
	}
	config := filepath.Join(s.dir, "haproxy.cfg")
	if err := os.WriteFile(config, deploy.HAProxy, 0o600); err != nil {
		return err
	}
	haproxy, err := exec.LookPath("haproxy")
	if err != nil {
		haproxy = "/usr/sbin/haproxy" // which only root has on its PATH
	}
	cmd := exec.Command(haproxy, "-db", "-f", config)
	cmd.Env = []string{"LISTEN=" + s.Addr, "NODE1=" + s.Nodes[0].Addr, "NODE2=" + s.Nodes[1].Addr, "NODE3=" + s.Nodes[2].Addr}
	if err := cmd.Start(); err != nil {
		return err
	}
	s.balancer = cmd
	return nil
}

// Holder returns the node with this name, and one of the others.
func (s *Stack) Holder(name string) (holder, other *Node) {
	i := slices.IndexFunc(s.Nodes, func(node *Node) bool { return node.Name == name })
	return s.Nodes[i], s.Nodes[(i+1)%len(s.Nodes)]
}

// AwaitReady waits until /readyz succeeds at an address, for up to a minute.
func AwaitReady(ctx context.Context, addr string) error {
	probe := http.Client{Timeout: time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		response, err := probe.Get("http://" + addr + "/readyz")
		if err == nil {
			if err = response.Body.Close(); response.StatusCode == http.StatusOK {
				return err
			}
			err = errors.New(response.Status)
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			return fmt.Errorf("%s is not ready: %w", addr, err)
		}
	}
}

// Close kills every process and removes its files.
func (s *Stack) Close() (err error) {
	if s.balancer != nil {
		err = s.balancer.Process.Kill()
		_ = s.balancer.Wait() // it reports the signal
	}
	for _, node := range s.Nodes {
		node.Kill()
	}
	return errors.Join(err, os.RemoveAll(s.dir), s.Postgres.Close())
}
