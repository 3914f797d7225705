// The list of exchanges, and its filters.

import { byId, countOf, duration, el, fill } from "./dom.js";
import { LEVELS, drawStanding, worstOf } from "./findings.js";
import { drawJob, findJobs, underHeadings } from "./jobs.js";
import { Rows } from "./rows.js";

const EXCHANGE_HEIGHT = 66;
const MILLISECONDS_BEFORE_SEARCH = 120;

export class ExchangeList {
  all = [];
  shown = [];
  #chosen = null;
  #hasDropped = false;
  #filters = { q: "", level: "", rule: "" };
  #search = null;

  // `onFiltered` is called when other filters have changed what is listed.
  constructor(source, { onSelect, onInput, onFiltered }) {
    Object.assign(this, { source, onFiltered });
    this.rows = new Rows(byId("exchanges"), {
      height: EXCHANGE_HEIGHT,
      draw: (item) => (item.isJob ? drawJob(item) : drawExchange(item)),
      redirect: (index, isClick) => this.#pastHeading(index, isClick),
      onSelect: (row, isClick) => {
        this.#chosen = row.id;
        onSelect(row, isClick);
      },
    });
    byId("filters").addEventListener("input", () =>
      onInput({ q: byId("search").value, level: byId("level").value, rule: byId("rule").value }),
    );
    byId("rule").addEventListener("blur", () => this.#listRules());
  }

  find = (id) => this.all.find((row) => row.id === id || (id && row.place === id));

  get isSearching() {
    return Boolean(this.#search && !this.#search.hasAnswer);
  }

  // Marks an exchange as the one that is being read, and says whether it is listed.
  choose(id) {
    this.#chosen = id;
    this.#filter();
    this.rows.reveal(Math.max(0, this.rows.index));
    return this.rows.index >= 0;
  }

  setFilters({ q, level, rule }) {
    const isNewText = q !== this.#filters.q;
    this.#filters = { q, level, rule };
    if (byId("search").value !== q) byId("search").value = q;
    byId("level").value = level;
    this.#listRules();
    byId("rule").value = rule;
    if (isNewText) this.#startSearch();
    this.#filter();
  }

  // Like a log, a list that is scrolled to its end stays there, unless that would move it under the pointer.
  update({ rows, openRows = [], first, isFresh, open }) {
    const kept = isFresh ? [] : this.all.filter((row) => row.serial >= first);
    if (!rows.length && !openRows.length && !isFresh && kept.length === this.all.length) return;
    const { box, items } = this.rows;
    const follows = !isFresh && this.rows.isAtEnd && !box.matches(":hover");
    const finished = new Set(rows.map((row) => row.id));
    const added = [...rows, ...openRows.filter((row) => !finished.has(row.id))];
    added.forEach(prepare);
    const dropped = items.filter((row) => row.serial < first).length;
    const scrollTop = box.scrollTop - dropped * EXCHANGE_HEIGHT;
    this.all = [...kept, ...added];
    if (open != null) this.all.sort((a, b) => a.time - b.time || a.id - b.id); // A row keeps its place when it ends.
    this.#hasDropped = first > 1;
    findJobs(this.all);
    if (isFresh) this.#startSearch();
    else if (rows.length) this.#searchOn();
    this.#listRules();
    this.#filter();
    if (follows) this.rows.reveal(this.rows.items.length - 1);
    else if (dropped) box.scrollTop = scrollTop;
  }

  // The proxy is gone, so nothing more is known of the exchanges that were open. They come back if it does.
  disconnect() {
    const open = this.all.filter((row) => row.isOpen);
    for (const row of open)
      prepare(Object.assign(row, { isOpen: false, leftOpen: "open when the proxy was last seen" }));
    if (open.length) this.#filter();
  }

  // A click on a job opens its newest exchange, and the keys pass over it.
  #pastHeading(index, isClick) {
    const { items } = this.rows;
    if (!items[index].isJob) return index;
    if (isClick) return items.findLastIndex((row) => row.job === items[index]);
    return index > 0 && index < this.rows.index ? index - 1 : index + 1;
  }

  // A row has only the start of its last message, so the source is asked about the rest.
  #startSearch() {
    this.#search?.stop.abort();
    const terms = this.#filters.q.toLowerCase().matchAll(/"([^"]*)"?|\S+/g);
    const words = Array.from(terms, ([word, phrase = word]) => phrase.trim().replace(/\s+/g, " ")).filter(Boolean);
    this.#search = words.length ? { words, found: {}, after: 0, stop: new AbortController() } : null;
    this.#searchOn();
  }

  async #searchOn() {
    const search = this.#search;
    if (!search || search.isBusy) return;
    search.isBusy = true;
    await new Promise((resolve) => setTimeout(resolve, MILLISECONDS_BEFORE_SEARCH));
    const latest = () => this.all.reduce((most, row) => Math.max(most, row.serial ?? 0), 0);
    try {
      while (search === this.#search && search.after < latest()) {
        const { words, after, stop } = search;
        const reached = latest();
        Object.assign(search.found, await this.source.search(words, after, stop.signal));
        search.after = reached;
      }
    } catch {
      // Either the user has typed on, or the top bar says that the server is gone.
    }
    const isFirstAnswer = !search.hasAnswer;
    Object.assign(search, { isBusy: false, hasAnswer: true });
    if (search !== this.#search) return;
    this.#filter();
    if (isFirstAnswer) this.onFiltered();
  }

  #filter() {
    const { level, rule } = this.#filters;
    const { words = [], found } = this.#search ?? {};
    const verdicts = LEVELS.includes(level) ? LEVELS.slice(0, LEVELS.indexOf(level) + 1) : [level];
    const hasLevel = { stalled: (row) => row.stall, open: (row) => row.isOpen }[level];
    const shown = this.all.filter(
      (row) =>
        (!rule || rule in row.rules) &&
        (!level || (hasLevel ? hasLevel(row) : verdicts.includes(row.verdict))) &&
        words.every((word) => row.words.includes(word) || found[row.id]?.includes(word)),
    );
    const items = underHeadings((this.shown = shown));
    this.rows.show(
      items,
      items.findIndex((row) => !row.isJob && row.id === this.#chosen),
    );
    const total = countOf(this.all.length, "exchange");
    const count = shown.length === this.all.length ? total : `${shown.length.toLocaleString("en")} of ${total}`;
    const tally = LEVELS.map((level) => {
      const number = shown.filter((row) => row.verdict === level).length;
      return number > 0 && el(`span.tally.${level}`, { title: `With ${level}s at worst` }, number.toLocaleString("en"));
    });
    fill(
      byId("count"),
      el("span", this.isSearching ? "Searching…" : [count, this.#hasDropped && " (the latest)"]),
      tally,
    );
  }

  #listRules() {
    const [menu, chosen] = [byId("rule"), this.#filters.rule];
    const isInUse = menu === document.activeElement && menu.length > 1 && menu.value === chosen;
    if (isInUse) return; // New options would close it in the user's hand.
    const counts = new Map(chosen ? [[chosen, 0]] : []);
    for (const rule of this.all.flatMap((row) => Object.keys(row.rules))) counts.set(rule, (counts.get(rule) ?? 0) + 1);
    const options = [...counts].sort().map(([rule, count]) => el("option", { value: rule }, `${rule} (${count})`));
    fill(menu, el("option", { value: "" }, "Any rule"), options).value = chosen;
  }
}

function prepare(row) {
  const isUnjudged = row.unchecked || row.leftOpen;
  const without = row.isOpen ? "open" : isUnjudged ? "unchecked" : row.differs ? "differs" : "clean";
  row.verdict = worstOf(row.faults.map((rule) => row.rules[rule])) ?? without;
  const words = [row.name, row.route, row.status, row.dialect, row.model, row.prompt, row.scenarios, row.form];
  row.words = [...words, ...Object.keys(row.rules)].join(" ").toLowerCase();
}

// What an open exchange is doing now. A stall that has ended is another matter.
export function silenceOf({ seconds, lastOutput, stalls, hasEnded }) {
  if (hasEnded) return { tone: "open", words: "the reply has ended, but not its connection" };
  if (lastOutput == null) return { tone: "open", words: `no output yet, after ${duration(seconds)}` };
  if (stalls.at(-1)?.[1] !== seconds) return { tone: "open", words: "streaming" };
  return { tone: "stall", words: `no output for ${duration(seconds - lastOutput)}` };
}

export const dialectsOf = ({ clientDialect, dialect }) => [clientDialect, dialect].filter(Boolean).join(" → ");

function drawExchange(row) {
  const byLevel = LEVELS.flatMap((level) => row.faults.filter((rule) => row.rules[rule] === level));
  const rules = row.standing ? row.faults : byLevel; // A test puts what is new first.
  const plain = {
    unchecked: !row.leftOpen && `not checked: ${row.unchecked}`,
    differs: "differs from its twin",
    clean: row.scenarios ? "no finding" : "clean",
  };
  const found = rules.length
    ? [
        el(`span.level.${row.rules[rules[0]]}`, row.rules[rules[0]]),
        el("code", rules[0]),
        drawStanding(row.standing),
        rules.length > 1 && el("small", `+${rules.length - 1}`),
      ]
    : el("small", plain[row.verdict]);
  const now = row.isOpen && silenceOf(row);
  const stall = row.stall && now?.tone !== "stall" && el("span.level.stall", `stalled ${duration(row.stall)}`);
  const tries = row.tries > 1 && `${row.tries} tries`;
  const facts = [
    !row.scenarios && !row.job && dialectsOf(row),
    tries,
    row.status,
    row.seconds != null && duration(row.seconds),
  ];
  const turn = (row.job || row.conversation?.turn > 1) && el("span.form", `turn ${row.conversation.turn}`);
  return el(
    `div.exchange.${row.verdict}.${row.job ? "in-job" : ""}.${now?.tone === "stall" ? "silent" : ""}`,
    el("div", el("b", row.name), turn, el("small.aside", facts.filter(Boolean).join(" · "))),
    el("div", row.form && el("span.form", row.form), el("span.prompt", row.prompt || row.route)),
    el(
      "div",
      now && el(`span.level.now.${now.tone}`, now.words),
      row.leftOpen && el("small", row.leftOpen),
      stall,
      found,
    ),
  );
}
