// Several tests' reports side by side. Each has a `column`, whose rows line up with those of the others.

import { countOf, el } from "./dom.js";
import { drawStanding } from "./findings.js";
import { drawResult, folded, section } from "./overview.js";
import { drawRow, drawScenarios, drawTable, nameOf } from "./scenarios.js";

const BY_RULE = "is of an early release, whose findings name no part of a reply. So only rules and modes are compared.";

export function drawComparison(reports) {
  const names = reports.map(({ name }) => name);
  const rowsOf = (key) => reports[0].column[key].map((_, at) => reports.map(({ column }) => column[key][at]));
  const causes = rowsOf("causes");
  const { differing = [], alike = [] } = Object.groupBy(rowsOf("scenarios"), ([{ differs }]) =>
    differs ? "differing" : "alike",
  );
  const drawColumn = (report, at) =>
    drawResult(report, drawShifts(report.column), el("a", { href: `#report-${at + 1}` }, report.name));
  const early = reports.find(({ column }) => !column.hasParts);
  const table = drawTable(["Cause", ...names], causes.map(drawAcross));
  return el(
    "div.report.compared",
    el("div.results", reports.map(drawColumn)),
    early && el("p.remark", `${early.name} ${BY_RULE}`),
    causes.length > 0 && section("rules", "Errors and warnings", countOf(causes.length, "cause"), table),
    section(
      "differing",
      "Scenarios that differ",
      differing.length,
      differing.length > 0 && drawScenarios(differing, names),
    ),
    folded("alike", "Scenarios that agree", alike.length, drawScenarios(alike, names)),
  );
}

function drawShifts({ scenarios }) {
  const drawCount = (shift) => {
    const count = scenarios.filter(({ shifts }) => shifts.includes(shift)).length;
    return count > 0 && drawStanding(shift, ` in ${countOf(count, "scenario")}`);
  };
  return el("p.shifts", ["worse", "better"].map(drawCount));
}

// One cause in each report. It is gone from one only if that has judged, in full, every scenario that had it.
function drawAcross(cells) {
  const drawCell = (cell, at) => {
    const { level, scenarios, judged, total, fixed } = cell;
    const better = fixed > 0 && drawStanding("better", ` in ${fixed}`);
    if (scenarios.length) {
      const isNew = cell.new > 0 && !cells[at - 1].scenarios.length;
      const worse = isNew ? drawStanding("new") : cell.new > 0 && drawStanding("worse", ` in ${cell.new}`);
      const unjudged = Math.max(judged, scenarios.length) < total && el("small", "not all were judged");
      return [el(`span.level.${level}`, countOf(scenarios.length, "scenario")), worse, better, unjudged];
    }
    if (!judged) return el("small", "not judged");
    if (judged < total) return [el("small", `none in the ${judged} of ${total} that were judged`), better];
    return [el("span.level.clean", "none"), fixed > 0 && drawStanding("fixed")];
  };
  const drawInside = ({ message, scenarios }) =>
    el(
      "div",
      scenarios.length > 0 && [
        el("p", message),
        el(
          "p.places",
          scenarios.map((id) => el("code", id)),
        ),
      ],
    );
  return drawRow([el("code", nameOf(cells[0])), ...cells.map(drawCell)], () => [el("div"), cells.map(drawInside)]);
}
