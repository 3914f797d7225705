// The reply and request tabs, and a request's tries.

import { countOf, el, longText } from "./dom.js";
import { drawLine, layOut, marked } from "./wire.js";

const MOST_TURNS = 200;
const CONVERSATION_KEYS = ["system", "instructions", "prompt", "input", "messages"];

const turn = (kind, label, ...content) => el(`section.turn.k-${kind}`, el("h4", label), content);

const factsOf = (pairs) =>
  el(
    "dl.facts",
    pairs.map(([name, value]) => el("div", el("dt", name), el("dd", value))),
  );

const KINDS = ["reasoning", "text", "call", "finish", "error"];

export function replyTab({ reply }) {
  const remark = "What the server sent, with its events joined and nothing mended.";
  return el("div.reading", reply && el("p.remark", remark), drawReply(reply));
}

// With `other`, what that reply lacks is marked as `change`.
export function drawReply(reply, other, change) {
  if (!reply) return el("p.remark", "There is no reply in this response that could be put together.");
  const { sections, usage, unreadable } = reply;
  const drawCount = (key, count) => (other && other.usage[key] !== count ? el(`mark.${change}`, count) : count);
  const counts = Object.entries(usage).map(([key, count]) => [key, drawCount(key, count)]);
  return [
    unreadable > 0 && el("p.verdict.warning", `Left out: ${countOf(unreadable, "event")} with no JSON object.`),
    Object.entries(sections).map(([title, parts]) => [
      title && el("h3", title),
      parts.map((part) => drawPart(part, other && likeOf(part, parts, other.sections[title] ?? []), change)),
    ]),
    factsOf(counts.length ? counts : [["usage", "none sent"]]),
  ];
}

// The text of the part that has the same place among those of its kind.
function likeOf(part, parts, others) {
  const isAlike = ({ kind }) => kind === part.kind;
  return others.filter(isAlike)[parts.filter(isAlike).indexOf(part)]?.text ?? "";
}

function drawPart({ kind, text, name, id }, other, change) {
  const spec = ["reasoning", "text", "refusal", "error"].includes(kind) ? "pre" : "pre.mono";
  const label = kind === "call" ? ["call ", el("code", name), el("small", id)] : kind;
  const body = other == null ? longText(spec, text) : el(spec, marked(text, other, change));
  return turn(KINDS.includes(kind) ? kind : "other", label, text ? body : el("p.remark", "none sent"));
}

// What the proxy changed in a request, and what became of each try.
export function drawTries(tries) {
  const drawTry = ({ status, changes, cause, message, delivered, parameters }, at) => {
    const outcome = message ? "error" : status ? "clean" : "unchecked";
    const sent = changes.length ? `The proxy ${changes.join("; ")}.` : "As the client sent it.";
    return el(
      `li.${outcome}`,
      el("b", `Try ${at + 1}`),
      el("span.level", status ?? (message ? "no answer" : "waiting")),
      el(
        "div",
        el("p", sent, delivered && status && el("small", " The client got this response.")),
        parameters.map(([key, before, after]) =>
          el(
            "p.mono",
            `${key}: `,
            before && el("mark.removed", before),
            before && after && " → ",
            after && el("mark.added", after),
          ),
        ),
        message && el("p", cause && `${cause}. `, el("q", message)),
      ),
    );
  };
  return tries.length > 0 && el("ol.tries", { "aria-label": "Tries" }, tries.map(drawTry));
}

export function requestTab({ request, tries }) {
  if (request == null) return el("p.empty", "The request's body was not recorded.");
  const body = objectIn(request);
  const settings = Object.entries(body).filter(([key]) => !CONVERSATION_KEYS.includes(key));
  const turns = CONVERSATION_KEYS.filter((key) => body[key] != null).flatMap((key) =>
    Array.isArray(body[key]) && body[key].some(isObject) ? body[key].map((item) => [key, item]) : [[key, body[key]]],
  );
  return el(
    "div.reading",
    tries.length > 0 && el("p.remark", "As the client sent it. The tries above say what the proxy changed."),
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
  const drawContent = (part) => {
    const text = part.text ?? part;
    return longText(typeof text === "string" ? "pre" : "pre.mono", asText(text));
  };
  const label = asText(role ?? item?.type ?? key);
  return turn(role === "user" ? "text" : "other", label, (parts.length ? parts : [item ?? "null"]).map(drawContent));
}
