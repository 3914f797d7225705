// The events of a response along its time, with the silences between them.

import { duration, el, fill } from "./dom.js";

const SLOTS = 600;
const MOST_LABELS = 40;

// The list of events says all of this too, and is what the keyboard reaches.
export class Timeline {
  cursor = el("i.cursor");
  #track = el("div.track");
  #axis = el("div.axis");
  node = el("div.timeline", { "aria-hidden": "true" }, this.#track, this.#axis);

  constructor(onPick) {
    this.#track.addEventListener("mousedown", ({ clientX }) =>
      onPick(this.#nearest(clientX, this.#track.getBoundingClientRect())),
    );
  }

  // `stalls` are pairs of a start and an end. Without a first output, all of the time is the wait for it.
  show(steps, firstOutput, stalls) {
    const total = steps.at(-1).at ?? 0;
    let time = 0;
    this.places = steps.map((step, at) => (total ? (time = step.at ?? time) / total : at / (steps.length - 1)));
    const longest = stalls.map(([start, end]) => [start, end - start]).sort((a, b) => b[1] - a[1]);
    const wait =
      firstOutput == null ? `no output in ${duration(total)}` : `first output after ${duration(firstOutput)}`;
    fill(
      this.#track,
      total > 0 && stretch("wait", 0, (firstOutput ?? total) / total, wait),
      longest
        .slice(0, MOST_LABELS)
        .map(([start, length]) => stretch("stall", start / total, length / total, `stall of ${duration(length)}`)),
      this.#ticks(steps),
      steps.map((step, at) => step.level && placed(el(`i.flag.${step.level}`), this.places[at])),
      this.cursor,
    );
    const labels = total ? [0, 1, 2, 3, 4].map((n) => (n ? duration((total * n) / 4) : "0")) : [NO_TIMING];
    fill(
      this.#axis,
      labels.map((label) => el("span", label)),
    );
  }

  point(index) {
    placed(this.cursor, this.places[index]);
  }

  // One tick a slot, however many events share it.
  #ticks(steps) {
    const slots = new Map();
    steps.forEach(({ kind, raw }, at) => {
      const slot = Math.round(this.places[at] * SLOTS);
      if (raw != null && !["end", "open"].includes(kind) && !["finish", "error"].includes(slots.get(slot)))
        slots.set(slot, kind);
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
