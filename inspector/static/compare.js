// The comparison tab of a test's exchange: what its findings compare, the two replies, and its place in a sweep.

import { addressOf } from "./address.js";
import { drawCuts } from "./cuts.js";
import { el } from "./dom.js";
import { Pair } from "./pair.js";
import { drawSides } from "./wire.js";

export function compareTab({ findings, reply, counterpart }, row, scenario) {
  const compared = findings.filter(({ sides }) => sides && !(counterpart && "Stream" in sides));
  const drawCompared = ({ level, rule, sides }) =>
    el(`section.${level}`, el("h4", el("span.level", level), " ", el("code", rule)), drawSides(sides));
  const isInSweep = scenario?.cuts.some(({ stream, body }) => [stream?.exchange, body?.exchange].includes(row.id));
  return el(
    "div.reading.comparison",
    isInSweep && drawCuts(scenario, { rule: (compared[0] ?? findings[0])?.rule, current: row.id }),
    compared.map(drawCompared),
    counterpart ? drawBoth(counterpart) : new Pair(reply).node,
  );
}

function drawBoth({ id, own, pair }) {
  const labels = pair.labels.map((label, at) =>
    at === own
      ? [label, el("span.remark", " (this exchange)")]
      : el("a", { href: addressOf({ place: id, tab: "compare" }) }, label),
  );
  return el("div.replies", new Pair(pair, { labels }).node);
}
