// A sweep as one strip: a column for each token limit, with a mark for the stream and one for the body.

import { addressOf } from "./address.js";
import { el } from "./dom.js";
import { worstOf } from "./findings.js";

const MODES = ["stream", "body"];

// With a `rule`, and maybe a `part`, only that is marked. `current` is the id of the exchange that is being read.
export function drawCuts({ id, cuts }, { rule, part, current } = {}) {
  const counts = (one) => (rule ? one.rule === rule && (part ?? one.part) === one.part : one.level !== "note");
  const faulty = cuts.filter((cut) => MODES.some((mode) => cut[mode]?.findings.some(counts))).length;
  if (!cuts.length || (part != null && !faulty)) return null;
  let hasGrey = false;
  const drawMark = (cut, mode) => {
    if (!cut[mode]) return el("span.cut", { title: "not sent" });
    const { exchange, status, findings } = cut[mode];
    const level = worstOf(findings.filter(counts).map(({ level }) => level));
    const rules = [...new Set(findings.map(({ rule }) => rule))].join(", ");
    const title = `${mode}, limit ${cut.limit}: ${rules || (status === 200 ? "no finding" : `status ${status}`)}`;
    const href = addressOf({ place: exchange, tab: "compare" });
    const isSound = status === 200 && findings.every(({ level }) => level === "note");
    const tone = level ?? (isSound ? "sound" : "unchecked");
    hasGrey ||= tone === "unchecked";
    return el(
      `a.cut.${tone}`,
      { href, title, "aria-label": title, "aria-current": exchange === current },
      level && "✕",
    );
  };
  const drawColumn = (cut, at) =>
    el(
      `div.${at && cut.limit > cuts[at - 1].limit + 1 ? "after-gap" : ""}`,
      el("small", cut.limit),
      el("code", cut.token.replaceAll("\n", "↵").replaceAll(" ", "·")),
      MODES.map((mode) => drawMark(cut, mode)),
    );
  const labels = el(
    "div.labels",
    el("small", "limit"),
    el("code"),
    MODES.map((mode) => el("small", mode)),
  );
  const columns = cuts.map(drawColumn);
  return el(
    "figure.cuts",
    el(
      "figcaption",
      `${rule ?? "A fault"} at `,
      el("b", `${faulty} of ${cuts.length} cuts`),
      ` of ${id}`,
      hasGrey && ". Grey ones have another fault, or were refused.",
    ),
    el("div.strip", labels, columns),
  );
}
