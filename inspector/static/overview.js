// A test's report, from its verdict down.

import { drawCuts } from "./cuts.js";
import { countOf, el } from "./dom.js";
import { drawBlame, drawFix, drawStanding, drawTranscript } from "./findings.js";
import { drawScenarios, linkTo } from "./scenarios.js";
import { drawSides } from "./wire.js";

const TONES = { pass: "clean", fail: "error" };
const MOST_PLACES = 8;
const NO_PUPPET = "These test the server's parsers and its prompt, and need a puppet. `wirelint puppet` makes one.";

const heading = (title, count) => el("h3", title, el("small", count));

export const section = (name, title, count, ...content) => el(`section.${name}`, heading(title, count), content);

export const folded = (name, title, count, ...content) =>
  el(`details.${name}`, el("summary", heading(title, count)), content);

// `actionsFor` gives the buttons that export a cause's example.
export function drawReport(report, actionsFor) {
  const { causes, fixed, needPuppet, remarks } = report;
  const unjudged = [...report.unjudged];
  if (needPuppet.length) unjudged.push({ verdict: "not run", reason: NO_PUPPET, places: asPlaces(needPuppet) });
  const group = (draw, standing, title) => {
    const found = causes.filter((cause) => cause.standing === standing);
    const cards = found.map((cause) => drawCause(cause, report, actionsFor));
    return found.length > 0 && draw(standing, title, countOf(found.length, "cause"), drawIndex(found, cards), cards);
  };
  const skipped = unjudged.reduce((sum, { places }) => sum + places.length, 0);
  const scenarios = drawScenarios(
    report.scenarios.map((one) => [one]),
    ["Verdict"],
  );
  return el(
    "div.report",
    drawResult(
      report,
      fixed.length > 0 && el("p", `Fixed since the baseline: ${countOf(fixed.length, "cause")}`),
      needPuppet.length > 0 && el("p", `Not run without a puppet: ${countOf(needPuppet.length, "scenario")}`),
    ),
    group(section, "new", "New failures"),
    group(section, "accepted", "Added to the baseline"),
    fixed.length > 0 &&
      section(
        "fixed",
        "Fixed",
        `${countOf(fixed.length, "cause")}, which --update-baseline takes out of the baseline`,
        fixed.map(drawFixed),
      ),
    group(folded, "known", "Known failures"),
    skipped > 0 && section("unjudged", "Not judged", countOf(skipped, "scenario"), unjudged.map(drawUnjudged)),
    group(folded, "minor", "Findings that do not fail the run"),
    folded("all", "Every scenario", report.scenarios.length, scenarios),
    el(
      "ul.remarks",
      remarks.map((remark) => el("li", remark)),
    ),
  );
}

export const drawResult = ({ words, tally, subject, stopped }, ...more) =>
  el(
    `header.result.${TONES[words] ?? "warning"}`,
    el("h2", words.toUpperCase()),
    el("div", el("b", tally), el("p", subject), stopped && el("p", `Stopped early: ${stopped}`), more),
  );

const modesOf = ({ modes }) => (modes.length === 1 ? `only as a ${modes[0]}` : modes.join(" and "));

// With many causes, one line each says what is wrong before any scrolling.
function drawIndex(causes, cards) {
  const drawLine = (cause, at) => {
    const onclick = () => cards[at].scrollIntoView();
    const parts = [el("span.level", cause.level), el("code", cause.rule), el("span.message", cause.message)];
    return el(`button.${cause.level}`, { onclick }, parts, el("small", countOf(cause.places.length, "scenario")));
  };
  return causes.length > 2 && el("nav.findings", causes.map(drawLine));
}

function drawCause(cause, report, actionsFor) {
  const { level, message, sides, excerpt, transcript, fix, why, places, exchange, rerun, curl } = cause;
  const sweep = report.scenarios.find(({ id }) => id === cause.strip);
  return el(
    `article.cause.finding.${level}`,
    el(
      "h4",
      el("span.level", level),
      el("code", cause.rule),
      el("small", [cause.part, modesOf(cause)].filter(Boolean).join(" · ")),
      drawStanding(cause.standing),
      drawBlame(cause.blame),
      exchange && el("div.actions", linkTo(cause, "Open the exchange"), actionsFor(cause)),
    ),
    el("p.message", message),
    sides ? drawSides(sides) : !transcript && excerpt && el("pre.bytes", excerpt),
    transcript && drawTranscript(transcript),
    sweep && drawCuts(sweep, cause),
    el(
      "dl",
      drawFix(fix),
      why && [el("dt", "Why"), el("dd", why)],
      [el("dt", "In"), el("dd.places", drawPlaces(places))],
      rerun && [el("dt", "Rerun"), el("dd", el("code.rerun", { tabindex: 0, title: "Click to select it all" }, rerun))],
      !exchange && curl && [el("dt", "curl"), el("dd", el("details", el("summary", "Show"), el("pre.bytes", curl)))],
    ),
  );
}

function drawPlaces(places) {
  const links = places.map((place) => linkTo(place, el("code", place.scenario)));
  const rest = links.slice(MOST_PLACES);
  return [
    links.slice(0, MOST_PLACES),
    rest.length > 0 && el("details", el("summary", `${rest.length} more`), el("div.places", rest)),
  ];
}

const asPlaces = (scenarios) => scenarios.map((scenario) => ({ scenario }));

const drawFixed = (cause) =>
  el(
    "article.finding.clean",
    el("h4", drawStanding("fixed"), el("code", cause.rule), el("small", cause.part)),
    el("p.message", cause.message),
    el("div.places", drawPlaces(asPlaces(cause.scenarios))),
  );

const drawUnjudged = ({ verdict, reason, places }) =>
  el(
    "article.finding.unchecked",
    el("h4.places", el("span.level", verdict), drawPlaces(places)),
    el("p.message", reason),
  );
