// The New game and Past games dialogs.

import { visit } from "./address.js";
import { api, insist } from "./api.js";
import { openDialog } from "./dialogs.js";
import { button, html, redraw } from "./dom.js";
import { openFriends } from "./friends.js";
import { startGame } from "./game.js";
import { choice } from "./gestures.js";
import { notServed } from "./settings.js";

const WHEN = { dateStyle: "short", timeStyle: "short" };
const PAGE = 200;

export async function openNewGame(page) {
  const setup = await insist("setup");
  const { levels, settings } = setup;
  const dialog = openDialog("New game", "narrow");
  const withFriends = async () => {
    page.onNextGame = openFriends;
    await startGame("play");
  };
  redraw(dialog.body, notServed(setup),
    html("p", {}, `Partner: ${levels[settings.partner].label}. Opponents: ${levels[settings.opponents].label}. `,
      `First to ${settings.rules.target}. Change these in Rule Settings.`));
  redraw(dialog.foot, choice("Watch four computers", () => startGame("watch")), choice("With friends", withFriends),
    choice("Play", () => startGame("play"), { class: "primary" }));
}

function verdict(game) {
  const score = `${game.our_score}–${game.their_score}`;
  if (game.kind === "practice") return "Practice hand";
  if (game.kind === "watch") return `Watched ${score}${game.ended ? "" : ", unfinished"}`;
  return `${!game.ended ? "Unfinished" : game.our_score > game.their_score ? "Won" : "Lost"} ${score}`;
}

export async function openPastGames({ game: { place } }) {
  let games = await insist("games");
  let [hasMore, complaint] = [games.length >= PAGE, ""];
  const dialog = openDialog("Past games");
  const upload = async ({ target }) => {
    try {
      if (target.files.length) visit({ place, review: (await api("reviews", target.files[0])).key });
    } catch (error) {
      complaint = `No review: ${error.message}.`;
      draw();
    }
    target.value = "";
  };
  const review = async ({ id }) => visit({ place, review: (await insist(`games/${id}/reviews`, {})).key });
  const resume = ({ id }) => (id === place ? dialog.close() : visit({ place: id }));
  const row = (game) => html("li", { "data-key": game.id },
    html("span", {}, html("strong", {}, verdict(game)),
      html("small", {}, [new Date(game.started).toLocaleString(undefined, WHEN), game.friends ?? game.against].join(" · "))),
    html("span", { class: "row-buttons" },
      !game.ended && Boolean(game.in_browser) && button("Continue", () => resume(game)),
      game.finished_hands > 0 && [button("Review", () => review(game)),
        html("a", { href: `api/games/${game.id}/record`, download: "" }, "Save")]));
  const older = async () => {
    const more = await insist(`games?skip=${games.length}`);
    [games, hasMore] = [[...games, ...more], more.length >= PAGE];
    draw();
  };
  function draw() {
    redraw(dialog.body,
      html("label", { class: "field" }, "Review a file in Euchre Game Notation",
        html("input", { type: "file", onchange: upload })),
      complaint && html("p", { class: "remarks", role: "alert" }, complaint),
      games.length ? html("ul", { class: "rows" }, games.map(row)) : html("p", {}, "Your games will be listed here."));
    redraw(dialog.foot, hasMore && button("Older games", older));
  }
  draw();
}
