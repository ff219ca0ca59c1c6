package client_test

import (
	"context"
	"io"
	"math/rand/v2"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dormouse/cmd/launch"
	"dormouse/gateway/client"
	"dormouse/proto/api"
)

// A server is a real one, in a process of its own, that has one VM.
type server struct {
	*launch.Server
	*client.Client
	t   *testing.T
	ctx context.Context
}

const vm = "dev"

func serve(t *testing.T) *server {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	process, err := launch.Start(ctx, launch.Options{Data: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(process.Kill)
	s := &server{Server: process, t: t, ctx: ctx}
	s.Client = s.clientOf(process.Addr)
	_, err = s.CreateVM(ctx, &api.CreateVMRequest{Name: vm})
	require.NoError(t, err)
	return s
}

func (s *server) clientOf(addr string) *client.Client {
	c, err := client.New(client.Config{Addr: addr, Token: s.Token})
	require.NoError(s.t, err)
	s.t.Cleanup(func() { c.Close() })
	return c
}

func bash(script string) *api.ExecRequest {
	return &api.ExecRequest{Vm: vm, Argv: []string{"bash", "-ec", script}}
}

func (s *server) bash(script string) string {
	s.t.Helper()
	done, err := s.Exec(s.ctx, bash(script))
	require.NoError(s.t, err)
	require.Zero(s.t, done.Exit.Code, "%s", done.Stderr)
	return string(done.Stdout)
}

// flaky returns a client whose connections each break after bringing it from least to twice that many bytes.
func (s *server) flaky(least int64) (_ *client.Client, cuts *atomic.Int64) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(s.t, err)
	s.t.Cleanup(func() { listener.Close() })
	cuts, addr := new(atomic.Int64), s.Addr
	go func() {
		for random := rand.New(rand.NewPCG(1, 2)); ; {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go func(budget int64) {
				defer near.Close()
				far, err := net.Dial("tcp", addr)
				if err != nil {
					return
				}
				defer far.Close()
				go func() { _, _ = io.Copy(far, near) }()
				if _, err := io.CopyN(near, far, budget); err == nil {
					cuts.Add(1)
				}
			}(least + random.Int64N(least))
		}
	}()
	return s.clientOf(listener.Addr().String()), cuts
}
