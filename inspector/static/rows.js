// A list box that draws only the rows in view, so that its length costs nothing.

import { el } from "./dom.js";

const SPARE_ROWS = 6;

export class Rows {
  items = [];
  index = -1;

  // `draw` makes the element for an item, and `onSelect` hears of each choice of the user's. `redirect` gives the index
  // to choose in place of one, such as a heading's.
  constructor(box, { height, draw, onSelect, redirect = (index) => index }) {
    Object.assign(this, { box, height, draw, onSelect, redirect, sheet: el("div.sheet") });
    box.classList.add("rows");
    box.setAttribute("role", "listbox");
    box.tabIndex = 0;
    box.replaceChildren(this.sheet);
    box.addEventListener("scroll", () => this.#paint());
    box.addEventListener("keydown", (event) => this.#onKey(event));
    // A click would be lost whenever the rows are drawn anew, or move, between the press and the release.
    this.sheet.addEventListener("mousedown", (event) => {
      const row = event.target.closest("[role=option]");
      if (!row || event.button) return;
      event.preventDefault();
      box.focus({ focusVisible: false });
      this.select(row.ariaPosInSet - 1, true);
    });
    new ResizeObserver(() => this.#resized()).observe(box);
  }

  get isAtEnd() {
    return this.box.scrollTop + this.box.clientHeight >= this.items.length * this.height - 2;
  }

  show(items, index = -1) {
    Object.assign(this, { items, index });
    this.sheet.style.height = `${items.length * this.height}px`;
    this.#paint();
  }

  select(index, isClick = false) {
    if (!this.items.length) return;
    const wanted = Math.max(0, Math.min(index, this.items.length - 1));
    this.index = this.redirect(wanted, isClick);
    if (wanted !== this.index) this.reveal(wanted);
    this.reveal(this.index);
    this.onSelect(this.items[this.index], isClick);
  }

  // A step scrolls as little as it can, and a jump puts the row in the middle.
  reveal(index) {
    const { box, height } = this;
    const top = index * height;
    const nearest = Math.max(top + height - box.clientHeight, Math.min(box.scrollTop, top));
    box.scrollTop = Math.abs(nearest - box.scrollTop) > 2 * height ? top - (box.clientHeight - height) / 2 : nearest;
    this.#paint();
  }

  #wasHidden = true;

  #resized() {
    if (this.#wasHidden && this.index >= 0) this.reveal(this.index);
    else this.#paint();
    this.#wasHidden = !this.box.clientHeight;
  }

  #paint() {
    const { box, height, items } = this;
    const first = Math.max(0, Math.floor(box.scrollTop / height) - SPARE_ROWS);
    const last = first + Math.ceil(box.clientHeight / height) + 2 * SPARE_ROWS;
    box.removeAttribute("aria-activedescendant");
    const rows = items.slice(first, last).map((item, offset) => {
      const at = first + offset;
      const row = this.draw(item, at);
      Object.assign(row, { id: `${box.id}-${at}`, role: "option", ariaSelected: at === this.index });
      Object.assign(row, { ariaPosInSet: at + 1, ariaSetSize: items.length });
      Object.assign(row.style, { top: `${at * height}px`, height: `${height}px` });
      if (at === this.index) box.setAttribute("aria-activedescendant", row.id);
      return row;
    });
    this.sheet.replaceChildren(...rows);
  }

  #onKey(event) {
    const page = Math.floor(this.box.clientHeight / this.height) - 1;
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity }[
      event.key
    ];
    if (step === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    this.select(this.index + step);
  }
}
