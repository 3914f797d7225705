// What leaves the page: a capture as a file, and a curl line or a bug report on the clipboard.

import { byId, el, fill } from "./dom.js";

export const EXPORTS = [
  { name: "capture", label: "Capture", key: "s", hint: "Save the exchange as it is, unmasked" },
  { name: "curl", label: "curl", key: "c", hint: "Copy a command that repeats the request" },
  { name: "report", label: "Bug report", key: "b", hint: "Copy a report in Markdown for the maintainers" },
];

const ADVICE = {
  curl: "It has the real prompt. Set $API_KEY if the server needs a key, and $SERVER if the line uses it.",
  report: "The text is masked. Ids, model and tool names, schemas and stop strings are not, so read it first.",
  testCurl: "Put your own value in the place of each [redacted].",
  testReport: "It has the test's requests and replies in full, and no credentials.",
};

let latestExport = 0;

// In a test, `faultOf` gives the signature of the finding to report.
export function exportButtons(source, row, isLoaded, faultOf) {
  return EXPORTS.map(({ name, label, key, hint }) => {
    const disabled = !isLoaded || !source.has(row, name);
    const onclick = () => runExport(source, row, name, faultOf());
    const spec = name === "report" ? "button.primary" : "button";
    return el(spec, { onclick, disabled, title: `${hint} (${key})`, "aria-keyshortcuts": key }, label);
  });
}

async function runExport(source, row, name, fault) {
  const stem = row.name.replace(/[^\w.-]+/g, "-").replace(/^[-.]+|-+$/g, "") || "exchange";
  const fileOf = (part, file) => source.part(row, part).then((text) => save(text, file), showFailure);
  if (name === "capture") return fileOf(name, `wirelint-${stem}.jsonl`);
  const title = EXPORTS.find((one) => one.name === name).label;
  const run = ++latestExport;
  openDialog(title, null, []);
  fill(byId("export-note"), "Writing it…");
  try {
    const others = name === "report" && row.packed?.otherReports ? await source.part(row, "otherReports") : {};
    const text = others[fault] ?? (await source.part(row, name));
    if (run !== latestExport || !byId("export").open) return; // The user did not wait, and keeps their clipboard.
    const advice = ADVICE[row.scenarios ? { curl: "testCurl", report: "testReport" }[name] : name];
    const buttons = name === "report" && [
      source.has(row, "masked") &&
        el("button", { onclick: () => fileOf("masked", "exchange.jsonl") }, "Save masked capture"),
      el("button", { onclick: () => save(text, `wirelint-${stem}.md`) }, "Save report"),
    ];
    const showAndCopy = async () => {
      fill(byId("export-note"), el("b", (await copy(text)) ? "Copied. " : "Copy it from here. "), advice);
    };
    openDialog(title, text, [buttons, el("button", { onclick: showAndCopy }, "Copy")]);
    await showAndCopy();
  } catch (error) {
    showFailure(error);
  }
}

function showFailure(error) {
  openDialog("That did not work", null, []);
  fill(byId("export-note"), error.message);
}

function openDialog(title, text, buttons) {
  const [dialog, area] = [byId("export"), byId("export-text")];
  const close = el("button.primary", { onclick: () => dialog.close() }, "Close");
  fill(byId("export-title"), title);
  fill(byId("export-note"));
  fill(byId("export-actions"), buttons, close);
  area.hidden = text == null;
  area.value = text ?? "";
  if (!dialog.open) dialog.showModal();
  area.scrollTop = 0;
  close.focus();
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    byId("export-text").select(); // Over plain HTTP from another machine there is no clipboard API.
    return document.execCommand("copy");
  }
}

function save(text, file) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  el("a", { href, download: file }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
