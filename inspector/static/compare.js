// The comparison tab of a test's exchange: what its findings compare, the two replies, and its place in a sweep.

import { addressOf } from "./address.js";
import { drawCuts } from "./cuts.js";
import { el } from "./dom.js";
import { drawReply } from "./reading.js";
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
    counterpart ? drawBoth(reply, counterpart) : [el("h5", "Reply"), drawReply(reply)],
  );
}

// The stream, or what the upstream sent, is on the left whichever of the two is being read.
function drawBoth(reply, { id, labels, reply: other }) {
  const link = el("a", { href: addressOf({ place: id, tab: "compare" }) }, labels[1]);
  const sides = [
    [[labels[0], el("small", " (this exchange)")], reply, other],
    [link, other, reply],
  ];
  if (["Body", "The client got"].includes(labels[0])) sides.reverse();
  const drawSide = ([label, own, beside]) =>
    el("div", el("h5", label), el("div.reply", drawReply(own, beside, "changed")));
  return el("div.sides.replies", sides.map(drawSide));
}
