// One exchange: its facts, its findings, and the tabs.

import { CompareTab } from "./compare.js";
import { byteSize, countOf, duration, el, fill } from "./dom.js";
import { EventsTab, changeOf } from "./events.js";
import { exportButtons } from "./exports.js";
import { LEVELS, drawFinding, drawStanding } from "./findings.js";
import { drawPrompts } from "./jobs.js";
import { dialectsOf, silenceOf } from "./list.js";
import { ReplyTab, RequestTab } from "./reading.js";
import { drawTries } from "./tries.js";

export const TABS = ["events", "reply", "request", "compare"];
const MILLISECONDS_BEFORE_LOADING = 150;
const REST_FACTOR = 4;

export class Detail {
  row = null;
  events = null;
  fault = null; // In a test, the signature of the finding that is open.
  #tab = "";
  #loading = null;
  #view = null;
  #nextLoad = 0;
  #showsTries = null;

  // `scenarioOf` gives a test's scenario by its id, and `wanted` the address's `fault` and `rule`.
  constructor(node, source, { onBack, onTab, onPick, scenarioOf, wanted }) {
    Object.assign(this, { node, source, onBack, onTab, onPick, scenarioOf, wanted });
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
    const [view, before] = [this.#view, this.row];
    this.row = row;
    if (!view) return;
    this.#showPrompts();
    const isPartial = view.detail.steps.at(-1).kind === "open";
    if (isPartial && row.isOpen) this.events.showTime(row.seconds, row.stalls);
    if (row !== before || isPartial) this.#showState(); // The whole exchange may have come before its last row did.
    if (!isPartial || row.leftOpen) return;
    const hasNews = !row.isOpen || !row.size || row.size !== view.detail.size;
    if (hasNews && performance.now() >= this.#nextLoad) this.#load().catch(() => {}); // The next row tries again.
  }

  // Without a name, it shows the tab that `showFirst` has chosen.
  showTab(name) {
    this.#tab = name;
    const view = this.#view;
    if (!view) return;
    const { names, tabs, panels } = view;
    const index = names.indexOf(names.includes(name) ? name : view.firstTab);
    const losesFocus = [...tabs, ...panels].some(
      (node, at) => at % names.length !== index && node.contains(document.activeElement),
    );
    tabs.forEach((tab, at) => {
      Object.assign(tab, { ariaSelected: at === index, tabIndex: at === index ? 0 : -1 });
      panels[at].hidden = at !== index;
    });
    if (!panels[index].firstChild) this.#fillPanel(names[index], panels[index]);
    if (losesFocus) tabs[index].focus();
  }

  // Opens what most needs a look: the finding that was asked for, an error, a stall, or a job's newest turn.
  showFirst() {
    const view = this.#view;
    if (!view) return;
    const { findings, steps } = view.detail;
    const [stall, isLive] = [steps.findIndex((step) => step.stall), steps.at(-1).kind === "open"];
    const isLaterTurn = this.row.conversation?.turn > 1;
    const isUrgent = ({ level, isOwn }) =>
      level === "error" || (!isOwn && !isLaterTurn && (level !== "note" || stall < 0));
    const { fault, rule } = this.wanted();
    const asked = findings.find((one) => one.signature === fault) ?? findings.find((one) => one.rule === rule);
    const first = asked ?? (isLive ? null : findings.find(isUrgent));
    this.#choose(first);
    const isDiffering = this.row.differs && !findings.length;
    view.firstTab =
      first?.tab ?? (isDiffering ? "compare" : isLaterTurn && stall < 0 && !isLive ? "request" : "events");
    const wantedTab = this.#tab;
    this.showTab("events");
    const pinned = findings.find((one) => one.step != null && !one.isOwn)?.step;
    this.events.reveal({ step: first?.step ?? (isLive ? steps.length - 1 : stall < 0 ? (pinned ?? 1) : stall) });
    this.showTab(wantedTab);
    // Unasked, a finding's card would push the rest of a reply out of view.
    const isWanted = first && (first.tab !== "reply" || first === asked);
    if (isWanted && first.tab === this.#shownTab) this.#reveal(first);
  }

  focus() {
    const panel = this.#view?.panels.find((one) => !one.hidden);
    (panel?.contains(this.events.node) ? this.events.rows.box : panel)?.focus({ preventScroll: true });
  }

  // Moves to the next or the previous finding or stall, going round at the ends. The request's come first.
  hop(direction) {
    const view = this.#view;
    if (!view) return;
    const { findings, steps } = view.detail;
    const stops = [
      ...findings.filter(({ tab }) => tab === "request"),
      ...steps.flatMap((one, step) => (one.findings || one.stall ? [{ tab: "events", step }] : [])),
    ];
    const rankOf = (stop) => stop.step ?? stops.indexOf(stop) - stops.length;
    const shown = this.#shownTab === "request" && stops.find(({ rule }) => rule && rule === view.rule);
    const now = shown ? rankOf(shown) : this.#shownTab === "events" ? this.events.rows.index : -direction * Infinity;
    const inOrder = direction < 0 ? stops.toReversed() : stops;
    const next = inOrder.find((stop) => Math.sign(rankOf(stop) - now) === direction) ?? inOrder[0];
    if (next) this.#go(next);
  }

  get #shownTab() {
    return this.#view.names[this.#view.panels.findIndex((panel) => !panel.hidden)];
  }

  #go(finding) {
    this.onTab(finding.tab);
    this.#reveal(finding);
  }

  #choose(finding) {
    const { found, detail } = this.#view;
    this.fault = finding?.signature;
    found.querySelectorAll(".findings button").forEach((button, at) => {
      button.ariaCurrent = this.fault && detail.findings[at] === finding ? "true" : null;
      if (button.ariaCurrent) button.scrollIntoView({ block: "nearest" });
    });
  }

  #reveal(finding) {
    this.#view.rule = finding.rule;
    this.#choose(finding.signature ? finding : this.#view.detail.findings.find(({ step }) => step === finding.step));
    if (finding.step != null) this.events.reveal(finding);
    this.#view.readers[finding.tab]?.reveal(finding);
  }

  #fillPanel(name, panel) {
    const { detail, readers } = this.#view;
    if (name === "events") return panel.append(this.events.node);
    readers[name] = new { reply: ReplyTab, request: RequestTab, compare: CompareTab }[name]();
    readers[name].show(detail, this.row, this.row.scenarios?.map(this.scenarioOf), this.fault);
    panel.append(readers[name].node);
    if (name === "request") readers[name].revealNewest();
  }

  #leave(row) {
    this.#loading?.abort();
    this.#loading = new AbortController();
    Object.assign(this, { row, events: null, fault: null });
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
    if (!this.row.standing) findings.sort((a, b) => LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level));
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
    const showsTries = this.#showsTries ?? !this.row.job; // A job's turns have the same ones, and need the room.
    const tries = drawTries(detail, showsTries, (isOpen) => (this.#showsTries = isOpen));
    fill(view.found, this.#findings(findings), this.#fixed(), gaps, tries);
    this.#showPrompts();
    if (isFirst) this.showFirst();
    else for (const reader of Object.values(view.readers)) reader.show(detail, this.row);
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
    const [prompts, bar] = [el("div"), el("div.tabs", el("div", { role: "tablist" }, tabs), summary)];
    this.events = new EventsTab();
    fill(this.node, header, prompts, now, found, bar, panels);
    this.node.scrollTop = 0;
    return { names, tabs, panels, header, prompts, now, found, summary, readers: {}, firstTab: "events" };
  }

  #showPrompts() {
    const state = JSON.stringify(this.row.job?.rows.map(({ id, tokens }) => [id, tokens]));
    if (state !== this.#view.promptsState) fill(this.#view.prompts, drawPrompts(this.row, this.onPick));
    this.#view.promptsState = state;
  }

  #showState() {
    const { header, now, summary, detail } = this.#view;
    header.querySelector(".meta").replaceWith(drawFacts(this.row));
    fill(summary, summaryOf(detail));
    now.hidden = !this.row.isOpen && !this.row.leftOpen;
    if (!this.row.isOpen) {
      fill(now, `It was ${this.row.leftOpen}, so its end is not known.`).className = "now unchecked";
      return;
    }
    const { tone, words } = silenceOf(this.row);
    fill(now, el("b", `Open: ${words}.`), tone === "stall" && whereItStopped(detail.steps, this.row.lastOutput));
    now.className = `now ${tone}`;
  }

  #backButton = () => el("button.back", { onclick: this.onBack }, "‹ List");

  #header(row, isLoaded) {
    const buttons = exportButtons(this.source, row, isLoaded, () => this.fault);
    return el("header", this.#backButton(), el("h2", row.name), el("div.actions", buttons), drawFacts(row));
  }

  #fixed() {
    const scenario = this.row.scenarios && this.scenarioOf(this.row.scenarios[0]);
    const fixed = scenario?.findings.filter(({ standing }) => standing === "fixed") ?? [];
    return fixed.map(({ signature }) => el("p.verdict", drawStanding("fixed"), ` ${signature} in ${scenario.id}`));
  }

  // What to change comes here, ahead of anything that offers a repair.
  #findings(findings) {
    const { unchecked, differs, isOpen, leftOpen } = this.row;
    if (!findings.length) {
      if (isOpen || leftOpen) return null;
      if (unchecked) return el("p.verdict.unchecked", `Not checked: ${unchecked}`);
      if (differs) return el("p.verdict.differs", "No findings of its own, but it differs from its twin");
      return el("p.verdict.clean", "No findings");
    }
    const lines = findings.map((finding) => {
      const { level, rule, message, event, count, fix, standing } = finding;
      const onclick = () => {
        this.#go(finding);
        if (finding.tab === "events") this.events.panel.scrollIntoView({ block: "nearest" });
      };
      // An open exchange's findings are drawn anew as it grows, so a press must do what a click does.
      const place = [event && `event ${event.toLocaleString("en")}`, count > 1 && `×${count.toLocaleString("en")}`];
      return el(
        `button.${level}`,
        { onclick, onmousedown: isOpen ? onclick : () => {} },
        [el("span.level", level), el("code", rule), drawStanding(standing), el("span.message", message)],
        el("small", place.filter(Boolean).join(" ")),
        fix && el("span.fix", { title: fix }, el("b", "Fix: "), fix.replaceAll("\n", " · ")),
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
    dialectsOf(row),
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
