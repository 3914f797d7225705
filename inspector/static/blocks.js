// One block of a conversation or a reply: a text, a call, a result, an image, a tool or a setting.

import { countOf, el, fill } from "./dom.js";
import { runsOf } from "./wire.js";

const PROSE = ["text", "reasoning", "refusal", "error", "unreadable"];
const TONED = ["text", "reasoning", "call", "result", "finish", "error", "usage"];
const FOLDS = {
  brief: { characters: 200, lines: 3 },
  short: { characters: 700, lines: 10 },
  long: { characters: 20_000, lines: 1000 },
};
const CONTEXT = { characters: 120, lines: 2 };
const SHORTEST_GAP = 10;

export const factsOf = (pairs) =>
  el(
    "dl.facts",
    pairs.map(([name, value]) => el("div", el("dt", name), el("dd", value))),
  );

// `others` are the blocks on the other side, and what they lack is marked where the row has such `differences`.
// `fold` is "brief", "short" or "long".
export function drawBlock(block, { others = [], differences = [], fold }) {
  const { kind, text = "", name, id, role, fields, image, note } = block;
  const other = others.length && differences.includes("content") ? others : null;
  const mark = (words, ...aspects) =>
    others.length && aspects.some((one) => differences.includes(one)) ? el("mark.changed", words) : words;
  const isNamedByRole = kind === "text" && role;
  const heading = el(
    "h4",
    isNamedByRole ? mark(role, "role") : ["other", "setting", "prompt"].includes(kind) ? null : kind,
    name && el("code", mark(name, "name")),
    id && el("small", mark(id, "id")),
    note && el("small.aside", others[0]?.note === note ? note : mark(note, "form", "content")),
  );
  const spec = PROSE.includes(kind) ? "pre" : "pre.mono";
  const otherText = other?.map((one) => one.text ?? "").join("\n\n");
  const instructs = isNamedByRole && role !== "user" && role !== "assistant";
  const isRoutine = instructs || kind === "setting" || kind === "tool"; // These are the same on every turn.
  const limit = FOLDS[isRoutine && fold === "short" ? "brief" : fold];
  const isEmpty = !text && !fields && !note;
  return el(
    `section.turn.k-${TONED.includes(kind) ? kind : "other"}.${instructs ? "instructs" : ""}`,
    { "data-role": role },
    heading,
    text && foldedText(spec, text, otherText, limit),
    fields && drawFields(block, other && new Map(other[0].fields ?? []), limit),
    image && el("img", { src: image, alt: note }),
    isEmpty && el("p.remark", kind === "finish" ? "none sent" : "empty"),
  );
}

function drawFields({ kind, fields }, others, limit) {
  const otherOf = (name) => others && (others.get(name) ?? "");
  if (kind === "usage") {
    const drawCount = (name, count) => (others && otherOf(name) !== count ? el("mark.changed", count) : count);
    return factsOf(fields.map(([name, count]) => [name, drawCount(name, count)]));
  }
  return el(
    "dl.fields",
    fields.map(([name, text]) => [el("dt", name), el("dd", foldedText("pre.mono", text, otherOf(name), limit))]),
  );
}

// Of a long text, this shows the start, or else what differs from `other` with a little around it.
function foldedText(spec, text, other, limit) {
  const runs = other == null || other.includes(text) ? [{ text }] : runsOf(text, other);
  const drawRun = (run) => (run.isOwn ? el(`mark.changed.${run.text.trim() ? "" : "blank"}`, run.text) : run.text);
  const node = el(spec);
  const gap = () => el("span.gap", " … ");
  const shorten = (run, at) => {
    if (run.isOwn || runs.length === 1) {
      const start = startOf(run.text, limit);
      return [drawRun({ ...run, text: start }), start !== run.text && gap()];
    }
    const start = at ? startOf(run.text, CONTEXT) : "";
    const end = at < runs.length - 1 ? endOf(run.text, CONTEXT) : "";
    return start.length + end.length + SHORTEST_GAP < run.text.length ? [start, gap(), end] : run.text;
  };
  if (startOf(text, limit).length > 0.8 * text.length) return fill(node, runs.map(drawRun));
  const lines = text.split("\n").length;
  const label = `Show all ${lines > limit.lines ? countOf(lines, "line") : countOf(text.length, "character")}`;
  const button = el("button.more", { onclick: () => show(button.ariaExpanded !== "true") });
  const body = el("span");
  const show = (isWhole) => {
    fill(body, runs.map(isWhole ? drawRun : shorten));
    fill(button, isWhole ? "Show less" : label).ariaExpanded = isWhole;
  };
  show(false);
  return fill(node, body, button);
}

// Neither cuts a surrogate pair in two.
const startOf = (text, { characters, lines }) =>
  text
    .slice(0, characters)
    .split("\n", lines)
    .join("\n")
    .replace(/(?<=.)[\ud800-\udbff]$/s, "");

const endOf = (text, { characters, lines }) =>
  text
    .slice(-characters)
    .split("\n")
    .slice(-lines)
    .join("\n")
    .replace(/^[\udc00-\udfff]/, "");
