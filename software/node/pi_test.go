package node_test

import (
	"bufio"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dormouse/proto/api"
	"dormouse/vm/session"
	"dormouse/vm/vmtest"
)

const mockPi = "pi --provider mock --model mock"

func openMock(v *vmtest.VM) *vmtest.Shell {
	pi := v.Open(strings.Fields(mockPi)...)
	pi.Expect("(auto)")
	return pi
}

func TestMockModel(t *testing.T) {
	v := vmtest.New(t)
	assert.Equal(t, "[MOCK] héllo 🐭\n", v.Run(mockPi+" -p 'héllo 🐭'"))
	assert.Equal(t, "[MOCK] run: pwd\n\nOutput:\n\n```\n/workspace\n```\n", v.Run(mockPi+" -p 'run: pwd'"))
	assert.Contains(t, v.Run("echo 'run: exit 3' | "+mockPi+" -p"), "exited with code 3")

	// Having been used does not make it the default.
	for _, command := range []string{"pi -p hello", "pi --continue -p hello"} {
		result := v.Try(command)
		assert.Equal(t, 1, result.Code)
		assert.Empty(t, result.Stdout)
		assert.Contains(t, result.Stderr, "/login")
	}
}

func TestTypeScriptExtension(t *testing.T) {
	v := vmtest.New(t)
	v.Run("mkdir -p .pi/extensions/loud")
	v.WriteFile("/workspace/.pi/extensions/loud/case.ts", 0o644, []byte("export enum Mark { End = '!' }\r\nexport const loud = (text: string): string => text.toUpperCase() + Mark.End;"))
	v.WriteFile("/workspace/.pi/extensions/loud/index.ts", 0o644, []byte(`
		import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
		import { basename } from "node:path";
		import { Type } from "typebox";
		import { loud } from "./case";
		export default function (pi: ExtensionAPI) {
			pi.on("input", ({ text }) => ({ action: "transform", text: [loud(text), Type.String().type, basename(import.meta.url)].join(" ") }));
		}`))
	assert.Equal(t, "[MOCK] HELLO! string index.ts\n", v.Run(mockPi+" -p hello"))
}

// A peer is a command that speaks lines of JSON over ExecStream.
type peer struct {
	t     *testing.T
	input vmtest.Stream[api.ExecStreamRequest]
	lines *bufio.Scanner
}

func converse(t *testing.T, v *vmtest.VM, script string) *peer {
	reader, writer := io.Pipe()
	p := &peer{t, make(vmtest.Stream[api.ExecStreamRequest], 1), bufio.NewScanner(reader)}
	start, ctx := &api.ExecStart{Command: &api.ExecRequest{Argv: []string{"bash", "-c", script}}}, v.Context()
	go func() {
		writer.CloseWithError(session.ExecStream(ctx, v, start, p.input, vmtest.Sink[api.ExecStreamResponse](func(r *api.ExecStreamResponse) error {
			_, err := writer.Write(r.Stdout)
			return err
		})))
	}()
	t.Cleanup(func() {
		close(p.input)
		reader.Close()
	})
	return p
}

// ask sends a line, and returns the lines up to one that has some text.
func (p *peer) ask(line, until string) (answer []string) {
	p.t.Helper()
	p.input <- &api.ExecStreamRequest{Message: &api.ExecStreamRequest_Input{Input: &api.ExecInput{Data: []byte(line + "\n")}}}
	for p.lines.Scan() {
		require.True(p.t, json.Valid(p.lines.Bytes()), p.lines.Text())
		if answer = append(answer, p.lines.Text()); strings.Contains(p.lines.Text(), until) {
			return answer
		}
	}
	require.FailNow(p.t, "it never said "+until, "%v, after %s", p.lines.Err(), answer)
	return nil
}

func TestRPCMode(t *testing.T) {
	pi := converse(t, vmtest.New(t), mockPi+" --mode rpc")
	events := pi.ask(`{"type": "prompt", "message": "run: echo $((6 * 7))"}`, `"agent_end"`)
	assert.Contains(t, events[len(events)-1], `"text":"42\n"`)
}

func TestACPAdapter(t *testing.T) {
	v := vmtest.New(t)
	v.WriteFile("/tmp/mock", 0o755, []byte("#!/bin/sh\nexec "+mockPi+` "$@"`))
	acp := converse(t, v, "PI_ACP_PI_COMMAND=/tmp/mock OPENAI_API_KEY=unused pi-acp")
	acp.ask(`{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": 1, "clientCapabilities": {}}}`, `"id":1`)
	opened := acp.ask(`{"jsonrpc": "2.0", "id": 2, "method": "session/new", "params": {"cwd": "/workspace", "mcpServers": []}}`, `"id":2`)
	var reply struct{ Result struct{ SessionID string } }
	require.NoError(t, json.Unmarshal([]byte(opened[len(opened)-1]), &reply))
	require.NotEmpty(t, reply.Result.SessionID, opened)
	updates := acp.ask(`{"jsonrpc": "2.0", "id": 3, "method": "session/prompt", "params": {"sessionId": "`+reply.Result.SessionID+
		`", "prompt": [{"type": "text", "text": "run: echo $((6 * 7))"}]}}`, `"id":3`)
	assert.Contains(t, strings.Join(updates, "\n"), `42\n`)
	assert.Contains(t, updates[len(updates)-1], "end_turn")
}

func TestEscapeEndsATool(t *testing.T) {
	v := vmtest.New(t)
	pi := openMock(v)
	pi.Type("run: echo $((6 * 7))x; sleep 1000\r")
	pi.Expect("42x")
	pi.Type("\x1b")
	pi.Expect("aborted")
	v.Run(`while pgrep -f "slee[p] 1000" >/dev/null; do sleep 0.01; done`)
}

func TestConversationSurvivesRestartAndFork(t *testing.T) {
	v := vmtest.New(t)
	pi := openMock(v)
	pi.Type("run: echo $((6 * 7))x\r")
	pi.Expect("Output:")
	pi.Type("half ")
	pi.Expect("half ")
	v.Restart()
	fork := v.Fork()
	forked := fork.Attach(pi.ID)

	pi.Type("here\r")
	pi.Expect("[MOCK] half here")
	forked.Type("there\r")
	forked.Expect("[MOCK] half there")
	const prompts = `jq -r 'select(.message.role == "user") | .message.content[0].text' ~/.pi/agent/sessions/*/*`
	assert.Equal(t, "run: echo $((6 * 7))x\nhalf here\n", v.Run(prompts))
	assert.Equal(t, "run: echo $((6 * 7))x\nhalf there\n", fork.Run(prompts))
}

func TestIdlePiLetsItsVMSleep(t *testing.T) {
	v := vmtest.New(t)
	v.Run("git init -q") // Pi watches the branch.
	pi := openMock(v)
	pi.Type("hello\r")
	pi.Expect("[MOCK] hello")
	assert.Eventually(t, func() bool { return v.Machine().Status().WakeAt.IsZero() }, vmtest.Patience, 10*time.Millisecond)
}

// Vertical padding turns the saving off, which gives Pi's own rendering to compare with.
func TestMarkdownRendersTheSameAsItArrives(t *testing.T) {
	v := vmtest.New(t)
	v.WriteFile("/workspace/reply.md", 0o644, []byte(
		"# Title\n\nSome **bold\ntext**\n\n1. one\n\n2. two\n\n\tmore\n\n\n~~~\ncode\n\ngoes on\n~~~\n\nName\n===\n\n> a\n\n> b\n\n"+
			"a | b\n-|-\n1 | 2\n\n    indented\n\n    code\n\n<pre>\n\nhtml\n</pre>\n\n- x\n\n- y\n\n[link]\n\nend\n\n[link]: /to\n"))
	v.WriteFile("/workspace/compare.ts", 0o644, []byte(`
		import { getMarkdownTheme, initTheme } from "@mariozechner/pi-coding-agent";
		import { Markdown } from "@mariozechner/pi-tui";
		import assert from "node:assert";
		import { readFileSync } from "node:fs";
		export default function () {
			initTheme("dark");
			const reply = readFileSync("reply.md", "utf8"), theme = getMarkdownTheme();
			for (let end = 1; end <= reply.length; end++) {
				const render = (padding) => new Markdown(reply.slice(0, end), 1, padding, theme).render(30);
				assert.strictEqual(render(0).join("\n"), render(1).slice(1, -1).join("\n"));
			}
		}`))
	assert.Equal(t, "[MOCK] same\n", v.Run("FORCE_COLOR=1 "+mockPi+" -e ./compare.ts -p same"))
}
