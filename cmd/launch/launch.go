// Package launch runs `dormouse serve` as a child process, for tests and the benchmark.
package launch

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"

	"dormouse/gateway/client"
)

// Binary returns the path of the dormouse binary: DORMOUSE_BIN, or else one built from this checkout.
var Binary = sync.OnceValues(func() (string, error) {
	if binary := os.Getenv("DORMOUSE_BIN"); binary != "" {
		return binary, nil
	}
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return "", fmt.Errorf("finding the checkout: %w", err)
	}
	// Go links it again only when it is stale. bin/dormouse itself is the Makefile's.
	binary := filepath.Join(strings.TrimSpace(string(module)), "bin", "test", "dormouse")
	if output, err := exec.Command("go", "build", "-o", binary, "dormouse/cmd/dormouse").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building dormouse: %w\n%s", err, output)
	}
	return binary, nil
})

// Options say how to start a server.
type Options struct {
	// Data is its data folder. A server with a --store among its Args needs none.
	Data string
	// Listen defaults to a free port on loopback.
	Listen string
	// Token defaults to a random one. The nodes of a cluster need the same.
	Token string
	// Args are further flags, and Env further variables.
	Args, Env []string
}

// A Server is a `dormouse serve`. It keeps its address and token across restarts.
type Server struct {
	Addr, Token string

	options Options
	cmd     *exec.Cmd
	exited  chan struct{}
	err     error // how it exited
	log     Text
}

// Start returns once the server is serving. The context bounds the start alone.
func Start(ctx context.Context, options Options) (_ *Server, err error) {
	s := &Server{Addr: options.Listen, Token: cmp.Or(options.Token, rand.Text()), options: options}
	if s.Addr == "" {
		if s.Addr, err = FreeAddr(); err != nil {
			return nil, err
		}
	}
	if err := s.start(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

var announcement = regexp.MustCompile(`https?://([^/\s]+)/`)

func (s *Server) start(ctx context.Context) error {
	binary, err := Binary()
	if err != nil {
		return err
	}
	// An empty --data still keeps the server away from the user's own.
	cmd := exec.Command(binary, append([]string{"serve", "--listen", s.Addr, "--data", s.options.Data}, s.options.Args...)...)
	cmd.Env = slices.Concat(Environment(), []string{"DORMOUSE_TOKEN=" + s.Token}, s.options.Env)
	stdout, pipe := io.Pipe()
	cmd.Stdout, cmd.Stderr = pipe, &s.log
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.cmd, s.exited = cmd, exited
	go func() {
		s.err = cmd.Wait()
		close(exited)
		pipe.Close()
	}()
	defer context.AfterFunc(ctx, s.Kill)()

	defer func() { go io.Copy(io.Discard, stdout) }() //nolint:errcheck // only keeps the server from blocking
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if match := announcement.FindStringSubmatch(lines.Text()); match != nil {
			s.Addr = match[1]
			return nil
		}
	}
	<-exited
	return fmt.Errorf("the server did not start: %w\n%s", cmp.Or(ctx.Err(), s.err, io.EOF), s.Log())
}

// Environment is this process's, without what would send a child to the user's own server.
func Environment() []string {
	return slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "DORMOUSE_") })
}

// Client returns a new client of the server.
func (s *Server) Client() (*client.Client, error) {
	return client.New(client.Config{Addr: s.Addr, Token: s.Token})
}

// Command returns a run of the CLI against the server.
func (s *Server) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.cmd.Path, args...)
	cmd.Env = append(Environment(), "DORMOUSE_ADDR="+s.Addr, "DORMOUSE_TOKEN="+s.Token)
	return cmd
}

// Process is the server's latest process.
func (s *Server) Process() *os.Process { return s.cmd.Process }

// Log returns all that the server has written to standard error, across restarts.
func (s *Server) Log() string { return s.log.String() }

// Stop sends SIGTERM and waits. It fails unless the server exits cleanly.
func (s *Server) Stop() error {
	s.end(syscall.SIGTERM)
	if s.err != nil {
		return fmt.Errorf("the server failed: %w\n%s", s.err, s.Log())
	}
	return nil
}

// Kill sends SIGKILL and waits. It does nothing to a server that has exited.
func (s *Server) Kill() { s.end(syscall.SIGKILL) }

func (s *Server) end(signal os.Signal) {
	if err := s.cmd.Process.Signal(signal); err == nil || errors.Is(err, os.ErrProcessDone) {
		<-s.exited
	}
}

// Restart starts the server again, after stopping it if it is still running.
func (s *Server) Restart(ctx context.Context) error {
	select {
	case <-s.exited:
	default:
		if err := s.Stop(); err != nil {
			return err
		}
	}
	return s.start(ctx)
}
