// A table of scenarios, with a column for each report. A row opens to say what was found.

import { addressOf } from "./address.js";
import { drawCuts } from "./cuts.js";
import { el } from "./dom.js";

const VERDICTS = {
  fail: ["error", "fail"],
  known: ["warning", "known failure"],
  pass: ["clean", "pass"],
  unsupported: ["unchecked", "unsupported"],
  inconclusive: ["unchecked", "inconclusive"],
};

// Each scenario's id, with its outcome in each report. That is undefined where it was not run.
export function outcomesOf(reports) {
  const outcomes = new Map();
  reports.forEach(({ scenarios }, at) => {
    for (const scenario of scenarios) {
      if (!outcomes.has(scenario.id))
        outcomes.set(
          scenario.id,
          Array.from(reports, () => undefined),
        );
      outcomes.get(scenario.id)[at] = scenario;
    }
  });
  return [...outcomes];
}

export const faultsOf = (scenario) =>
  [...new Set(scenario.findings.filter(({ level }) => level !== "note").map(({ rule }) => rule))].sort();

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

export function drawScenarios(rows, names) {
  const drawScenario = ([id, outcomes]) =>
    drawRow([el("code", id), ...outcomes.map(drawVerdict)], () => [
      el("div.remark", outcomes.find(Boolean).summary),
      outcomes.map((outcome) => el("div", outcome && drawFound(outcome))),
    ]);
  return drawTable(["Scenario", ...names], rows.map(drawScenario));
}

function drawVerdict(scenario) {
  if (!scenario) return el("small", "not run");
  const [tone, words] = VERDICTS[scenario.verdict];
  return [el(`span.level.${tone}`, words), el("small", faultsOf(scenario).join(", "))];
}

function drawFound(scenario) {
  const { id, reason, findings, exchange } = scenario;
  const drawLine = ({ level, rule, message, exchange }) =>
    el(`p.${level}`, el("span.level", level), " ", linkTo(exchange, el("code", rule)), " ", message);
  return [
    reason && el("p", reason),
    findings.map(drawLine),
    drawCuts(scenario),
    exchange && el("p", el("a", { href: addressOf({ place: exchange, q: id }) }, "Its exchanges")),
  ];
}

export const linkTo = (exchange, label) =>
  exchange ? el("a", { href: addressOf({ place: exchange }) }, label) : label;
