// A sweep as one strip: a column for each token limit, with a mark for the stream and one for the body.

import { addressOf } from "./address.js";
import { el } from "./dom.js";
import { worstOf } from "./findings.js";

const MODES = ["stream", "body"];

// With a `cause`, only its `signatures` are marked. `current` is the exchange that is being read.
export function drawCuts({ id, cuts, findings: counted }, cause, current) {
  const isMarked = (one) => (cause ? cause.signatures.includes(one.signature) : one.level !== "note");
  const markedIn = (cut) => MODES.flatMap((mode) => cut[mode]?.findings.filter(isMarked) ?? []);
  const faulty = cuts.filter((cut) => markedIn(cut).length).length;
  if (!cuts.length) return null;
  const counts = ({ signature }) => counted.some((one) => one.signature === signature && one.standing !== "fixed");
  let hasGrey = false;
  const drawMark = (cut, mode) => {
    if (!cut[mode]) return el("span.cut", { title: "not sent" });
    const { exchange, status, findings } = cut[mode];
    const marked = findings.filter(isMarked);
    const level = worstOf(marked.map(({ level }) => level));
    const names = findings.map(({ signature }) => signature).join(", ");
    const title = `${mode}, limit ${cut.limit}: ${names || (status === 200 ? "no finding" : `status ${status}`)}`;
    const href = addressOf({ place: exchange, tab: "compare", fault: marked[0]?.signature });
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
      `${cause?.rule ?? "A fault"} at `,
      el("b", `${faulty} of ${cuts.length} cuts`),
      ` of ${id}.`,
      faulty > 0 && !cuts.flatMap(markedIn).some(counts) && " That scenario allows it, and does not fail for it.",
      hasGrey && " Grey ones have another fault, or were refused.",
    ),
    el("div.strip", labels, columns),
  );
}
