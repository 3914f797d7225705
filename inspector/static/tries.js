// What the proxy changed in a request, and what became of each try.

import { el } from "./dom.js";

const outcomeOf = ({ status, message }) => status ?? (message ? "no answer" : "waiting");

export function drawTries({ tries, isTranslated }, isOpen, ontoggle) {
  const drawTry = (one, at) => {
    const { status, changes, cause, message, delivered, parameters } = one;
    const unchanged = isTranslated ? "As it was translated." : "As the client sent it.";
    const sent = changes.length ? `The proxy ${changes.join("; ")}.` : unchanged;
    return el(
      `li.${message ? "error" : status ? "clean" : "unchecked"}`,
      el("b", `Try ${at + 1}`),
      el("span.level", outcomeOf(one)),
      el(
        "div",
        el("p", sent, delivered && status && el("small", " The client got this response.")),
        parameters.map(drawParameter),
        message && el("p", cause && `${cause}. `, el("q", message)),
      ),
    );
  };
  // The request tab has all that there is to say of one try.
  if (tries.length < 2) return null;
  const summary = el("summary", el("b", `${tries.length} tries: `), tries.map(outcomeOf).join(", "));
  summary.addEventListener("click", () => ontoggle(!summary.parentNode.open));
  return el("details.tries", { open: isOpen }, summary, el("ol", tries.map(drawTry)));
}

const drawParameter = ([key, before, after]) =>
  el(
    "p.mono",
    `${key}: `,
    before && el("mark.removed", before),
    before && after && " → ",
    after && el("mark.added", after),
  );
