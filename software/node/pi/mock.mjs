// A deterministic model that needs no network. It repeats the prompt, and for "run: COMMAND" it calls
// the bash tool and then reports the output.
import { setTimeout as sleep } from "node:timers/promises";
import { createAssistantMessageEventStream } from "@mariozechner/pi-ai";

/** @import { AssistantMessage, AssistantMessageEventStream, Message, ToolCall } from "@mariozechner/pi-ai" */

// Replies arrive in pieces, about as fast as a quick model's.
const pieces = /.{1,32}/gsu;
const pause = 8;

const free = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

/**
 * Pi falls back on any model that it knows, so this one exists only for a command line that names it.
 * @param {string[]} args
 */
export function asksForMock(args) {
  return args.some(
    (arg, i) => (arg === "--provider" && args[i + 1] === "mock") || (arg === "--model" && args[i + 1] === "mock/mock"),
  );
}

/** @param {Message | undefined} message */
function textOf(message) {
  const content = message?.content ?? "";
  return typeof content === "string"
    ? content
    : content.map((block) => (block.type === "text" ? block.text : "")).join("");
}

/**
 * @param {Message[]} messages
 * @returns {{text: string, call?: ToolCall}}
 */
function replyTo(messages) {
  const prompt = textOf(messages.findLast(({ role }) => role === "user"));
  const last = messages.at(-1);
  const text = `[MOCK] ${prompt}`;
  if (last?.role === "toolResult")
    return {
      text: `${text}\n\n${last.isError ? "It failed" : "Output"}:\n\n\`\`\`\n${textOf(last).trimEnd()}\n\`\`\``,
    };
  const command = /^\s*run:\s*(\S.*)/is.exec(prompt)?.[1];
  return {
    text,
    call: command
      ? { type: "toolCall", id: `mock-${messages.length}`, name: "bash", arguments: { command } }
      : undefined,
  };
}

/**
 * @param {AssistantMessageEventStream} events
 * @param {Message[]} messages
 * @param {AbortSignal} [signal]
 */
async function play(events, messages, signal) {
  const { text, call } = replyTo(messages);
  const block = { type: /** @type {const} */ ("text"), text: "" };
  const usage = { ...free, totalTokens: 0, cost: { ...free, total: 0 } };
  /** @type {AssistantMessage} */
  const partial = {
    role: "assistant",
    content: [block],
    api: "mock",
    provider: "mock",
    model: "mock",
    usage,
    stopReason: "stop",
    timestamp: Date.now(),
  };
  events.push({ type: "start", partial });
  events.push({ type: "text_start", contentIndex: 0, partial });
  for (const [delta] of text.matchAll(pieces)) {
    await sleep(pause);
    if (signal?.aborted)
      return events.push({
        type: "error",
        reason: "aborted",
        error: { ...partial, stopReason: "aborted", errorMessage: "Request was aborted" },
      });
    block.text += delta;
    events.push({ type: "text_delta", contentIndex: 0, delta, partial });
  }
  events.push({ type: "text_end", contentIndex: 0, content: text, partial });
  if (call) {
    partial.content.push(call);
    events.push({ type: "toolcall_start", contentIndex: 1, partial });
    events.push({ type: "toolcall_end", contentIndex: 1, toolCall: call, partial });
  }
  const reason = call ? "toolUse" : "stop";
  events.push({ type: "done", reason, message: { ...partial, stopReason: reason } });
}

/** @param {import("@mariozechner/pi-coding-agent").ExtensionAPI} pi */
export function mockProvider(pi) {
  pi.registerProvider("mock", {
    api: "mock",
    baseUrl: "mock:",
    apiKey: "mock",
    models: [
      {
        id: "mock",
        name: "Mock",
        reasoning: false,
        input: ["text"],
        cost: free,
        contextWindow: 1_000_000,
        maxTokens: 65536,
      },
    ],
    streamSimple(_model, { messages }, options) {
      const events = createAssistantMessageEventStream();
      void play(events, messages, options?.signal);
      return events;
    },
  });
}
