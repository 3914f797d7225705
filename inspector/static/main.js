// Puts the page together, keeps it in step with its address, and gives it its keys.

import { addressOf, isExchange, placeOf, readAddress, writeAddress } from "./address.js";
import { Detail, TABS } from "./detail.js";
import { byId, el, fill } from "./dom.js";
import { EXPORTS, exportButtons } from "./exports.js";
import { ExchangeList } from "./list.js";
import { drawReport } from "./overview.js";
import { drawComparison } from "./runs.js";
import { openSource } from "./source.js";

const source = openSource();
const detail = new Detail(byId("detail"), source, {
  onBack: backToList,
  onTab: showTab,
  onPick: (row) => (location.hash = addressOf({ ...readAddress(), place: placeOf(row) })),
  wanted: readAddress,
  scenarioOf: (id) => about.reports[0]?.scenarios.find((scenario) => scenario.id === id),
});
const list = new ExchangeList(source, {
  onSelect(row, isClick) {
    writeAddress({ place: placeOf(row) }, isClick);
    if (isClick) document.body.classList.add("in-detail");
    read(row);
  },
  onInput(filters) {
    [missing, isLinked] = [null, false];
    const isNewRule = filters.rule !== readAddress().rule;
    writeAddress(isNewRule ? { ...filters, fault: "" } : filters);
    list.setFilters(filters);
    readWhatIsListed();
    if (isNewRule) detail.showFirst();
  },
  onFiltered: readWhatIsListed,
});
let about = null;
let opening = null;
let isLinked = false; // The address chose the exchange, and that counts for more than the filters which would hide it.
let missing = null; // The id in the address, while no exchange has it.

function read(row) {
  missing = null;
  if (row.id !== detail.row?.id) opening = detail.open(row);
}

function followAddress() {
  const address = readAddress();
  const { style } = document.documentElement;
  if (["light", "dark"].includes(address.theme)) style.colorScheme = address.theme;
  else writeAddress({ theme: style.colorScheme }); // Links do not name it.
  if (!about) return;
  const id = !isExchange(address.place) ? null : /^\d+$/.test(address.place) ? Number(address.place) : address.place;
  showOverview(id == null && address.place !== "list" ? address.place : null);
  document.body.classList.toggle("in-detail", id != null);
  list.setFilters(address);
  detail.showTab(address.tab);
  const row = list.find(id);
  missing = row ? null : id;
  isLinked = Boolean(row);
  if (row) {
    if (row === detail.row && address.fault && address.fault !== detail.fault) detail.showFirst();
    read(row);
  } else if (id != null) {
    list.choose(null);
    detail.clear(`There is no exchange #${id}. It may not have come yet, or may no longer be kept.`);
  }
  readWhatIsListed();
}

function dropFilters() {
  writeAddress({ q: "", level: "", rule: "" });
  list.setFilters(readAddress());
  list.choose(detail.row.id);
}

// The pane shows an exchange of the list: the one that it has, or else the first that is worth a look.
// Of a job with no error, that is its newest turn.
function readWhatIsListed() {
  if (missing != null || list.choose(detail.row?.id) || list.isSearching) return;
  if (isLinked) return dropFilters();
  if (isExchange(readAddress().place)) writeAddress({ place: "list" });
  document.body.classList.remove("in-detail");
  const wanted = [(row) => row.isOpen && row.stall, (row) => row.verdict === "error"];
  const { shown } = list;
  const row = wanted.map((test) => shown.find(test)).find(Boolean) ?? shown.findLast((row) => row.job) ?? shown[0];
  if (!row) return detail.clear(whyEmpty());
  list.choose(row.id);
  read(row);
}

function whyEmpty() {
  if (list.all.length) return "No exchange matches the filters.";
  if (!about.proxy) return "No exchanges.";
  return [
    "Give an OpenAI client the base URL ",
    el("code", `${about.proxy}/v1`),
    ", and an Anthropic one ",
    el("code", about.proxy),
    ". Their requests appear here as they are sent.",
  ];
}

// `place` is null for the exchanges.
function showOverview(place) {
  const { reports } = about;
  const node = byId("overview");
  node.hidden = place == null || !reports.length;
  document.querySelector("main").hidden = !node.hidden;
  const views = reports.length ? [["report", reports.length > 1 ? "Comparison" : "Report"]] : [];
  if (views.length && list.all.length) views.push(["list", "Exchanges"]);
  const drawView = ([place, label], at) =>
    el("a", { href: `#${place}`, "aria-current": node.hidden === at > 0 }, label);
  fill(byId("views"), views.map(drawView));
  if (node.hidden) return;
  const number = reports.length === 1 ? 1 : Number(place.replace("report-", ""));
  if (node.dataset.number !== String(number)) {
    const actionsFor = ({ exchange, signature }) =>
      exportButtons(source, list.find(exchange), true, () => signature)
        .filter((button) => !button.disabled)
        .slice(1);
    fill(node, reports[number - 1] ? drawReport(reports[number - 1], actionsFor) : drawComparison(reports));
    node.dataset.number = number;
  }
  node.focus({ focusVisible: false });
}

function showTab(tab) {
  writeAddress({ tab });
  detail.showTab(tab);
}

// In a narrow window only one of the list and the exchange is shown.
async function enterDetail() {
  list.rows.select(list.rows.index, true);
  await opening;
  detail.focus();
}

function backToList() {
  if (!byId("side").checkVisibility()) {
    writeAddress({ place: "list" }, true);
    followAddress();
  }
  list.rows.box.focus();
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
  writeAddress({ theme: style.colorScheme });
}

function onListing(listing) {
  const isLive = listing.open != null;
  showState(isLive ? "clean" : "", !isLive ? "" : listing.open ? `live, ${listing.open} open` : "live");
  list.update(listing);
  if (listing.isFresh) return start(listing);
  const newest = list.find(detail.row?.id);
  if (newest) detail.refresh(newest);
  else if (list.find(missing)) followAddress();
  else if (!detail.row && list.all.length) readWhatIsListed();
}

function start({ title, notes, reports, proxy }) {
  // After a restart the ids are those of other exchanges.
  if (about && isExchange(readAddress().place)) writeAddress({ place: "list" });
  about = { reports, proxy };
  document.title = `wirelint: ${title}`;
  fill(byId("title"), title);
  fill(
    byId("notes"),
    notes.map((note) => el("p", note)),
  ).hidden = !notes.length;
  byId("exchanges").dataset.empty = proxy
    ? `No exchanges to show. The base URL is ${proxy}/v1 for an OpenAI client, and ${proxy} for an Anthropic one.`
    : "No exchanges to show";
  delete byId("overview").dataset.number;
  detail.clear();
  followAddress();
  if (byId("overview").hidden) list.rows.box.focus({ focusVisible: false });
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
  r: () => byId("views").firstChild?.click(),
  t: switchTheme,
  "?": () => byId("keys").showModal(),
  "/": () => {
    backToList();
    byId("search").focus();
  },
  Escape: backToList,
};
for (const { key } of EXPORTS) KEYS[key] = () => detail.node.querySelector(`[aria-keyshortcuts="${key}"]`)?.click();
TABS.forEach((tab, at) => (KEYS[at + 1] = () => showTab(tab)));

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.altKey || event.ctrlKey || event.metaKey || document.querySelector("dialog[open]")) return;
  let action = target.matches("input, select") && key !== "Escape" ? null : KEYS[key];
  if (!byId("overview").hidden && !"t?r/".includes(key)) action = null;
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
addEventListener("hashchange", followAddress);

source.follow(onListing, (error) => {
  showState("error", error.status === 401 ? "locked" : "not connected");
  list.disconnect();
  if (detail.row?.leftOpen) detail.refresh(detail.row);
});
