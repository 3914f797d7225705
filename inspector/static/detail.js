// One exchange: its facts, its findings, and the tabs.

import { compareTab } from "./compare.js";
import { byteSize, countOf, duration, el, fill } from "./dom.js";
import { EventsTab, changeOf } from "./events.js";
import { exportButtons } from "./exports.js";
import { LEVELS, drawFinding } from "./findings.js";
import { silenceOf } from "./list.js";
import { drawTries, replyTab, requestTab } from "./reading.js";

export const TABS = ["events", "reply", "request", "compare"];
const MILLISECONDS_BEFORE_LOADING = 150;
const REST_FACTOR = 4;

export class Detail {
  row = null;
  events = null;
  #tab = "";
  #loading = null;
  #view = null;
  #nextLoad = 0;

  // `scenarioOf` gives a test's scenario by its id.
  constructor(node, source, { onBack, onTab, scenarioOf }) {
    Object.assign(this, { node, source, onBack, onTab, scenarioOf });
  }

  clear(...message) {
    this.#leave(null);
    fill(this.node, el("header", this.#backButton()), el("p.empty", message));
  }

  async open(row) {
    const signal = this.#leave(row);
    const say = (text) => signal.aborted || fill(this.node, this.#header(row, false), el("p.empty", text));
    const timer = setTimeout(say, MILLISECONDS_BEFORE_LOADING, "Loading…");
    try {
      await this.#load();
    } catch (error) {
      say(error.message);
    } finally {
      clearTimeout(timer);
    }
  }

  // Takes the newest row of an exchange that was open. Its events are fetched again only if there may be more.
  refresh(row) {
    const view = this.#view;
    this.row = row;
    if (view?.detail.steps.at(-1).kind !== "open") return;
    if (row.isOpen) this.events.showTime(row.seconds, row.stalls);
    this.#showState();
    const hasNews = !row.isOpen || !row.size || row.size !== view.detail.size;
    if (hasNews && performance.now() >= this.#nextLoad) this.#load().catch(() => {}); // The next row tries again.
  }

  // Without a name, it shows the tab that has the cause.
  showTab(name) {
    this.#tab = name;
    if (!this.#view) return;
    const { names, tabs, panels, detail } = this.#view;
    const best = detail.findings[0]?.sides || (this.row.differs && !detail.findings.length) ? "compare" : "events";
    const index = names.indexOf(names.includes(name) ? name : best);
    const losesFocus = [...tabs, ...panels].some(
      (node, at) => at % names.length !== index && node.contains(document.activeElement),
    );
    const scenario = this.scenarioOf(this.row.scenarios?.[0]);
    const draw = [() => this.events.node, replyTab, requestTab, compareTab][index];
    if (!panels[index].firstChild) panels[index].append(draw(detail, this.row, scenario));
    tabs.forEach((tab, at) => {
      Object.assign(tab, { ariaSelected: at === index, tabIndex: at === index ? 0 : -1 });
      panels[at].hidden = at !== index;
    });
    if (losesFocus) tabs[index].focus();
  }

  focus() {
    const panel = this.#view?.panels.find((one) => !one.hidden);
    (panel?.contains(this.events.node) ? this.events.rows.box : panel)?.focus();
  }

  hop(direction) {
    this.onTab("events");
    this.events?.hop(direction);
  }

  #leave(row) {
    this.#loading?.abort();
    this.#loading = new AbortController();
    Object.assign(this, { row, events: null });
    this.#view = null;
    return this.#loading.signal;
  }

  // The proxy lays an exchange out while it relays, so a long one is fetched less often.
  async #load() {
    const [{ signal }, began] = [this.#loading, performance.now()];
    this.#nextLoad = Infinity;
    try {
      const detail = await this.source.part(this.row, "detail", signal);
      if (!signal.aborted) this.#draw(detail);
    } finally {
      this.#nextLoad = performance.now() + REST_FACTOR * (performance.now() - began);
    }
  }

  #draw(detail) {
    const { findings, steps } = detail;
    findings.sort((a, b) => LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level));
    if (!steps.length) {
      const cards = findings.map((finding) => drawFinding(finding, detail.mode));
      fill(this.node, this.#header(this.row, false), el("div.reading", el("p.remark", detail.remark), cards));
      this.#view = null;
      return;
    }
    const [isFirst, hadFocus] = [!this.#view, this.node.contains(document.activeElement)];
    const view = (this.#view ??= this.#frame());
    view.detail = detail;
    this.events.show(detail);
    this.#showState();
    const gaps = detail.gaps.map((gap) => el("p.verdict.unchecked", gap));
    fill(view.found, this.#findings(findings), gaps, drawTries(detail.tries));
    const tab = this.#tab;
    if (isFirst) {
      this.showTab("events");
      const stall = steps.findIndex((step) => step.stall);
      const first = findings.find(({ level }) => level !== "note" || stall < 0)?.step ?? (stall < 0 ? 1 : stall);
      this.events.rows.select(steps.at(-1).kind === "open" ? steps.length - 1 : first);
    } else if (view.panels[1].firstChild) {
      fill(view.panels[1], replyTab(detail));
    }
    this.showTab(tab);
    if (isFirst && hadFocus) this.focus();
  }

  // What can be clicked is made once, so that an open exchange's updates do not take it from under the pointer.
  #frame() {
    const names = TABS.filter((name) => name !== "compare" || this.row.scenarios);
    const drawTab = (name, at) => {
      const onkeydown = ({ key }) => {
        const step = { ArrowRight: 1, ArrowLeft: names.length - 1 }[key];
        if (step) this.onTab(names[(at + step) % names.length]);
      };
      return el("button", { role: "tab", id: `tab-${name}`, onclick: () => this.onTab(name), onkeydown }, name);
    };
    const tabs = names.map(drawTab);
    const panels = names.map((name, at) =>
      el("div", { role: "tabpanel", "aria-labelledby": `tab-${name}`, tabindex: at ? 0 : -1 }),
    );
    const [header, now, found, summary] = [this.#header(this.row, true), el("p"), el("div.found"), el("p")];
    this.events = new EventsTab();
    fill(this.node, header, now, found, el("div.tabs", el("div", { role: "tablist" }, tabs), summary), panels);
    return { names, tabs, panels, header, now, found, summary };
  }

  #showState() {
    const { header, now, summary, detail } = this.#view;
    header.querySelector(".meta").replaceWith(drawFacts(this.row));
    fill(summary, summaryOf(detail));
    now.hidden = !this.row.isOpen;
    if (now.hidden) return;
    const { tone, words } = silenceOf(this.row);
    fill(now, el("b", `Open: ${words}.`), tone === "stall" && whereItStopped(detail.steps, this.row.lastOutput));
    now.className = `now ${tone}`;
  }

  #backButton = () => el("button.back", { onclick: this.onBack }, "‹ List");

  #header(row, isLoaded) {
    const buttons = exportButtons(this.source, row, isLoaded);
    return el("header", this.#backButton(), el("h2", row.name), el("div.actions", buttons), drawFacts(row));
  }

  #findings(findings) {
    const { unchecked, differs, isOpen } = this.row;
    if (!findings.length) {
      if (unchecked) return el("p.verdict.unchecked", `Not checked: ${unchecked}`);
      if (differs) return el("p.verdict.differs", "No findings of its own, but it differs from its twin");
      return !isOpen && el("p.verdict.clean", "No findings");
    }
    const lines = findings.map(({ level, rule, message, event, count, step, sides }) => {
      const onclick = () => {
        this.onTab(sides ? "compare" : "events");
        this.events.rows.select(step);
        this.events.panel.scrollIntoView({ block: "nearest" });
      };
      // An open exchange's findings are drawn anew as it grows, so a press must do what a click does.
      const place = [event && `event ${event.toLocaleString("en")}`, count > 1 && `×${count.toLocaleString("en")}`];
      const parts = [el("span.level", level), el("code", rule), el("span.message", message)];
      return el(
        `button.${level}`,
        { onclick, onmousedown: onclick },
        parts,
        el("small", place.filter(Boolean).join(" ")),
      );
    });
    return el("div.findings", { role: "group", "aria-label": "Findings" }, lines);
  }
}

function whereItStopped(steps, lastOutput) {
  const last = steps.findLast(({ kind }) => ["text", "reasoning", "call"].includes(kind));
  const since = steps.slice(1, -1).filter((step) => step.at > lastOutput && step !== last).length;
  return [
    last && [
      ` The last was ${last.kind === "call" ? "a call" : last.kind}, in event ${last.number}: `,
      el("code", last.gist),
      ".",
    ],
    since ? ` Since then: ${countOf(since, "event")} without output, such as keep-alives.` : " Nothing has come since.",
  ];
}

function drawFacts(row) {
  const facts = [
    row.scenarios && `${row.scenarios[0]}: ${row.outcome.replace("known", "known failure")}`,
    row.route,
    row.status,
    row.dialect,
    row.model,
    row.seconds != null && duration(row.seconds),
    row.time && new Date(row.time * 1000).toLocaleString(),
  ];
  return el(
    "p.meta",
    facts.filter(Boolean).map((fact) => el("span", fact)),
  );
}

function summaryOf({ steps, size, mode }) {
  const events = steps.findLast((step) => step.number)?.number;
  const [stalls, changes] = [(step) => step.stall, changeOf].map((test) => steps.filter(test).length);
  const parts = [
    events && countOf(events, "event"),
    byteSize(size),
    stalls && countOf(stalls, "stall"),
    changes && `${countOf(changes, "change")} ${mode ? `in ${mode} mode` : "if repaired"}`,
  ];
  return parts.filter(Boolean).join(" · ");
}
