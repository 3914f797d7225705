// The reply and request tabs. Each shows a pair of an exchange's four views.

import { el, fill } from "./dom.js";
import { drawFinding } from "./findings.js";
import { Pair } from "./pair.js";
import { drawLine, layOut } from "./wire.js";

const ONLY_THE_FORM = "The two say the same, so one is shown. Only the form differs.";

function replyPair({ reply, findings, mode }, fold, isPlaced) {
  return new Pair(reply, { findings, isPlaced, mode, fold, remark: reply.isRewritten ? ONLY_THE_FORM : null });
}

export class ReplyTab {
  node = el("div.reading");

  show(detail) {
    this.pair = replyPair(detail, "long", ({ tab }) => tab === "reply");
    fill(this.node, this.pair.node);
  }

  reveal({ row, rule }) {
    this.pair.reveal(row, rule);
  }
}

// The conversation, which ends with this exchange's reply.
export class RequestTab {
  #unplaced = el("div.unplaced");
  #conversation = el("div.conversation");
  #answer = el("section.answer");
  #bodies = el("div.bodies");
  #shown = null;
  node = el("div.reading", this.#unplaced, this.#conversation, this.#answer, this.#bodies);

  // An open exchange is shown again as it grows. What the reader has unfolded stays, until the request goes again.
  show(detail, row) {
    const { request, bodies, findings, mode, tries } = detail;
    const turn = row.conversation?.turn;
    this.mode = mode;
    if (request && turn > 1) {
      const answer = replyPair(detail, row.isOpen ? "long" : "short");
      fill(this.#answer, el("h3", `Turn ${turn}`, el("small", "the reply")), answer.node);
    }
    const version = `${tries.length} ${findings.filter(({ tab }) => tab === "request").map(({ rule }) => rule)}`;
    if (version === this.#shown) return;
    this.#shown = version;
    const isPlaced = ({ tab }) => tab === "request";
    const remark = bodies.length > 1 ? ONLY_THE_FORM : null;
    this.pair = request && new Pair(request, { findings, isPlaced, mode, fold: "short", remark });
    const missing = bodies[0] == null && el("p.empty", "The request's body was not recorded.");
    fill(this.#conversation, this.pair?.node, missing);
    const labels = bodies.length > 1 ? ["JSON that the client sent", "JSON that the server got"] : ["JSON"];
    fill(
      this.#bodies,
      bodies.map((body, at) => body != null && drawBody(labels[at], body, !request)),
    );
  }

  reveal(finding) {
    fill(this.#unplaced, finding.row == null && drawFinding(finding, this.mode));
    if (finding.row == null) this.#unplaced.scrollIntoView({ block: "nearest" });
    else this.pair.reveal(finding.row, finding.rule);
  }

  // What is new in a request is the model's last answer with its results, or else the user's last words.
  revealNewest() {
    const turn = this.#answer.firstChild && [...this.#conversation.querySelectorAll(".turns-of")].at(-1);
    (turn?.querySelector(".row:has([data-role=assistant])") ?? turn)?.scrollIntoView();
  }
}

function drawBody(label, body, isOpen) {
  const node = el("details.part", { open: isOpen }, el("summary", el("b", label)));
  node.addEventListener("toggle", () => node.append(el("div.code", layOut(body).map(drawLine))), { once: true });
  return node;
}
