// The comparison tab of a test's exchange: one finding, its place in a sweep, and the pairs that show it.

import { addressOf } from "./address.js";
import { drawCuts } from "./cuts.js";
import { el, fill } from "./dom.js";
import { drawFinding, drawTranscript } from "./findings.js";
import { Pair } from "./pair.js";

export class CompareTab {
  node = el("div.reading.comparison");

  show(detail, row, scenarios, fault) {
    const isHere = ({ stream, body }) => [stream?.exchange, body?.exchange].includes(row.place);
    Object.assign(this, { detail, row, sweep: scenarios.find(({ cuts }) => cuts.some(isHere)) });
    this.reveal(detail.findings.find(({ signature }) => signature === fault));
  }

  // The pair that shows the finding comes first.
  reveal(finding) {
    const { findings, comparisons, transcript, reply } = this.detail;
    // A row of replies or requests already shows the two values. One of a prompt may hold many differences.
    const briefly = (one) => (comparisons.some(({ kind }) => kind === "heard") ? one : { ...one, sides: null });
    const pairs = comparisons.map((one) => {
      const options = { labels: labelsOf(one, finding), findings: findings.map(briefly), fold: "short" };
      const pair = new Pair(one.pair, options);
      return { isChosen: Boolean(finding && pair.point(finding)), node: el(`div.${one.kind}`, pair.node) };
    });
    fill(
      this.node,
      finding && drawFinding(pairs.some(({ isChosen }) => isChosen) ? briefly(finding) : finding),
      this.sweep && drawCuts(this.sweep, finding && { ...finding, signatures: [finding.signature] }, this.row.place),
      transcript && drawTranscript(transcript),
      pairs.toSorted((a, b) => b.isChosen - a.isChosen).map(({ node }) => node),
      !pairs.length && new Pair(reply).node,
    );
  }
}

function labelsOf({ pair, own, other }, finding) {
  const href = other && addressOf({ place: other, tab: "compare", fault: finding?.signature });
  const drawLabel = (label, at) =>
    at === own ? [label, el("span.remark", " (this exchange)")] : el("a", { href }, label);
  return other ? pair.labels.map(drawLabel) : pair.labels;
}
