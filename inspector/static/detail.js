// One exchange: its facts, its findings, and the tabs.

import { byteSize, countOf, duration, el, fill } from "./dom.js";
import { EventsTab, changeOf } from "./events.js";
import { EXPORTS, runExport } from "./exports.js";
import { LEVELS, drawFinding } from "./findings.js";
import { replyTab, requestTab } from "./reading.js";

const TABS = ["Events", "Reply", "Request"];
const MILLISECONDS_BEFORE_LOADING = 150;

export class Detail {
  row = null;
  events = null;
  #tab = 0;
  #loading = null;
  #view = null;

  constructor(node, source, onBack) {
    Object.assign(this, { node, source, onBack });
  }

  clear(message) {
    this.#leave(null);
    fill(this.node, el("p.empty", message));
  }

  async open(row) {
    const signal = this.#leave(row);
    const say = (text) => signal.aborted || fill(this.node, this.#header(row), el("p.empty", text));
    const timer = setTimeout(say, MILLISECONDS_BEFORE_LOADING, "Loading…");
    try {
      const detail = await this.source.part(row, "detail", signal);
      if (!signal.aborted) this.#draw(row, detail);
    } catch (error) {
      say(error.message);
    } finally {
      clearTimeout(timer);
    }
  }

  showTab(index) {
    if (!this.#view) return;
    const { tabs, panels, makers } = this.#view;
    this.#tab = index;
    const losesFocus = [...tabs, ...panels].some(
      (node, at) => at % TABS.length !== index && node.contains(document.activeElement),
    );
    if (!panels[index].firstChild) panels[index].append(makers[index]());
    tabs.forEach((tab, at) => {
      Object.assign(tab, { ariaSelected: at === index, tabIndex: at === index ? 0 : -1 });
      panels[at].hidden = at !== index;
    });
    if (losesFocus) tabs[index].focus();
  }

  focus() {
    (this.#tab === 0 && this.events ? this.events.rows.box : this.#view?.panels[this.#tab])?.focus();
  }

  hop(direction) {
    this.showTab(0);
    this.events?.hop(direction);
  }

  #leave(row) {
    this.#loading?.abort();
    this.#loading = new AbortController();
    Object.assign(this, { row, events: null });
    this.#view = null;
    return this.#loading.signal;
  }

  #draw(row, detail) {
    const findings = detail.findings.toSorted((a, b) => LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level));
    if (!detail.steps.length) {
      const cards = findings.map((finding) => drawFinding(finding, detail.mode));
      fill(this.node, this.#header(row, detail), el("div.reading", el("p.remark", detail.remark), cards));
      return;
    }
    const hadFocus = this.node.contains(document.activeElement);
    const events = (this.events = new EventsTab({ ...detail, findings }));
    const onkeydown = ({ key }) => {
      const step = { ArrowRight: 1, ArrowLeft: TABS.length - 1 }[key];
      if (step) this.showTab((this.#tab + step) % TABS.length);
    };
    const tabs = TABS.map((name, at) =>
      el("button", { role: "tab", id: `tab-${at}`, onclick: () => this.showTab(at), onkeydown }, name),
    );
    const panels = TABS.map((_, at) =>
      el("div", { role: "tabpanel", "aria-labelledby": `tab-${at}`, tabindex: at ? 0 : -1 }),
    );
    this.#view = { tabs, panels, makers: [() => events.node, () => replyTab(detail), () => requestTab(detail)] };
    const bar = el("div.tabs", el("div", { role: "tablist" }, tabs), el("p", summaryOf(detail)));
    fill(this.node, this.#header(row, detail), this.#findings(row, findings), bar, panels);
    const tab = this.#tab;
    this.showTab(0);
    events.rows.select(findings[0]?.step ?? 1);
    this.showTab(tab);
    if (hadFocus) this.focus();
  }

  #header(row, detail) {
    const buttons = EXPORTS.map(({ name, label, key, hint }) => {
      const disabled = !detail?.steps.length || !this.source.has(row, name);
      const onclick = () => runExport(this.source, row, name);
      const spec = name === "report" ? "button.primary" : "button";
      return el(spec, { onclick, disabled, title: `${hint} (${key})`, "aria-keyshortcuts": key }, label);
    });
    const facts = [
      row.scenario?.join(": "),
      row.route,
      row.status,
      row.dialect,
      row.model,
      row.seconds != null && duration(row.seconds),
      row.time && new Date(row.time * 1000).toLocaleString(),
    ];
    return el(
      "header",
      el("button.back", { onclick: this.onBack }, "‹ List"),
      el("h2", row.name),
      el("div.actions", buttons),
      el(
        "p.meta",
        facts.filter(Boolean).map((fact) => el("span", fact)),
      ),
    );
  }

  #findings(row, findings) {
    if (!findings.length) {
      return el(
        `p.verdict.${row.unchecked ? "unchecked" : "clean"}`,
        row.unchecked ? `Not checked: ${row.unchecked}` : "No findings",
      );
    }
    const lines = findings.map(({ level, rule, message, event, count, step }) => {
      const onclick = () => {
        this.showTab(0);
        this.events.rows.select(step);
        this.events.panel.scrollIntoView({ block: "nearest" });
      };
      const place = [event && `event ${event.toLocaleString("en")}`, count > 1 && `×${count.toLocaleString("en")}`];
      const parts = [el("span.level", level), el("code", rule), el("span.message", message)];
      return el(`button.${level}`, { onclick }, parts, el("small", place.filter(Boolean).join(" ")));
    });
    return el("div.findings", { role: "group", "aria-label": "Findings" }, lines);
  }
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
