// Where the data comes from: the page itself, or the server that sent it.
//
// A source calls `onListing` with {title, notes, rows, first, open, isFresh}, and `part(row, name)` gives one
// exchange's detail or one of its exports.

import { byId } from "./dom.js";

const POLL_MILLISECONDS = 600;

export function openSource() {
  const data = JSON.parse(byId("data").textContent);
  return data ? new EmbeddedSource(data) : new ServedSource();
}

class EmbeddedSource {
  constructor(data) {
    this.data = data;
  }

  follow(onListing) {
    onListing({ ...this.data, first: 1, isFresh: true });
  }

  has = (row, name) => name in row.packed;

  async part(row, name) {
    const bytes = Uint8Array.from(atob(row.packed[name]), (character) => character.charCodeAt(0));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  }
}

class ServedSource {
  #run = "";
  #after = 0;

  async follow(onListing, onTrouble) {
    for (;;) {
      try {
        const listing = await this.#get(`api/exchanges?after=${this.#after}`);
        const isFresh = listing.run !== this.#run;
        this.#run = listing.run;
        this.#after = listing.rows.at(-1)?.id ?? (isFresh ? 0 : this.#after);
        onListing({ ...listing, isFresh });
      } catch (error) {
        onTrouble(error);
        if (error.status === 401) {
          await askForToken();
          continue;
        }
      }
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    }
  }

  has = () => true;

  part(row, name, signal) {
    return this.#get(`api/exchanges/${row.id}/${name}`, signal);
  }

  async #get(path, signal) {
    const url = new URL(path, location.href);
    url.searchParams.set("run", this.#run);
    const token = sessionStorage.getItem("token");
    const response = await fetch(url, { signal, headers: token ? { Authorization: `Bearer ${token}` } : {} });
    if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
    return response.json();
  }
}

async function askForToken() {
  const hint = "It is in the variable that was named when wirelint started.";
  byId("unlock-note").textContent = sessionStorage.getItem("token") ? `That token is wrong. ${hint}` : hint;
  byId("unlock").showModal();
  await new Promise((resolve) => byId("unlock").addEventListener("close", resolve, { once: true }));
  sessionStorage.setItem(
    "token",
    byId("token")
      .value.trim()
      .replace(/[^ -~]/g, "?"),
  );
  byId("token").value = "";
}
