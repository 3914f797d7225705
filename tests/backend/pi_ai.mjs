// A tool call and the turn after it, through pi-ai. pi_ai.py installs the library and runs this.
import assert from "node:assert/strict";
import { normalizeContext, validateToolCall } from "@earendil-works/pi-ai";
import { stream } from "@earendil-works/pi-ai/api/openai-completions";

const model = {
  id: "default",
  name: "wirelint backend",
  api: "openai-completions",
  provider: "wirelint",
  baseUrl: `${process.argv[2]}/v1`,
  reasoning: false,
  input: ["text"],
  cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
  contextWindow: 8192,
  maxTokens: 100,
};
const parameters = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
const tools = [{ name: "get_weather", description: "Get the weather", parameters }];
const messages = [];

async function turn(toolChoice) {
  const context = normalizeContext({ systemPrompt: "Answer in one short sentence.", messages, tools });
  const reply = await stream(model, context, { apiKey: "unused", temperature: 0, maxTokens: 100, toolChoice }).result();
  console.log(reply.stopReason, reply.errorMessage ?? JSON.stringify(reply.content));
  messages.push(reply);
  return reply;
}

messages.push({ role: "user", content: "Weather in Paris?", timestamp: Date.now() });
const first = await turn("required");
assert.equal(first.stopReason, "toolUse");
const call = first.content.find((block) => block.type === "toolCall");
assert.deepEqual(validateToolCall(tools, call), { city: "Paris" });

messages.push({
  role: "toolResult",
  toolCallId: call.id,
  toolName: call.name,
  content: [{ type: "text", text: "It is sunny in Paris." }],
  isError: false,
  timestamp: Date.now(),
});
const second = await turn("none");
assert.equal(second.stopReason, "stop");
assert.ok(second.content.some((block) => block.type === "text" && block.text));
assert.ok(second.usage.output > 0);
