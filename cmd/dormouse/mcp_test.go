package main

import (
	"context"
	"encoding/json"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnAgentWorksThroughMCP(t *testing.T) {
	c := serve(t)
	tools := c.Command(c.ctx, "mcp")
	session, err := sdk.NewClient(&sdk.Implementation{Name: "agent"}, nil).Connect(c.ctx, &sdk.CommandTransport{Command: tools}, nil)
	require.NoError(t, err)
	defer session.Close()
	call := func(tool, arguments string) (string, bool) {
		result, err := session.CallTool(c.ctx, &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
		require.NoError(t, err)
		return result.Content[0].(*sdk.TextContent).Text, result.IsError
	}

	for _, step := range []struct{ tool, arguments, want string }{
		{"create_vm", `{"name": "work"}`, `"name":"work"`},
		{"write_file", `{"vm": "work", "path": "a/note", "content": "é\r\n"}`, `{"bytes":4}`},
		{"write_file", `{"vm": "work", "path": "raw", "content": "/wA=", "base64": true}`, `{"bytes":2}`},
		{"write_file", `{"vm": "work", "path": "~/mine", "content": "at home"}`, `{"bytes":7}`},
		{"run_command", `{"vm": "work", "command": "cat ~/mine mine", "cwd": "~"}`, `"stdout":"at homeat home"`},
		{"fork_vm", `{"vm": "work", "name": "trial"}`, `"name":"trial"`},
		{"run_command", `{"vm": "trial", "command": "cat note - >&2; rm note; exit $N", "cwd": "a", "env": {"N": "3"}, "stdin": "in"}`,
			`{"exit_code":3,"stderr":"é\r\nin","stdout":""}`},
		{"read_file", `{"vm": "work", "path": "a/note"}`, `{"content":"é\r\n"}`},
		{"read_file", `{"vm": "work", "path": "raw"}`, `{"base64":true,"content":"/wA="}`},
		{"run_command", `{"vm": "work", "command": "sleep 1000", "timeout_seconds": 1}`, `"timed_out":true`},
		{"run_command", `{"vm": "work", "command": "seq 100000"}`, `\n100000\n","truncated":true`},
		{"delete_vm", `{"vm": "trial"}`, `{}`},
		{"list_vms", `{}`, `{"names":["dev","work"]}`},
	} {
		text, failed := call(step.tool, step.arguments)
		require.False(t, failed, text)
		assert.Contains(t, text, step.want)
	}
	text, failed := call("read_file", `{"vm": "trial", "path": "a/note"}`)
	assert.True(t, failed)
	assert.Equal(t, `there is no VM "trial"`, text)

	// Parts of a long file end between characters.
	c.ok("exec", "dev", "bash", "-c", "printf '日%.0s' {1..50000} > long")
	var whole string
	for offset := json.Number("0"); offset != ""; {
		text, _ := call("read_file", `{"vm": "dev", "path": "long", "offset": `+string(offset)+`}`)
		var part struct {
			Content string
			Next    json.Number `json:"next_offset"`
		}
		require.NoError(t, json.Unmarshal([]byte(text), &part))
		whole, offset = whole+part.Content, part.Next
	}
	assert.True(t, strings.Repeat("日", 50000) == whole)

	// A call that is cancelled takes its command with it, and so does one whose server is told to stop.
	begin := func(ctx context.Context) {
		go func() {
			_, _ = session.CallTool(ctx, &sdk.CallToolParams{Name: "run_command", Arguments: json.RawMessage(`{"vm": "dev", "command": "touch on; sleep 1000", "timeout_seconds": 1000}`)})
		}()
		c.ok("exec", "dev", "bash", "-c", "until [ -e on ]; do sleep 0.01; done; rm on")
	}
	ctx, cancel := context.WithCancel(c.ctx)
	begin(ctx)
	cancel()
	c.awaitNoProcesses()
	begin(c.ctx)
	require.NoError(t, tools.Process.Signal(syscall.SIGTERM))
	c.awaitNoProcesses()
}
