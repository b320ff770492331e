// The page's address: a game's id or a link's `seat/TOKEN`, and perhaps `?review=KEY` after it.

export function readAddress() {
  const [place, query] = location.hash.slice(1).split("?");
  return { place, ...Object.fromEntries(new URLSearchParams(query)) };
}

const spelt = ({ place, ...query }) => [`#${place}`, String(new URLSearchParams(query))].filter(Boolean).join("?");

/** Go there, so that Back returns. */
export function visit(address) {
  location.hash = spelt(address);
}

export const rewrite = (address) => history.replaceState(null, "", spelt(address));
export const tokenIn = (place) => (place.startsWith("seat/") ? place.slice(5) : null);
export const routeOf = (place) => `games/${encodeURIComponent(place)}`;
