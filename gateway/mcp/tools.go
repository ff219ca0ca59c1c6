package mcp

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/types/known/durationpb"

	"dormouse/gateway/client"
	"dormouse/proto/api"
)

const (
	// textBytes is as much of one stream or file as a model is handed at once.
	textBytes      = 64 << 10
	defaultTimeout = 120
	longestTimeout = 24 * 60 * 60
)

type tools struct{ *client.Client }

type vmOutput struct {
	Name string `json:"name"`
	ID   string `json:"id"`
}

func describe(vm *api.VM, err error) (vmOutput, error) {
	return vmOutput{vm.GetName(), vm.GetId()}, err
}

type createInput struct {
	Name string `json:"name,omitempty" jsonschema:"letters, digits, dots, dashes and underscores; one is picked if this is left out"`
}

func (t tools) create(ctx context.Context, in createInput) (vmOutput, error) {
	return describe(t.CreateVM(ctx, &api.CreateVMRequest{Name: in.Name}))
}

type forkInput struct {
	VM   string `json:"vm" jsonschema:"the original's name or ID"`
	Name string `json:"name,omitempty" jsonschema:"the copy's name; one is picked if this is left out"`
}

func (t tools) fork(ctx context.Context, in forkInput) (vmOutput, error) {
	return describe(t.ForkVM(ctx, &api.ForkVMRequest{Vm: in.VM, Name: in.Name}))
}

type listInput struct {
	Query string `json:"query,omitempty" jsonschema:"keeps only names that contain this"`
}

type listOutput struct {
	Names []string `json:"names"`
	More  bool     `json:"more,omitempty" jsonschema:"there are more: narrow the query"`
}

func (t tools) list(ctx context.Context, in listInput) (listOutput, error) {
	page, err := t.ListVMs(ctx, &api.ListVMsRequest{Query: in.Query})
	out := listOutput{Names: []string{}, More: page.GetNextPageToken() != ""}
	for _, vm := range page.GetVms() {
		out.Names = append(out.Names, vm.Name)
	}
	return out, err
}

type deleteInput struct {
	VM string `json:"vm" jsonschema:"the VM's name or ID"`
}

func (t tools) delete(ctx context.Context, in deleteInput) (struct{}, error) {
	_, err := t.DeleteVM(ctx, &api.DeleteVMRequest{Vm: in.VM})
	return struct{}{}, err
}

type runInput struct {
	VM      string            `json:"vm" jsonschema:"the VM's name or ID"`
	Command string            `json:"command" jsonschema:"a script for bash -c"`
	Cwd     string            `json:"cwd,omitempty" jsonschema:"defaults to /workspace"`
	Env     map[string]string `json:"env,omitempty" jsonschema:"added to the environment"`
	Stdin   string            `json:"stdin,omitempty"`
	Timeout int               `json:"timeout_seconds,omitempty" jsonschema:"then it is killed with its children; defaults to 120"`
}

type runOutput struct {
	ExitCode  int32  `json:"exit_code"`
	Stdout    string `json:"stdout"`
	Stderr    string `json:"stderr"`
	TimedOut  bool   `json:"timed_out,omitempty"`
	Truncated bool   `json:"truncated,omitempty" jsonschema:"some output was left out: send it to a file to see it all"`
}

func (t tools) run(ctx context.Context, in runInput) (runOutput, error) {
	if in.Timeout < 0 || in.Timeout > longestTimeout {
		return runOutput{}, fmt.Errorf("timeout_seconds must be between 1 and %d", longestTimeout)
	}
	req := &api.ExecRequest{
		Vm: in.VM, Argv: []string{"bash", "-c", in.Command}, Cwd: api.ExpandHome(in.Cwd), Env: in.Env, Stdin: []byte(in.Stdin),
		Timeout:   durationpb.New(time.Duration(cmp.Or(in.Timeout, defaultTimeout)) * time.Second),
		RequestId: rand.Text(),
	}
	done, err := t.Exec(ctx, req)
	if ctx.Err() != nil {
		// The agent has cancelled the call, and the command would outlive it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		_, killErr := t.KillExec(ctx, &api.KillExecRequest{Vm: req.Vm, RequestId: req.RequestId})
		err = errors.Join(err, killErr)
	}
	if err != nil {
		return runOutput{}, err
	}
	return runOutput{
		ExitCode: done.Exit.GetCode(), Stdout: abridge(done.Stdout), Stderr: abridge(done.Stderr), TimedOut: done.Exit.GetTimedOut(),
		Truncated: done.Truncated || max(len(done.Stdout), len(done.Stderr)) > textBytes,
	}, nil
}

func abridge(output []byte) string {
	if over := len(output) - textBytes; over > 0 {
		output = fmt.Appendf(nil, "%s\n[%d bytes left out]\n%s", output[:textBytes/2], over, output[textBytes/2+over:])
	}
	return strings.ToValidUTF8(string(output), "\uFFFD")
}

type readInput struct {
	VM     string `json:"vm" jsonschema:"the VM's name or ID"`
	Path   string `json:"path" jsonschema:"absolute, or relative to /workspace"`
	Offset int64  `json:"offset,omitempty" jsonschema:"the byte to start at"`
}

type readOutput struct {
	Content    string `json:"content"`
	Base64     bool   `json:"base64,omitempty" jsonschema:"the bytes are not UTF-8, so content is in base64"`
	NextOffset int64  `json:"next_offset,omitempty" jsonschema:"there is more: read again from here"`
}

func (t tools) read(ctx context.Context, in readInput) (readOutput, error) {
	if in.Offset < 0 {
		return readOutput{}, errors.New("offset cannot be negative")
	}
	part := &window{skip: in.Offset}
	if err := t.Get(ctx, in.VM, api.ExpandHome(in.Path), part); err != nil && !errors.Is(err, errFull) {
		return readOutput{}, err
	}
	var out readOutput
	data := part.data
	if len(data) > textBytes {
		end := textBytes
		for end > textBytes-utf8.UTFMax && !utf8.RuneStart(data[end]) {
			end--
		}
		data, out.NextOffset = data[:end], in.Offset+int64(end)
	}
	if out.Content, out.Base64 = string(data), !utf8.Valid(data); out.Base64 {
		out.Content = base64.StdEncoding.EncodeToString(data)
	}
	return out, nil
}

var errFull = errors.New("the window is full")

// A window skips to an offset, and stops the writer once it has more than textBytes.
type window struct {
	skip int64
	data []byte
}

func (w *window) Write(p []byte) (int, error) {
	skipped := min(w.skip, int64(len(p)))
	w.skip -= skipped
	if w.data = append(w.data, p[skipped:]...); len(w.data) > textBytes {
		return len(p), errFull
	}
	return len(p), nil
}

type writeInput struct {
	VM      string `json:"vm" jsonschema:"the VM's name or ID"`
	Path    string `json:"path" jsonschema:"absolute, or relative to /workspace"`
	Content string `json:"content"`
	Base64  bool   `json:"base64,omitempty" jsonschema:"content is in base64"`
}

type writeOutput struct {
	Bytes int `json:"bytes"`
}

func (t tools) write(ctx context.Context, in writeInput) (_ writeOutput, err error) {
	data := []byte(in.Content)
	if in.Base64 {
		if data, err = base64.StdEncoding.DecodeString(in.Content); err != nil {
			return writeOutput{}, fmt.Errorf("content: %w", err)
		}
	}
	return writeOutput{len(data)}, t.Put(ctx, in.VM, api.ExpandHome(in.Path), bytes.NewReader(data))
}
