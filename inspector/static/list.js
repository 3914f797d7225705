// The list of exchanges, and its filters.

import { byId, countOf, duration, el, fill } from "./dom.js";
import { LEVELS, worstOf } from "./findings.js";
import { Rows } from "./rows.js";

const EXCHANGE_HEIGHT = 66;

export class ExchangeList {
  all = [];
  #chosen = null;
  #hasDropped = false;

  constructor(onSelect) {
    this.rows = new Rows(byId("exchanges"), {
      height: EXCHANGE_HEIGHT,
      draw: drawExchange,
      onSelect: (row, isClick) => onSelect((this.#chosen = row), isClick),
    });
    byId("filters").addEventListener("input", () => {
      this.#filter();
      this.rows.reveal(Math.max(0, this.rows.index));
    });
    byId("rule").addEventListener("blur", () => this.#listRules());
  }

  // Like a log, a list that is scrolled to its end stays there.
  update({ rows, first, isFresh }) {
    if (!rows.length && !isFresh) return;
    const follows = !isFresh && this.rows.isAtEnd;
    for (const row of rows) {
      row.verdict = worstOf(Object.values(row.rules)) ?? (row.unchecked ? "unchecked" : "clean");
      const words = [row.name, row.route, row.status, row.dialect, row.model, row.prompt, row.scenario];
      row.words = [...words, ...Object.keys(row.rules)].join(" ").toLowerCase();
    }
    const dropped = this.rows.items.filter((row) => row.id < first).length;
    const scrollTop = this.rows.box.scrollTop - dropped * EXCHANGE_HEIGHT;
    this.all = [...(isFresh ? [] : this.all.filter((row) => row.id >= first)), ...rows];
    this.#hasDropped = first > 1;
    this.#listRules();
    this.#filter();
    if (follows) this.rows.reveal(this.rows.items.length - 1);
    else if (dropped) this.rows.box.scrollTop = scrollTop;
  }

  #filter() {
    const [level, rule] = [byId("level").value, byId("rule").value];
    const words = byId("search").value.toLowerCase().split(/\s+/);
    const verdicts = LEVELS.includes(level) ? LEVELS.slice(0, LEVELS.indexOf(level) + 1) : [level];
    const shown = this.all.filter(
      (row) =>
        (!rule || rule in row.rules) &&
        (!level || verdicts.includes(row.verdict)) &&
        words.every((word) => row.words.includes(word)),
    );
    this.rows.show(shown, shown.indexOf(this.#chosen));
    const total = countOf(this.all.length, "exchange");
    const count = shown.length === this.all.length ? total : `${shown.length.toLocaleString("en")} of ${total}`;
    const tally = LEVELS.map((level) => {
      const number = shown.filter((row) => row.verdict === level).length;
      return number > 0 && el(`span.tally.${level}`, { title: `With ${level}s at worst` }, number.toLocaleString("en"));
    });
    fill(byId("count"), el("span", count, this.#hasDropped && " (the latest)"), tally);
  }

  #listRules() {
    const menu = byId("rule");
    if (menu === document.activeElement && menu.length > 1) return; // New options would close it in the user's hand.
    const chosen = menu.value;
    const counts = new Map(chosen ? [[chosen, 0]] : []);
    for (const rule of this.all.flatMap((row) => Object.keys(row.rules))) counts.set(rule, (counts.get(rule) ?? 0) + 1);
    const options = [...counts].sort().map(([rule, count]) => el("option", { value: rule }, `${rule} (${count})`));
    fill(menu, el("option", { value: "" }, "Any rule"), options).value = chosen;
  }
}

function drawExchange(row) {
  const rules = LEVELS.flatMap((level) => Object.keys(row.rules).filter((rule) => row.rules[rule] === level));
  const found = rules.length
    ? [el("span.level", row.verdict), el("code", rules[0]), rules.length > 1 && el("small", `+${rules.length - 1}`)]
    : el("small", row.unchecked ? `not checked: ${row.unchecked}` : "clean");
  const facts = [row.scenario?.[1] ?? row.dialect, row.status, row.seconds != null && duration(row.seconds)];
  return el(
    `div.exchange.${row.verdict}`,
    el("div", el("b", row.name), el("small.aside", facts.filter(Boolean).join(" · "))),
    el("div", el("span.prompt", row.prompt || row.route)),
    el("div", found),
  );
}
