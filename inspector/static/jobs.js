// An agent's job: the exchanges that are turns of one conversation, and the size of its prompt from turn to turn.

import { countOf, el } from "./dom.js";

const MOST_BARS = 120;

// Gives each row its `job`, or null if no other exchange goes with it. `rows` are in the order of time.
export function findJobs(rows) {
  const byKey = new Map();
  for (const row of rows) {
    const { key, opening, tools, turn } = row.conversation ?? {};
    if (!key) continue;
    const alike = byKey.get(key) ?? byKey.set(key, []).get(key);
    // A first turn does not show yet which run of the task it is. The second takes the latest with the same tools.
    const unclaimed = (job) => !job.opening && job.rows[0].conversation.tools === tools;
    const isRetry = (job) => unclaimed(job) && job.rows.at(-1).status >= 400;
    const found =
      turn === 1
        ? alike.slice(-1).find(isRetry)
        : (alike.findLast((job) => job.opening === opening) ?? alike.findLast(unclaimed));
    row.job = found ?? { isJob: true, rows: [] };
    if (!found) alike.push(row.job);
    row.job.opening = opening;
    row.job.rows.push(row);
  }
  for (const row of rows) if (row.job?.rows.length === 1) row.job = null;
}

// The rows as the list has them: each job's together under its heading, where its first one stands.
export function underHeadings(rows) {
  const groups = Map.groupBy(rows, (row) => row.job ?? row);
  return [...groups].flatMap(([first, members]) => (first.isJob ? [first, ...members] : members));
}

export function drawJob({ rows }) {
  const { conversation, model, clientDialect, dialect } = rows.at(-1);
  const facts = [model, clientDialect ?? dialect, conversation.toolCount && countOf(conversation.toolCount, "tool")];
  const bars = rows.some(({ tokens }) => tokens) && el("span.bars", { "aria-hidden": "true" }, barsOf(rows));
  return el(
    "div.job",
    el("div", el("strong", conversation.task || "A conversation")),
    el("div", el("small", facts.filter(Boolean).join(" · "))),
    el("div", el("small", countOf(conversation.turn, "turn")), bars),
  );
}

const tokensOf = (number) => number.toLocaleString("en");

function promptOf({ tokens }) {
  if (!tokens) return "no usage sent";
  const [prompt, cached] = tokens;
  return `${tokensOf(prompt)} tokens, ${cached == null ? "cache not reported" : `${tokensOf(cached)} cached`}`;
}

// A prompt only grows, unless the client has compacted it or the server has cut it.
function shrinkage(row) {
  const { rows } = row.job;
  const before = rows.slice(0, rows.indexOf(row)).findLast(({ tokens }) => tokens);
  return row.tokens && before && before.tokens[0] > row.tokens[0] ? [before.tokens[0] - row.tokens[0], before] : null;
}

// With `onPick` the bars are buttons, and those around `current` are the ones that are drawn.
function barsOf(rows, current, onPick) {
  const most = rows.reduce((most, { tokens }) => Math.max(most, tokens?.[0] ?? 0), 1);
  const end = Math.max(MOST_BARS, current ? rows.indexOf(current) + MOST_BARS / 2 : rows.length);
  return rows
    .slice(0, end)
    .slice(-MOST_BARS)
    .map((row) => {
      const [prompt, cached] = row.tokens ?? [0, 0];
      const title = `Turn ${row.conversation.turn}: ${promptOf(row)}`;
      const pick = onPick && {
        title,
        "aria-label": title,
        "aria-current": row === current,
        onclick: () => onPick(row),
      };
      const node = el(`${onPick ? "button" : "span"}.bar.${shrinkage(row) ? "shrunk" : ""}`, pick ?? {}, el("i"));
      node.style.setProperty("--prompt", prompt / most);
      node.style.setProperty("--cached", prompt ? (cached ?? 0) / prompt : 0);
      return node;
    });
}

export function drawPrompts(row, onPick) {
  if (!row.job?.rows.some(({ tokens }) => tokens)) return null;
  const [fewer, before] = shrinkage(row) ?? [];
  return el(
    "figure.prompts",
    el("div.bars", barsOf(row.job.rows, row, onPick)),
    el(
      "figcaption",
      el("b", `Turn ${row.conversation.turn}'s prompt: `),
      row.isOpen && !row.tokens ? "not counted yet" : promptOf(row),
      fewer && el("span.warning", `. That is ${tokensOf(fewer)} fewer than in turn ${before.conversation.turn}`),
      el("small", "A bar for each exchange of the job. Its solid part was cached."),
    ),
  );
}
