// The page's state, kept in its address so that a link, Back and a reload all lead to it.
//
// In `#12?tab=reply&level=error`, the place is an exchange's id. It may also be `list`, `report`, `report-2` or empty.

const SETTINGS = ["tab", "q", "level", "rule", "theme"];

export function readAddress() {
  const [, place, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  const settings = new URLSearchParams(query);
  return { place, ...Object.fromEntries(SETTINGS.map((name) => [name, settings.get(name) ?? ""])) };
}

export function addressOf(state) {
  const query = new URLSearchParams(SETTINGS.filter((name) => state[name]).map((name) => [name, state[name]]));
  return `#${state.place}${query.size ? `?${query}` : ""}`;
}

// Only a step of the user's that `isNew` is one that Back undoes.
export function writeAddress(changes, isNew = false) {
  const address = addressOf({ ...readAddress(), ...changes });
  if (address !== (location.hash || "#")) history[isNew ? "pushState" : "replaceState"](null, "", address);
}
