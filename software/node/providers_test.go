package node_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dormouse/proto/api"
	"dormouse/vm/vmtest"
)

type object = map[string]any

// A step is one reply of a scripted model: a call of a tool, or else some text.
type step struct{ tool, content string }

// A dialect streams a step in one provider's format.
type dialect func(send func(event object), id string, s step)

// pieces cuts text as a model would, at any character.
func pieces(text string) (all []string) {
	for piece := range slices.Chunk([]rune(text), 5) {
		all = append(all, string(piece))
	}
	return all
}

func anthropic(send func(object), id string, s step) {
	block, kind, field, reason := object{"type": "text", "text": ""}, "text_delta", "text", "end_turn"
	if s.tool != "" {
		block, kind, field, reason = object{"type": "tool_use", "id": id, "name": s.tool, "input": object{}}, "input_json_delta", "partial_json", "tool_use"
	}
	send(object{"type": "message_start", "message": object{"id": id, "usage": object{"input_tokens": 1}}})
	send(object{"type": "content_block_start", "index": 0, "content_block": block})
	for _, piece := range pieces(s.content) {
		send(object{"type": "content_block_delta", "index": 0, "delta": object{"type": kind, field: piece}})
	}
	send(object{"type": "content_block_stop", "index": 0})
	send(object{"type": "message_delta", "delta": object{"stop_reason": reason}, "usage": object{"output_tokens": 1}})
	send(object{"type": "message_stop"})
}

func openAIResponses(send func(object), id string, s step) {
	item, delta := object{"type": "message", "id": id, "content": []object{}}, "response.output_text.delta"
	if s.tool != "" {
		item, delta = object{"type": "function_call", "id": "fc_" + id, "call_id": id, "name": s.tool}, "response.function_call_arguments.delta"
	}
	send(object{"type": "response.output_item.added", "item": item})
	send(object{"type": "response.content_part.added", "part": object{"type": "output_text", "text": ""}})
	for _, piece := range pieces(s.content) {
		send(object{"type": delta, "delta": piece})
	}
	item["arguments"], item["content"] = s.content, []object{{"type": "output_text", "text": s.content}}
	send(object{"type": "response.output_item.done", "item": item})
	send(object{"type": "response.completed", "response": object{"status": "completed"}})
}

func openAICompletions(send func(object), id string, s step) {
	reason := "stop"
	for _, piece := range pieces(s.content) {
		delta := object{"content": piece}
		if s.tool != "" {
			reason, delta = "tool_calls", object{"tool_calls": []object{{"index": 0, "id": id, "function": object{"name": s.tool, "arguments": piece}}}}
		}
		send(object{"id": id, "model": "m", "choices": []object{{"index": 0, "delta": delta, "finish_reason": nil}}})
	}
	send(object{"id": id, "model": "m", "choices": []object{{"index": 0, "delta": object{}, "finish_reason": reason}}})
}

func gemini(send func(object), _ string, s step) {
	part := object{"text": s.content}
	if s.tool != "" {
		part = object{"functionCall": object{"name": s.tool, "args": json.RawMessage(s.content)}}
	}
	send(object{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}}})
}

// A model plays its steps, one for each request that has the key.
type model struct {
	dialect dialect
	key     string
	steps   []step

	mu       sync.Mutex
	requests []string
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	turn := len(m.requests)
	if !strings.Contains(fmt.Sprint(r.Header), m.key) || turn == len(m.steps) {
		http.Error(w, "wrong key, or one request too many", http.StatusUnauthorized)
		return
	}
	m.requests = append(m.requests, string(body))
	w.Header().Set("Content-Type", "text/event-stream")
	m.dialect(func(event object) {
		if name, named := event["type"]; named {
			_, _ = fmt.Fprintf(w, "event: %s\n", name)
		}
		data, _ := json.Marshal(event)
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
		w.(http.Flusher).Flush()
	}, fmt.Sprint("call", turn), m.steps[turn])
}

// point sends one of Pi's own providers to a mock.
func point(t *testing.T, v *vmtest.VM, provider string, m *model) {
	t.Helper()
	v.Run(fmt.Sprintf(`mkdir -p ~/.pi/agent; echo '{"providers": {%q: {"baseUrl": %q}}}' >~/.pi/agent/models.json`, provider, vmtest.Serve(t, m)))
}

func TestTurnThroughEachSDK(t *testing.T) {
	for provider, dialect := range map[string]dialect{
		"anthropic": anthropic, "openai": openAIResponses, "groq": openAICompletions, "mistral": openAICompletions, "google": gemini,
	} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			m := &model{dialect: dialect, key: "key-from-the-environment", steps: []step{
				{"write", `{"path": "notes/é.txt", "content": "a dormouse 🐭\n"}`},
				{"edit", `{"path": "notes/é.txt", "edits": [{"oldText": "a ", "newText": "the "}]}`},
				{"read", `{"path": "notes/é.txt"}`},
				{"bash", `{"command": "tr a-z A-Z <notes/é.txt"}`},
				{"", "All done 🐭"},
			}}
			v := vmtest.NewOnline(t)
			point(t, v, provider, m)
			variable := strings.ToUpper(strings.Replace(provider, "google", "gemini", 1)) + "_API_KEY"
			result := v.Exec(&api.ExecRequest{Argv: []string{"pi", "-p", "go"}, Env: map[string]string{variable: m.key}})
			require.Equal(t, vmtest.Result{Stdout: "All done 🐭\n"}, result)
			assert.Equal(t, "the dormouse 🐭\n", v.Run("cat notes/é.txt"))
			m.mu.Lock()
			defer m.mu.Unlock()
			assert.Contains(t, m.requests[3], "the dormouse 🐭")
			assert.Contains(t, m.requests[4], "THE DORMOUSE 🐭")
		})
	}
}

func TestRefusalSaysHowToAllowTheHost(t *testing.T) {
	for provider, dialect := range map[string]dialect{"anthropic": anthropic, "openai": openAIResponses} {
		v := vmtest.New(t)
		point(t, v, provider, &model{dialect: dialect})
		result := v.Try(strings.ToUpper(provider) + "_API_KEY=key pi -p go")
		assert.Equal(t, 1, result.Code)
		assert.Contains(t, result.Stderr, "dormouse allow test 127.0.0.1")
	}
}

func TestLoginWithAnAPIKey(t *testing.T) {
	v := vmtest.NewOnline(t)
	point(t, v, "anthropic", &model{dialect: anthropic, key: "typed-key", steps: []step{{"", "Welcome"}}})
	pi := v.Open("pi")
	pi.Expect("No models available")
	pi.Type("/login\r")
	pi.Expect("Use an API key")
	pi.Type("\x1b[B\r")
	pi.Expect("Anthropic")
	pi.Type("anthropic\r")
	pi.Expect("Enter API key")
	pi.Type("typed-key\r")
	pi.Expect("Saved API key")
	pi.Type("hello\r")
	pi.Expect("Welcome")
	assert.Equal(t, "600\n", v.Run("stat -c %a ~/.pi/agent/auth.json"))
}
