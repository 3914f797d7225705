// The events tab: the timeline, the list of events, and the chosen one with its findings.

import { duration, el, fill } from "./dom.js";
import { drawFinding, lineOf, worstOf } from "./findings.js";
import { Rows } from "./rows.js";
import { Timeline } from "./timeline.js";
import { drawBytes, drawLine, layOut, unified } from "./wire.js";

const STEP_HEIGHT = 24;
const STEP_NAMES = {
  head: "Response head",
  end: "End of the response",
  open: "Now",
  body: "Body",
  comment: "Between events",
};

export class EventsTab {
  steps = [];
  panel = el("div.event", { tabindex: 0, "aria-label": "Event" });
  timeline = new Timeline((at) => this.rows.select(at));

  #sides = el("div.sides-of", { role: "group", "aria-label": "Whose events" });
  #showsClient = false;

  constructor() {
    const box = el("div", { id: "steps", "aria-label": "Events" });
    this.rows = new Rows(box, { height: STEP_HEIGHT, draw: drawStep, onSelect: (step) => this.#open(step) });
    this.node = el("div.events", el("div.above", this.#sides, this.timeline.node), box, this.panel);
  }

  // An open exchange is shown again as it grows. Whoever is at its end stays there, unless they have scrolled away.
  show(detail) {
    const { findings, mode, firstOutput, stalls, clientSteps } = (this.detail = detail);
    const [{ index, isAtEnd }, { steps }] = [this.rows, detail];
    const wasAtNow = this.steps[index]?.kind === "open";
    this.#showsClient &&= Boolean(clientSteps);
    Object.assign(this, { steps: this.#showsClient ? clientSteps : steps, mode, firstOutput });
    for (const step of steps) step.findings = null;
    for (const finding of findings) if (finding.step != null) (steps[finding.step].findings ??= []).push(finding);
    this.steps.forEach((step, at) => {
      step.index = at;
      step.level = step.findings && worstOf(step.findings.map(({ level }) => level));
    });
    this.#drawSides();
    this.rows.index = Math.min(wasAtNow ? Infinity : index, this.steps.length - 1);
    this.showTime(steps.at(-1).at, stalls);
    if (wasAtNow && isAtEnd) this.rows.reveal(this.rows.index);
    if (index >= 0 && this.steps.at(-1).kind !== "open") this.#open(this.steps[this.rows.index]);
  }

  // `step` is one of the server's.
  reveal({ step }) {
    if (this.#showsClient) this.#switchSide(false);
    this.rows.select(step);
  }

  #switchSide(showsClient) {
    this.#showsClient = showsClient;
    this.rows.index = -1;
    this.show(this.detail);
    this.rows.select(1);
  }

  // Where the client's events cannot be set beside the server's, as after a translation, each side has its own list.
  #drawSides() {
    this.#sides.hidden = !this.detail.clientSteps;
    this.timeline.node.hidden = this.#showsClient;
    const drawSide = (label, at) => el("button", { onclick: () => this.#switchSide(at > 0) }, label);
    if (!this.#sides.firstChild) fill(this.#sides, ["The server sent", "The client got"].map(drawSide));
    [...this.#sides.children].forEach((button, at) => (button.ariaPressed = this.#showsClient === at > 0));
  }

  // A stall is marked on the step that ends it.
  showTime(seconds, stalls) {
    const [{ rows }, { steps }] = [this, this.detail];
    steps.at(-1).at = seconds;
    for (const step of steps) step.stall = null;
    for (const [start, end] of stalls) {
      const ending = (end < seconds && steps.find((step) => step.at >= end)) || steps.at(-1);
      ending.stall = end - start;
    }
    this.timeline.show(steps, this.firstOutput, stalls);
    rows.show(this.steps, rows.index);
    if (this.steps[rows.index]?.kind === "open") this.#open(this.steps[rows.index]);
    else if (rows.index >= 0) this.timeline.point(rows.index);
  }

  #open(step) {
    const { raw, delivered } = step;
    const findings = step.findings ?? [];
    const hadFocus = this.panel.contains(document.activeElement);
    const lines = delivered == null ? layOut(raw) : unified(layOut(raw ?? ""), layOut(delivered));
    const nodes = lines.map((line) => [drawLine(line)]);
    const unplaced = [];
    for (const finding of findings) {
      const at = lineOf(finding, lines);
      const isReplaced = lines[at]?.change === "removed" && lines[at + 1]?.change === "added";
      nodes[at]?.[0].classList.add("pinned", finding.level);
      (nodes[isReplaced ? at + 1 : at] ?? unplaced).push(drawFinding(finding, this.mode));
    }
    fill(this.panel, this.#heading(step), unplaced, el("div.code", nodes), this.#bytes(step));
    if (hadFocus) this.panel.focus({ preventScroll: true });
    this.panel.scrollTop = 0;
    const pinned = !unplaced.length && this.panel.querySelector(".pinned");
    if (pinned) this.panel.scrollTop = pinned.offsetTop - this.panel.clientHeight / 4;
    this.timeline.point(step.index);
  }

  #heading(step) {
    const name = step.number ? `Event ${step.number.toLocaleString("en")}` : STEP_NAMES[step.kind];
    const change = changeOf(step);
    const how = this.mode ? `in ${this.mode} mode` : "if repaired";
    return el(
      "h3",
      step.raw == null ? "New event" : (name ?? "Unfinished event"),
      step.at != null && el("small", `at ${duration(step.at)}`),
      step.stall && el("small.warning", `after ${duration(step.stall)} without output`),
      change && el(`span.change.${change}`, `${change} ${how}`),
    );
  }

  #bytes({ kind, raw, delivered }) {
    if (["head", "end", "open"].includes(kind)) return null;
    const side = (label, wire, other, change) => [
      el("h5", label),
      wire ? drawBytes(wire, other, change) : el("p.remark", "Nothing in this event"),
    ];
    if (delivered == null) return side("Bytes", raw);
    return [
      side("Upstream bytes", raw, delivered, "removed"),
      side(this.mode ? "Delivered bytes" : "Bytes that repair mode would deliver", delivered, raw ?? "", "added"),
    ];
  }
}

export function changeOf({ raw, delivered }) {
  if (delivered == null) return null;
  return raw == null ? "added" : delivered ? "changed" : "dropped";
}

const oneLine = (text) => text.replaceAll("\n", "\\n");

function drawStep(step) {
  const change = changeOf(step);
  return el(
    `div.step.${step.level ?? ""}.${change === "dropped" ? "gone" : ""}`,
    el("span.number", step.number ?? (step.raw == null ? "+" : "")),
    el(`span.kind.k-${step.kind}`, step.kind),
    el("span.gist", oneLine(step.gist), step.becomes && el("span.becomes", ` → ${oneLine(step.becomes)}`)),
    step.level && el("span.level", step.level),
    change && el(`span.change.${change}`, change),
    step.stall
      ? el("span.time.stall", `+${duration(step.stall)}`)
      : step.at != null && el("span.time", duration(step.at)),
  );
}
