// Where the data comes from: the page itself, or the server that sent it.
//
// A source calls `onListing` with {rows, openRows, first, open, isFresh}, and a fresh one also has {title, notes,
// reports, proxy}. `part(row, name)` gives one exchange's detail or one of its exports. `search(terms, after)` tells,
// by id, which of the terms each exchange after that serial holds.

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

  part = (row, name) => unpack(row.packed[name]);

  // Each text is stored once, and each exchange has the numbers of its own.
  async search(terms) {
    const [texts, held] = await (this.texts ??= unpack(this.data.texts));
    const hits = terms.map((term) => texts.map((text) => text.includes(term)));
    const termsIn = (numbers) => terms.filter((_, at) => numbers.some((number) => hits[at][number]));
    return Object.fromEntries(held.map((numbers, at) => [at + 1, termsIn(numbers)]));
  }
}

function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

class ServedSource {
  #run = "";
  #after = 0;

  async follow(onListing, onTrouble) {
    let isJustTyped = false;
    for (;;) {
      try {
        const listing = await this.#get(`api/exchanges?after=${this.#after}`);
        const isFresh = listing.run !== this.#run;
        this.#run = listing.run;
        this.#after = listing.rows.at(-1)?.serial ?? (isFresh ? 0 : this.#after);
        onListing({ ...listing, isFresh });
      } catch (error) {
        onTrouble(error);
        if (error.status === 401) {
          await askForToken(isJustTyped);
          isJustTyped = true;
          continue;
        }
      }
      isJustTyped = false;
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    }
  }

  has = () => true;

  part(row, name, signal) {
    return this.#get(`api/exchanges/${row.id}/${name}`, signal);
  }

  search(terms, after, signal) {
    const query = new URLSearchParams([["after", after], ...terms.map((term) => ["q", term])]);
    return this.#get(`api/search?${query}`, signal);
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

// A token that has worked, and that a restart has put out of date, was no mistake of the user's.
async function askForToken(wasWrong) {
  const hint = "It is in the variable that was named when wirelint started.";
  byId("unlock-note").textContent = wasWrong ? `That token is wrong. ${hint}` : hint;
  byId("unlock").showModal();
  await new Promise((resolve) => byId("unlock").addEventListener("close", resolve, { once: true }));
  sessionStorage.setItem(
    "token",
    byId("token")
      .value.trim()
      .replace(/[^ -~]/g, "?"),
  );
  byId("token").value = byId("unlock-note").textContent = "";
}
