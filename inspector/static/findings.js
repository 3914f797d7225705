// A finding in full, and the line of an event that it belongs under.

import { el } from "./dom.js";
import { drawSides } from "./wire.js";

export const LEVELS = ["error", "warning", "note"];

export const worstOf = (levels) => LEVELS.find((level) => levels.includes(level));

const OUTCOMES = {
  silent: "silently wrong",
  "silent-finish": "wrong finish",
  "silent-usage": "wrong usage",
  flagged: "flags the call",
  ok: "unaffected",
};

const BLAMES = { server: "the server", client: "the client", model: "the model" };

export const drawBlame = (blame) => blame in BLAMES && el("span.blame", `blame: ${BLAMES[blame]}`);

const STANDINGS = {
  new: ["error", "new"],
  known: ["warning", "known"],
  accepted: ["warning", "added to the baseline"],
  allowed: ["unchecked", "allowed by the script"],
  fixed: ["clean", "fixed"],
  worse: ["error", "worse"],
  better: ["clean", "better"],
};

// How a test's finding, or a scenario, stands against the baseline or the run before.
export const drawStanding = (standing, ...more) =>
  standing in STANDINGS && el(`span.standing.${STANDINGS[standing][0]}`, STANDINGS[standing][1], more);

// A client's command and what it printed.
export function drawTranscript({ command, status, stdout, stderr }) {
  const drawPart = (label, text) =>
    el("div", el("h5", label), el("pre.bytes", text.trimEnd() || el("i.remark", "nothing")));
  return el(
    "div.transcript",
    drawPart(status == null ? "Command, which did not exit" : `Command, which exited with status ${status}`, command),
    el("div.outputs", drawPart("Standard output", stdout), drawPart("Standard error", stderr)),
  );
}

export const drawFix = (fix) => fix && [el("dt", "Fix"), ...fix.split("\n").map((line) => el("dd", line))];

export function drawFinding(finding, mode) {
  const { level, rule, count, message, why, fix, repair, clients, blame, sides, standing } = finding;
  return el(
    `section.finding.${level}`,
    el(
      "h4",
      el("span.level", level),
      el("code", rule),
      count > 1 && el("small", `first of ${count.toLocaleString("en")}`),
      drawStanding(standing),
      drawBlame(blame),
    ),
    el("p.message", message),
    sides && drawSides(sides),
    el(
      "dl",
      drawFix(fix),
      [el("dt", "Why"), el("dd", why)],
      repair && [el("dt", ["repair", "rescue"].includes(mode) ? "Repaired" : "Repair"), el("dd", repair)],
      clients.length > 0 && [el("dt", "Clients"), el("dd", drawClients(clients))],
    ),
  );
}

// Clients that do the same, in the same words, share a line.
function drawClients(clients) {
  const groups = Map.groupBy(clients, ({ outcome, words }) => `${outcome} ${words}`);
  const lines = [...groups.values()].map((group) => {
    const { outcome, words } = group[0];
    const label = el(`b.${outcome === "ok" ? "clean" : "error"}`, OUTCOMES[outcome] ?? outcome);
    return el("li", label, " ", group.map(({ client }) => client).join(", "), words && el("q", words));
  });
  const harmed = clients.filter(({ outcome }) => outcome !== "ok").length;
  const count = harmed ? `${harmed} of ${clients.length} went wrong` : `None of ${clients.length} went wrong`;
  const summary = el("summary", `${count} on wirelint's own example of this fault. None was run on this exchange.`);
  return el("details", summary, el("ul.clients", lines));
}

// A finding names only a key, which may stand in several places. -1 means that it stands in none.
export function lineOf(finding, lines) {
  const isAboutCalls = /tool|call/.test(finding.rule);
  const fit = ({ change, value, depth }) =>
    (change ? 100 : 0) + (value && finding.message.includes(value) ? 50 : 0) + (isAboutCalls ? depth : -depth);
  const places = [...lines.keys()].filter((at) => finding.field && lines[at].key === finding.field);
  return places.reduce((best, at) => (fit(lines[at]) > fit(lines[best]) ? at : best), places[0] ?? -1);
}
