// Reads jobs on standard input, runs each in a Node client, and prints what the client made of the reply.
// ../stage.py describes jobs and results.
import { json } from "node:stream/consumers";
import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import Anthropic from "@anthropic-ai/sdk";
import { normalizeContext } from "@earendil-works/pi-ai";
import { generateText, jsonSchema, streamText } from "ai";
import OpenAI from "openai";

globalThis.AI_SDK_LOG_WARNINGS = false;

const PI_APIS = { chat: "openai-completions", responses: "openai-responses", messages: "anthropic-messages" };

const result = (text, calls, finish, usage) => ({ text: text ?? "", calls, finish, usage });
const ofType = (list, type) => list.filter((item) => item.type === type);
const textOf = (blocks) => ofType(blocks, "text").reduce((text, block) => text + block.text, "");

// A framework writes its own request. This adds the options that the specimen depends on, such as a token limit.
const fetchWith = (options) => (url, init) =>
  fetch(url, { ...init, body: JSON.stringify({ ...JSON.parse(init.body), ...options }) });

async function openaiNode({ url, dialect, request, stream }) {
  const client = new OpenAI({ baseURL: `${url}/v1`, apiKey: "unused", maxRetries: 0, logLevel: "off" });
  if (dialect === "responses") {
    const { output, status, usage } = await (stream
      ? client.responses.stream(request).finalResponse()
      : client.responses.create(request));
    const parts = ofType(output, "message").flatMap((item) => ofType(item.content, "output_text"));
    const calls = ofType(output, "function_call").map((item) => ({ ...item, id: item.call_id }));
    return result(parts.map((part) => part.text).join(""), calls, status, [usage?.input_tokens, usage?.output_tokens]);
  }
  const { choices, usage } = await (stream
    ? client.chat.completions.stream(request).finalChatCompletion()
    : client.chat.completions.create(request));
  const { message, finish_reason } = choices[0];
  const calls = (message.tool_calls ?? []).map((item) => ({ id: item.id, ...item.function }));
  const counts = [usage?.prompt_tokens, usage?.completion_tokens];
  return { ...result(message.content, calls, finish_reason, counts), role: message.role };
}

async function anthropicNode({ url, request, stream }) {
  const { messages } = new Anthropic({ baseURL: url, apiKey: "unused", maxRetries: 0, logLevel: "off" });
  const { content, role, stop_reason, usage } = await (stream
    ? messages.stream(request).finalMessage()
    : messages.create(request));
  const calls = ofType(content, "tool_use").map(({ id, name, input }) => ({ id, name, arguments: input }));
  return { ...result(textOf(content), calls, stop_reason, [usage?.input_tokens, usage?.output_tokens]), role };
}

async function aiSdk(model, job) {
  const entries = job.tools.map(({ name, parameters }) => [name, { inputSchema: jsonSchema(parameters) }]);
  const asked = { model, prompt: "Hi", tools: Object.fromEntries(entries), maxRetries: 0 };
  let reply;
  if (job.stream) {
    reply = streamText({ ...asked, onError() {} });
    for await (const part of reply.fullStream) if (part.type === "error") throw part.error;
  } else {
    reply = await generateText(asked);
  }
  const calls = (await reply.toolCalls).map((item) => ({
    id: item.toolCallId,
    name: item.toolName,
    arguments: item.input,
    invalid: item.invalid && wordsOf(item.error),
  }));
  const usage = await reply.usage;
  return result(await reply.text, calls, await reply.finishReason, [usage.inputTokens, usage.outputTokens]);
}

function aiSdkOpenai(job) {
  const provider = createOpenAI({ baseURL: `${job.url}/v1`, apiKey: "unused", fetch: fetchWith(job.options) });
  return aiSdk(provider[job.dialect === "completions" ? "completion" : job.dialect]("m"), job);
}

function aiSdkCompatible(job) {
  const settings = { name: "local", baseURL: `${job.url}/v1`, includeUsage: true, fetch: fetchWith(job.options) };
  return aiSdk(createOpenAICompatible(settings)[job.dialect === "chat" ? "chatModel" : "completionModel"]("m"), job);
}

async function piAi({ url, dialect, tools, options }) {
  const { stream } = await import(`@earendil-works/pi-ai/api/${PI_APIS[dialect]}`);
  const model = {
    id: "m",
    name: "m",
    api: PI_APIS[dialect],
    provider: "local",
    baseUrl: dialect === "messages" ? url : `${url}/v1`,
    reasoning: false,
    input: ["text"],
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
    contextWindow: 8192,
  };
  const context = normalizeContext({ messages: [{ role: "user", content: "Hi", timestamp: 0 }], tools });
  const settings = { apiKey: "unused", maxRetries: 0, fetch: fetchWith(options) };
  const { content, stopReason, errorMessage, usage } = await stream(model, context, settings).result();
  if (stopReason === "error") return { error: errorMessage };
  const calls = ofType(content, "toolCall").map((item) => ({ ...item, invalid: item.argumentsError }));
  return result(textOf(content), calls, stopReason, [usage.input, usage.output]);
}

const CLIENTS = {
  "openai-node": openaiNode,
  "anthropic-node": anthropicNode,
  "ai-sdk-openai": aiSdkOpenai,
  "ai-sdk-compatible": aiSdkCompatible,
  "pi-ai": piAi,
};

function wordsOf(error) {
  if (!(error instanceof Error)) return typeof error === "string" ? error : JSON.stringify(error);
  const words = `${error.name === "Error" ? error.constructor.name : error.name}: ${error.message}`;
  return error.cause?.message && !words.includes(error.cause.message) ? `${words} (from ${wordsOf(error.cause)})` : words;
}

function run(job) {
  const giveUp = new Promise((resolve) => setTimeout(resolve, job.patience * 1000, { hangs: true }));
  return Promise.race([CLIENTS[job.client](job).catch((error) => ({ error: wordsOf(error) })), giveUp]);
}

// A client that fails may leave other promises rejected, which would end the run.
process.on("unhandledRejection", () => {});

const batches = [];
for (const batch of await json(process.stdin)) batches.push(await Promise.all(batch.map(run)));
process.stdout.write(JSON.stringify(batches), () => process.exit());
