// Two conversations, replies or prompts, side by side. `inspector/pairs.py` lines them up.

import { drawBlock, factsOf } from "./blocks.js";
import { countOf, el, fill } from "./dom.js";
import { drawFinding } from "./findings.js";

const OPEN_TURNS = 4;
const LONGEST_SETTING = 120;

const keyOf = (finding) => finding.signature ?? finding.rule;

export class Pair {
  #sections = [];
  #drawn = new Map();

  // `labels` may be nodes, in place of the pair's own. `findings` are those that rows name or are the place of, and
  // `isPlaced` tells which of them have their `row` in this pair. `remark` is said if the two are the same.
  constructor(pair, { labels = pair.labels, findings = [], isPlaced = () => false, mode, fold = "long", remark } = {}) {
    Object.assign(this, { pair, findings, isPlaced, mode, fold });
    let number = 0;
    const turns = pair.sections.filter(({ kind }) => kind === "turn");
    for (const section of pair.sections) {
      for (const row of section.rows) row.number = number++;
      const isOpen = section.kind === "turn" ? turns.slice(-OPEN_TURNS).includes(section) : section.kind !== "tools";
      this.#sections.push(this.#section(section, isOpen));
    }
    const heads = pair.isSame
      ? el("h5", labels[0], " = ", labels[1], el("small", remark ?? "The two are the same, so one is shown."))
      : labels.map((label) => el("h5", label));
    this.node = el(
      `div.pair.${pair.isSame ? "single" : "double"}`,
      el("div.heads", heads),
      this.#sections.map(({ node }) => node),
      !number && el("p.remark", "There is nothing here that could be put together."),
    );
  }

  // Scrolls to a row, and opens the finding of `rule` under it.
  reveal(number, rule) {
    const row = this.#choose(number);
    for (const reason of row.querySelectorAll(".reason")) if (reason.dataset.rule === rule) reason.open = true;
    row.scrollIntoView({ block: "nearest" });
  }

  // Outlines the first row that names a finding, and returns it if there is one.
  point(finding) {
    const row = this.#sections.flatMap(({ rows }) => rows).find(({ rules }) => rules?.includes(keyOf(finding)));
    return row && this.#choose(row.number);
  }

  #choose(number) {
    this.#sections.find(({ rows }) => rows.some((row) => row.number === number)).open();
    const row = this.#drawn.get(number);
    this.node.querySelector(".row.chosen")?.classList.remove("chosen");
    row.classList.add("chosen");
    return row;
  }

  #section({ kind, title, rows }, isOpen) {
    const body = el("div.rows-of");
    const draw = () => body.firstChild ?? fill(body, kind === "settings" ? this.#settings(rows) : rows.map(this.#row));
    if (kind === "reply") return { rows, open: draw, node: el("section", title && el("h3", title), (draw(), body)) };
    const differing = rows.filter((row) => row.differences).length;
    const summary = el(
      "summary",
      el("b", title),
      el("span.gist", gistOf(kind, rows)),
      differing > 0 && el("span.change.changed", countOf(differing, "difference")),
    );
    const node = el(`details.part.${kind}s-of`, { ontoggle: draw }, summary, body);
    const open = () => {
      draw();
      node.open = true;
    };
    if (isOpen) open();
    return { rows, open, node };
  }

  // Those that need no attention take little room.
  #settings(rows) {
    const { plain = [], notable = [] } = Object.groupBy(rows, (row) =>
      row.differences || this.#reasons(row).length ? "notable" : "plain",
    );
    const briefly = ({ left: [{ name, text }] }) => [
      name,
      text.length > LONGEST_SETTING ? `${text.slice(0, LONGEST_SETTING)}…` : text,
    ];
    return [plain.length > 0 && factsOf(plain.map(briefly)), notable.map(this.#row)];
  }

  #reasons = ({ number, rules = [] }) =>
    this.findings.filter((one) => rules.includes(keyOf(one)) || (this.isPlaced(one) && one.row === number));

  #row = (row) => {
    const { left, right = left, differences } = row;
    const drawCell = (blocks, others, side) => {
      const change = differences && (others.length ? "changed" : ["removed", "added"][side]);
      const fold = blocks[0]?.kind === "prompt" && differences && !row.rules.length ? "brief" : this.fold;
      const drawn = blocks.map((block) => drawBlock(block, { others, differences, fold }));
      return el(`div.cell.${blocks.length && change ? change : ""}`, { "data-label": this.pair.labels[side] }, drawn);
    };
    const drawReason = (finding) =>
      el(
        `details.reason.${finding.level}`,
        { "data-rule": finding.rule },
        el(
          "summary",
          finding.signature ? null : row.rules?.includes(finding.rule) ? "because of " : "here: ",
          el("code", finding.rule),
          finding.part && ` ${finding.part}`,
        ),
        drawFinding(finding, this.mode),
      );
    const node = el(
      `div.row.${differences ? "unlike" : "alike"}.of-${(left[0] ?? right[0]).role === "tool" ? "tool" : "any"}`,
      drawCell(left, right, 0),
      !this.pair.isSame && drawCell(right, left, 1),
      this.#reasons(row).map(drawReason),
    );
    this.#drawn.set(row.number, node);
    return node;
  };
}

function gistOf(kind, rows) {
  const blocks = rows.map(({ left, right }) => left.at(-1) ?? right[0]);
  if (kind !== "turn") return blocks.map(({ name }) => name).join(", ");
  const asked = blocks.findLast(({ kind, role }) => kind === "text" && role === "user");
  const calls = blocks.filter(({ kind }) => kind === "call").map(({ name }) => name);
  const said = calls.join(", ") || blocks.findLast(({ kind, role }) => kind === "text" && role === "assistant")?.text;
  return [asked?.text, said].flatMap((text) => (text ? [text.slice(0, 100).replace(/\s+/g, " ")] : [])).join(" → ");
}
