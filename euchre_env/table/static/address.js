// The page's address: a game's id or `seat/TOKEN`, and perhaps `?review=KEY` after it.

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
export const isFriend = (place) => place.startsWith("seat/");
export const routeOf = (place) =>
  (isFriend(place) ? `seats/${encodeURIComponent(place.slice(5))}` : `games/${encodeURIComponent(place)}`);
