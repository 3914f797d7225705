// The page's state, kept in its address so that a link, Back and a reload all lead to it.
//
// In `#12?tab=reply&level=error`, the place is an exchange's id. It may also be `list`, `report`, `report-2` or empty.
// A test's exchange goes by its name, as in the JSON report, and `fault` is the signature of the finding to open.

const SETTINGS = ["tab", "q", "level", "rule", "fault", "theme"];

export function readAddress() {
  const [, place, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  const settings = new URLSearchParams(query);
  const decoded = new URLSearchParams(`place=${place}`).get("place"); // Unlike decodeURIComponent, it never throws.
  return { place: decoded, ...Object.fromEntries(SETTINGS.map((name) => [name, settings.get(name) ?? ""])) };
}

export function addressOf(state) {
  const query = new URLSearchParams(SETTINGS.filter((name) => state[name]).map((name) => [name, state[name]]));
  const place = encodeURIComponent(state.place).replace(/%2[F3]/g, decodeURIComponent);
  return `#${place}${query.size ? `?${query}` : ""}`;
}

export const placeOf = (row) => row.place ?? row.id;

export const isExchange = (place) => !/^(list|report(-\d+)?)?$/.test(place);

// Only a step of the user's that `isNew` is one that Back undoes.
export function writeAddress(changes, isNew = false) {
  const address = addressOf({ ...readAddress(), ...changes });
  if (address !== (location.hash || "#")) history[isNew ? "pushState" : "replaceState"](null, "", address);
}
