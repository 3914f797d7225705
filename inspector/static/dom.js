// Builds elements. Strings only ever become text nodes, and the page's policy forbids any other way.

export const byId = (id) => document.getElementById(id);

// `spec` is a tag with classes, as in "span.level.error". A plain object after it holds attributes and listeners.
export function el(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
      else if (value != null && value !== false) node.setAttribute(name, value);
    }
  }
  return fill(node, children);
}

// Takes nested lists of nodes and strings, and passes over null and false.
export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) node.append(child);
    else if (child != null && child !== false) appendVisibly(node, String(child));
  }
  return node;
}

// Controls, byte order marks, and what could reorder the text around it. Joiners are left, for emoji and scripts.
const INVISIBLE = /((?:(?![\n\t\u200c\u200d])[\p{Cc}\p{Cf}\p{Cs}\u2028\u2029])+)/u;

function appendVisibly(node, text) {
  text.split(INVISIBLE).forEach((part, at) => {
    if (at % 2) node.append(el("span.escape", Array.from(part, escapeOf).join("")));
    else if (part) node.append(part);
  });
}

function escapeOf(character) {
  const code = character.codePointAt(0);
  if (code >= 0xdc80 && code <= 0xdcff) return `\\x${(code - 0xdc00).toString(16)}`; // A byte that is not UTF-8.
  return character === "\r" ? "\\r" : `\\u${code.toString(16).padStart(4, "0")}`;
}

export const countOf = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  return `${seconds.toFixed(seconds < 10 ? 2 : 1)} s`;
}

export function byteSize(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 2 ** 20 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}
