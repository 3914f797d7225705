// Wire text, laid out and compared. It is never parsed, so broken JSON, repeated keys and long numbers stay as sent.

import { countOf, el } from "./dom.js";

const LONGEST_WIRE = 200_000;
const MOST_LINES = 4000;
const DEEPEST_INDENT = 24;
const MOST_COMPARISONS = 4_000_000;
const JSON_TOKEN = /"[^"\\]*(?:\\[^][^"\\]*)*"?|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/g;
const BYTES_TOKEN = /\w+|[^]/gu;
const LINE_TOKEN = /[^\n]+|\n/g;

// Each line is {depth, parts, key, value, text}. A part is a class and some text.
export function layOut(wire) {
  const text = wire.slice(0, LONGEST_WIRE);
  const lines = /^\s*(\{|\[(?!DONE))/.test(text) ? jsonLines(text) : text.split(/\r\n?|\n/).flatMap(fieldLines);
  const shown = lines.slice(0, MOST_LINES);
  if (shown.length < lines.length || text.length < wire.length) {
    shown.push({ depth: 0, parts: [["remark", "The rest is too long to lay out. It is in the capture."]] });
  }
  for (const line of shown)
    line.text = line.parts
      .map(([, part]) => part)
      .join("")
      .replace(/,$/, "");
  return shown;
}

function fieldLines(line) {
  const [, name, value] = line.match(/^(data: ?)(\{.*)$/s) ?? [];
  if (!name) return line ? [{ depth: 0, parts: [["plain", line]] }] : [];
  const lines = jsonLines(value);
  lines[0].parts.unshift(["plain", "data: "]);
  return lines;
}

function jsonLines(text) {
  const lines = [];
  const tokens = text.match(JSON_TOKEN);
  let depth = 0;
  let line = null;
  tokens.forEach((token, at) => {
    if (token === "}" || token === "]") [depth, line] = [Math.max(0, depth - 1), null];
    if (!line) lines.push((line = { depth, parts: [] }));
    if (token[0] === '"' && tokens[at + 1] === ":") {
      line.key = token.slice(1, -1);
      line.parts.push(["key", token]);
    } else if (/^[{}[\],:]/.test(token)) {
      line.parts.push(["mark", token === ":" ? ": " : token]);
    } else {
      line.parts.push([token[0] === '"' ? "string" : "literal", line.value ? ` ${token}` : token]);
      line.value = token;
    }
    if (token === "{" || token === "[") [depth, line] = [depth + 1, null];
    else if (token === ",") line = null;
  });
  return lines;
}

export function drawLine(line) {
  const parts = line.parts.map(([kind, text]) => el(`span.${kind}`, text));
  const node = el(`div.line.${line.change ?? ""}`, parts);
  node.style.setProperty("--depth", Math.min(line.depth, DEEPEST_INDENT));
  return node;
}

// One list of lines, in which those that only one side has are "removed" or "added".
export function unified(before, after) {
  const texts = (lines) => lines.map((line) => `${line.depth} ${line.text}`);
  return edits(texts(before), texts(after)).map(([change, at]) => ({
    ...(change === "added" ? after : before)[at],
    change,
  }));
}

// The exact bytes, with each line's end drawn. What `other` lacks is marked as `change`.
export function drawBytes(wire, other, change) {
  return el("pre.bytes", marked(wire, other, change));
}

// Two values by their labels, side by side, with what each has that the other lacks.
export function drawSides(sides) {
  const [first, second] = Object.entries(sides);
  const side = ([label, text], [, other], change) =>
    el("div", el("h5", label), el("pre.bytes", text ? marked(text, other, change) : el("i.remark", "nothing")));
  const [left, right] = "Expected" in sides ? ["added", "removed"] : ["changed", "changed"]; // Either may be wrong.
  return el("div.sides", side(first, second, left), side(second, first, right));
}

function marked(wire, other, change) {
  const withLineEnds = (text) => text.split("\n").map((part, at) => [at > 0 && el("span.newline", "\n"), part]);
  const [text, beside] = [wire, other ?? wire].map((one) => one.slice(0, LONGEST_WIRE));
  const spans = runsOf(text, beside).map((run) => el(run.isOwn ? `mark.${change}` : "span", withLineEnds(run.text)));
  const rest = wire.length - LONGEST_WIRE;
  return [spans, rest > 0 && el("span.remark", ` and ${countOf(rest, "more character")}`)];
}

// The text in pieces, of which those that `other` lacks are its own. Long texts are compared line by line.
export function runsOf(text, other) {
  const byWord = [text, other].map((one) => one.match(BYTES_TOKEN) ?? []);
  const [rows, columns] = middleOf(...byWord);
  const [tokens, others] =
    rows * columns <= MOST_COMPARISONS ? byWord : [text, other].map((one) => one.match(LINE_TOKEN) ?? []);
  const runs = [];
  for (const [edit, at] of edits(tokens, others)) {
    if (edit === "added") continue;
    if (runs.at(-1)?.isOwn !== Boolean(edit)) runs.push({ isOwn: Boolean(edit), text: "" });
    runs.at(-1).text += tokens[at];
  }
  return runs;
}

// How much of each list is left without the start and the end that they share, and how long those two are.
function middleOf(before, after) {
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return [before.length - head - tail, after.length - head - tail, head, tail];
}

// The fewest edits that turn one list into another, each as a change and an index into its own side.
function edits(before, after) {
  const [rows, columns, head, tail] = middleOf(before, after);
  const table = rows * columns <= MOST_COMPARISONS ? new Uint16Array((rows + 1) * (columns + 1)) : null;
  const common = (row, column) => (table ? table[row * (columns + 1) + column] : 0);
  const agree = (row, column) => table && row < rows && column < columns && before[head + row] === after[head + column];
  for (let row = table ? rows - 1 : -1; row >= 0; row--) {
    for (let column = columns - 1; column >= 0; column--) {
      table[row * (columns + 1) + column] = agree(row, column)
        ? common(row + 1, column + 1) + 1
        : Math.max(common(row + 1, column), common(row, column + 1));
    }
  }
  const found = Array.from({ length: head }, (_, at) => [null, at]);
  for (let [row, column] = [0, 0]; row < rows || column < columns;) {
    if (agree(row, column)) {
      found.push([null, head + row++]);
      column++;
    } else if (column === columns || (row < rows && common(row + 1, column) >= common(row, column + 1))) {
      found.push(["removed", head + row++]);
    } else {
      found.push(["added", head + column++]);
    }
  }
  for (let at = before.length - tail; at < before.length; at++) found.push([null, at]);
  return found;
}
