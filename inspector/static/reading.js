// The reply and request tabs.

import { el, longText } from "./dom.js";
import { drawLine, layOut } from "./wire.js";

const MOST_TURNS = 200;
const CONVERSATION_KEYS = ["system", "instructions", "prompt", "input", "messages"];

const turn = (kind, label, ...content) => el(`section.turn.k-${kind}`, el("h4", label), content);

const factsOf = (pairs) =>
  el(
    "dl.facts",
    pairs.map(([name, value]) => el("div", el("dt", name), el("dd", value))),
  );

export function replyTab({ reply }) {
  if (!reply) return el("p.empty", "This exchange was not checked, so its reply was not put together.");
  const { choices, usage, error } = reply;
  const counts = Object.entries(usage ?? {}).filter(([, count]) => count != null);
  return el(
    "div.reading",
    el("p.remark", "What the server said, before any repair."),
    choices.map((choice, at) => [choices.length > 1 && el("h3", `Choice ${at}`), drawChoice(choice)]),
    error != null && turn("error", "error", longText("pre", error)),
    factsOf(counts.length ? counts.map(([name, count]) => [`${name} tokens`, count]) : [["usage", "none sent"]]),
  );
}

function drawChoice({ reasoning, text, refusal, calls, finish }) {
  return [
    reasoning && turn("reasoning", "reasoning", longText("pre", reasoning)),
    text && turn("text", "text", longText("pre", text)),
    refusal && turn("error", "refusal", longText("pre", refusal)),
    calls.map((call) =>
      turn("call", ["call ", el("code", call.name), el("small", call.id)], longText("pre.mono", call.arguments)),
    ),
    turn("finish", "finish", el("pre.mono", finish ?? "none sent")),
  ];
}

export function requestTab({ request }) {
  if (request == null) return el("p.empty", "The request's body was not recorded.");
  const body = objectIn(request);
  const settings = Object.entries(body).filter(([key]) => !CONVERSATION_KEYS.includes(key));
  const turns = CONVERSATION_KEYS.filter((key) => body[key] != null).flatMap((key) =>
    Array.isArray(body[key]) && body[key].some(isObject) ? body[key].map((item) => [key, item]) : [[key, body[key]]],
  );
  return el(
    "div.reading",
    factsOf(settings.slice(0, MOST_TURNS).map(([key, value]) => [key, briefly(key, value)])),
    turns.length > MOST_TURNS && el("p.remark", `The last ${MOST_TURNS} of ${turns.length} messages:`),
    turns.slice(-MOST_TURNS).map(([key, item]) => drawMessage(key, item)),
    el("h5", "Body"),
    el("div.code", layOut(request).map(drawLine)),
  );
}

const isObject = (value) => value !== null && typeof value === "object" && !Array.isArray(value);

const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

function objectIn(text) {
  try {
    const value = JSON.parse(text);
    return isObject(value) ? value : {};
  } catch {
    return {};
  }
}

function briefly(key, value) {
  const toolName = (tool) => asText(tool?.function?.name ?? tool?.name ?? tool?.type ?? tool);
  const text = key === "tools" && Array.isArray(value) ? value.map(toolName).join(", ") : asText(value);
  return text.length > 120 ? `${text.slice(0, 120)}…` : text;
}

function drawMessage(key, item) {
  const { role, content = item?.text, tool_calls: calls } = isObject(item) ? item : { content: item };
  const parts = [content, calls].flat().filter((part) => part != null);
  const drawPart = (part) => {
    const text = part.text ?? part;
    return longText(typeof text === "string" ? "pre" : "pre.mono", asText(text));
  };
  const label = asText(role ?? item?.type ?? key);
  return turn(role === "user" ? "text" : "other", label, (parts.length ? parts : [item ?? "null"]).map(drawPart));
}
