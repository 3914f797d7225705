// A table of scenarios, with a column for each report. A row opens to say what was found.

import { addressOf } from "./address.js";
import { drawCuts } from "./cuts.js";
import { el } from "./dom.js";
import { drawStanding, drawTranscript } from "./findings.js";

const VERDICTS = {
  fail: ["error", "fail"],
  known: ["warning", "known failure"],
  pass: ["clean", "pass"],
  unsupported: ["unchecked", "unsupported"],
  inconclusive: ["unchecked", "inconclusive"],
};

export function drawTable(heads, rows) {
  const table = el(
    "div.table",
    el(
      "div.cells.heads",
      heads.map((head) => el("div", head)),
    ),
    rows,
  );
  table.style.setProperty("--columns", heads.length - 1);
  return el("div.scroller", table);
}

// What is inside is drawn only when it is opened.
export function drawRow(cells, drawInside) {
  const row = el(
    "details",
    el(
      "summary.cells",
      cells.map((cell) => el("div", cell)),
    ),
  );
  row.addEventListener("toggle", () => row.append(el("div.cells.inside", drawInside())), { once: true });
  return row;
}

// Each row has one scenario's outcome in each report.
export function drawScenarios(rows, names) {
  const drawScenario = (outcomes) =>
    drawRow([el("code", outcomes[0].id), ...outcomes.map(drawVerdict)], () => [
      el("div.remark", outcomes[0].summary),
      outcomes.map((outcome) => el("div", drawFound(outcome))),
    ]);
  return drawTable(["Scenario", ...names], rows.map(drawScenario));
}

export const nameOf = ({ rule, part }) => (part ? `${rule} (${part})` : rule);

function drawVerdict({ verdict, shifts = [], findings }) {
  if (!verdict) return el("small", "not run");
  const [tone, words] = VERDICTS[verdict];
  const faults = findings.filter(({ level }) => level !== "note");
  const unique = new Map(faults.map((one) => [`${nameOf(one)} ${one.standing}`, one]));
  return [
    el(`span.level.${tone}`, words),
    shifts.map((shift) => drawStanding(shift)),
    [...unique.values()].map((one) => el("small.fault", nameOf(one), drawStanding(one.standing))),
  ];
}

function drawFound(scenario) {
  const { id, reason, findings, exchange, cuts, transcript } = scenario;
  const drawLine = (one) =>
    el(
      `p.${one.level ?? "clean"}`,
      one.level && el("span.level", one.level),
      [" ", linkTo(one, el("code", one.signature)), drawStanding(one.standing), " ", one.message],
    );
  return [
    reason && el("p", reason),
    findings.map(drawLine),
    transcript && drawTranscript(transcript),
    cuts && drawCuts(scenario),
    exchange && el("p", el("a", { href: addressOf({ place: exchange, q: id }) }, "Its exchanges")),
  ];
}

export const linkTo = ({ exchange, signature }, label) =>
  exchange ? el("a", { href: addressOf({ place: exchange, fault: signature }) }, label) : label;
