// The events of a response along its time, with the silences between them.

import { duration, el } from "./dom.js";

const SLOTS = 600;
const SHORTEST_STALL = 1;
const STALL_FACTOR = 8;
const MOST_LABELS = 40;

// Gives each step its `gap` since the one before, and marks as a `stall` one that is far above the stream's pace.
// The wait for the first output is the prompt being read, and is no stall.
export function findStalls(steps) {
  const timed = steps.filter((step) => step.at != null);
  timed.forEach((step, at) => (step.gap = step.at - (at ? timed[at - 1].at : 0)));
  const firstOutput = timed.findIndex((step) => ["text", "reasoning", "call", "body"].includes(step.kind));
  const later = firstOutput < 0 ? timed.slice(-1) : timed.slice(firstOutput + 1);
  const gaps = Float64Array.from(later, (step) => step.gap)
    .filter((gap) => gap > 0)
    .sort();
  const usual = gaps.length > 2 ? gaps[(gaps.length - 1) >> 1] : 0;
  for (const step of later) step.stall = step.gap >= Math.max(SHORTEST_STALL, STALL_FACTOR * usual);
  return timed[firstOutput]?.at;
}

export class Timeline {
  constructor(steps, firstOutput, onPick) {
    const total = steps.at(-1).at;
    let time = 0;
    this.places = steps.map((step, at) => (total ? (time = step.at ?? time) / total : at / (steps.length - 1)));
    this.cursor = el("i.cursor");
    const stalls = steps.filter((step) => step.stall).sort((a, b) => b.gap - a.gap);
    const track = el(
      "div.track",
      { onclick: (event) => onPick(this.#nearest(event.clientX, track.getBoundingClientRect())) },
      firstOutput > 0 && stretch("wait", 0, firstOutput / total, `first output after ${duration(firstOutput)}`),
      stalls
        .slice(0, MOST_LABELS)
        .map(({ at, gap }) => stretch("stall", (at - gap) / total, gap / total, `stall of ${duration(gap)}`)),
      this.#ticks(steps),
      steps.map((step, at) => step.level && placed(el(`i.flag.${step.level}`), this.places[at])),
      this.cursor,
    );
    const labels = total ? [0, 1, 2, 3, 4].map((n) => (n ? duration((total * n) / 4) : "0")) : [NO_TIMING];
    const axis = el(
      "div.axis",
      labels.map((label) => el("span", label)),
    );
    // The list of events says all of this too, and is what the keyboard reaches.
    this.node = el("div.timeline", { "aria-hidden": "true" }, track, axis);
  }

  point(index) {
    placed(this.cursor, this.places[index]);
  }

  // One tick a slot, however many events share it.
  #ticks(steps) {
    const slots = new Map();
    steps.forEach(({ kind, raw }, at) => {
      const slot = Math.round(this.places[at] * SLOTS);
      if (raw != null && kind !== "end" && !["finish", "error"].includes(slots.get(slot))) slots.set(slot, kind);
    });
    return [...slots].map(([slot, kind]) => placed(el(`i.tick.k-${kind}`), slot / SLOTS));
  }

  #nearest(x, { left, width }) {
    const distance = (at) => Math.abs(this.places[at] - (x - left) / width);
    return this.places.reduce((best, _, at) => (distance(at) < distance(best) ? at : best), 0);
  }
}

const NO_TIMING = "No timing was recorded, so the events are evenly spaced.";

function placed(node, fraction) {
  node.style.left = `${fraction * 100}%`;
  return node;
}

function stretch(kind, start, length, label) {
  const node = placed(el(`div.stretch.${kind}`, { title: label }, el("span", label)), start);
  node.style.width = `${length * 100}%`;
  return node;
}
