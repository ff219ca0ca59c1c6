package vmtest

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/require"

	"dormouse/proto/api"
	"dormouse/vm/session"
)

// A Shell is an attached client that keeps all that it is sent.
type Shell struct {
	ID string

	v        *VM
	requests Stream[api.AttachShellRequest]

	mu      sync.Mutex
	output  []byte
	read    int // how much of it Expect has passed
	offset  uint64
	resets  []*api.ShellReset
	status  *api.ShellStatus
	exit    *api.Exit
	failure error
}

// Open opens a shell and attaches to it. With no arguments it is an interactive
// Bash whose prompt is "$ ", and has shown it.
func (v *VM) Open(argv ...string) *Shell {
	v.t.Helper()
	request := &api.OpenShellRequest{Argv: argv}
	if len(argv) == 0 {
		request.Argv, request.Env = []string{"bash", "--norc"}, map[string]string{"PS1": "$ "}
	}
	opened, err := session.Call[*api.Shell](v.Context(), v, request)
	require.NoError(v.t, err)
	s := v.Attach(opened.Id)
	if len(argv) == 0 {
		s.Expect("$ ")
	}
	return s
}

// Attach replays a shell's log, and follows it.
func (v *VM) Attach(id string) *Shell {
	s := &Shell{ID: id, v: v, requests: make(Stream[api.AttachShellRequest], 4096)}
	ctx, cancel := context.WithCancel(context.Background())
	var attached sync.WaitGroup
	attached.Go(func() {
		err := session.AttachShell(ctx, v, &api.WatchShellRequest{ShellId: id}, s.requests, Sink[api.ShellFrame](s.receive))
		s.mu.Lock()
		defer s.mu.Unlock()
		s.failure = err
	})
	v.t.Cleanup(func() {
		cancel()
		attached.Wait()
		close(s.requests)
	})
	return s
}

func (s *Shell) receive(frame *api.ShellFrame) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch f := frame.Frame.(type) {
	case *api.ShellFrame_ShellData:
		if f.ShellData.Offset != s.offset {
			return fmt.Errorf("data came at offset %d, not %d", f.ShellData.Offset, s.offset)
		}
		s.output, s.offset = append(s.output, f.ShellData.Data...), s.offset+uint64(len(f.ShellData.Data))
		s.requests <- &api.AttachShellRequest{Message: &api.AttachShellRequest_Ack{Ack: s.offset}}
	case *api.ShellFrame_ShellReset:
		s.resets, s.output, s.read, s.offset = append(s.resets, f.ShellReset), nil, 0, f.ShellReset.Offset
	case *api.ShellFrame_ShellStatus:
		s.status = f.ShellStatus
	case *api.ShellFrame_ShellExit:
		s.exit = f.ShellExit
	}
	return nil
}

// Type sends keys.
func (s *Shell) Type(keys string) {
	s.requests <- &api.AttachShellRequest{Message: &api.AttachShellRequest_Input{Input: &api.ShellInput{Data: []byte(keys)}}}
}

// Resize changes the terminal's size.
func (s *Shell) Resize(cols, rows uint32) {
	s.requests <- &api.AttachShellRequest{Message: &api.AttachShellRequest_Resize{Resize: &api.TerminalSize{Cols: cols, Rows: rows}}}
}

func (s *Shell) await(what string, happened func() bool) {
	s.v.t.Helper()
	for due := time.Now().Add(Patience); ; time.Sleep(time.Millisecond) {
		s.mu.Lock()
		ok, over, failure, unread := happened(), s.exit != nil, s.failure, s.output[max(s.read, len(s.output)-2000):]
		s.mu.Unlock()
		if ok {
			return
		}
		require.NoError(s.v.t, failure)
		if over || time.Now().After(due) {
			require.FailNow(s.v.t, "the shell never showed "+what, "after %q", unread)
		}
	}
}

// Expect waits for some text, and returns what came between the last match and this one.
func (s *Shell) Expect(text string) (before string) {
	s.v.t.Helper()
	searched := 0
	s.await(fmt.Sprintf("%q", text), func() bool {
		from := max(s.read, min(searched, len(s.output))-len(text))
		i := bytes.Index(s.output[from:], []byte(text))
		if searched = len(s.output); i >= 0 {
			before, s.read = string(s.output[s.read:from+i]), from+i+len(text)
		}
		return i >= 0
	})
	return before
}

// ExpectProgram waits until a program is in the foreground.
func (s *Shell) ExpectProgram(name string) {
	s.v.t.Helper()
	s.await("the program "+name, func() bool { return s.status.GetProgram() == name })
}

// ExpectReset waits for a reset, and returns all that there have been.
func (s *Shell) ExpectReset() []*api.ShellReset {
	s.v.t.Helper()
	s.await("a reset", func() bool { return len(s.resets) > 0 })
	return s.Resets()
}

// Resets returns the resets so far.
func (s *Shell) Resets() []*api.ShellReset {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.resets)
}

// Wait returns how the shell ended.
func (s *Shell) Wait() *api.Exit {
	s.v.t.Helper()
	s.await("its exit", func() bool { return s.exit != nil })
	return s.exit
}
