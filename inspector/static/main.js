// Puts the page together, and gives it its keys.

import { Detail } from "./detail.js";
import { byId, el, fill } from "./dom.js";
import { EXPORTS } from "./exports.js";
import { ExchangeList } from "./list.js";
import { openSource } from "./source.js";

const source = openSource();
const detail = new Detail(byId("detail"), source, backToList);
const list = new ExchangeList((row, isClick) => {
  if (isClick) document.body.classList.add("in-detail");
  history.replaceState(null, "", `#${row.id}`);
  if (row !== detail.row) opening = detail.open(row);
});
let opening = null;

// In a narrow window only one of the list and the exchange is shown.
async function enterDetail() {
  if (list.rows.index < 0) list.rows.select(0);
  if (!detail.row) return;
  document.body.classList.add("in-detail");
  await opening;
  detail.focus();
}

function backToList() {
  document.body.classList.remove("in-detail");
  list.rows.box.focus();
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

function onListing(listing) {
  const isLive = listing.open != null;
  showState(isLive ? "clean" : "", !isLive ? "" : listing.open ? `live, ${listing.open} open` : "live");
  if (listing.isFresh) {
    document.title = `wirelint: ${listing.title}`;
    fill(byId("title"), listing.title);
    fill(
      byId("notes"),
      listing.notes?.map((note) => el("p", note)),
    ).hidden = !listing.notes?.length;
    detail.clear(isLive ? "Send a request through the proxy. It appears here when its reply ends." : "No exchanges.");
  }
  list.update(listing);
  if (!detail.row) {
    const { items } = list.rows;
    const wanted = [(row) => `#${row.id}` === location.hash, (row) => row.verdict === "error", () => true];
    list.rows.select(wanted.map((test) => items.findIndex(test)).find((at) => at >= 0));
  }
}

function showState(kind, text) {
  const state = byId("state");
  if (state.textContent !== text) fill(state, text).className = kind;
}

const KEYS = {
  j: () => list.rows.select(list.rows.index + 1),
  k: () => list.rows.select(list.rows.index - 1),
  n: () => detail.hop(1),
  p: () => detail.hop(-1),
  1: () => detail.showTab(0),
  2: () => detail.showTab(1),
  3: () => detail.showTab(2),
  t: switchTheme,
  "?": () => byId("keys").showModal(),
  "/": () => {
    backToList();
    byId("search").focus();
  },
  Escape: backToList,
};
for (const { key } of EXPORTS) KEYS[key] = () => document.querySelector(`[aria-keyshortcuts="${key}"]`)?.click();

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.altKey || event.ctrlKey || event.metaKey || document.querySelector("dialog[open]")) return;
  let action = target.matches("input, select") && key !== "Escape" ? null : KEYS[key];
  if (key === "Enter" && target === list.rows.box) action = enterDetail;
  if (target === byId("search") && (key === "Enter" || key === "ArrowDown")) {
    action = () => {
      backToList();
      list.rows.select(list.rows.index);
    };
  }
  if (action) {
    event.preventDefault();
    action();
  }
});
byId("theme").addEventListener("click", switchTheme);
byId("help").addEventListener("click", KEYS["?"]);

source.follow(onListing, (error) => showState("error", error.status === 401 ? "locked" : "not connected"));
list.rows.box.focus({ focusVisible: false });
