// The New game and Past games dialogs.

import { api } from "./api.js";
import { button, dataTable, html, openDialog, redraw } from "./dom.js";
import { openReview } from "./review.js";

const WHEN = { dateStyle: "short", timeStyle: "short" };

export function openNewGame(table) {
  const dialog = openDialog("New game", "narrow");
  const { levels, settings } = table.setup;
  const start = (kind) => async () => {
    await table.newGame(kind);
    dialog.close();
  };
  const play = button("Play", start("play"), { class: "primary" });
  redraw(dialog.body,
    html("p", {}, `Partner: ${levels[settings.partner].label}. Opponents: ${levels[settings.opponents].label}. `,
      `First to ${settings.rules.target}. Change these in Rule Settings.`),
    html("div", { class: "buttons" }, button("Watch four computers", start("watch")), play));
  play.focus();
}

export async function openPastGames(table) {
  let games = await api("games");
  let hasMore = games.length >= 200;
  const dialog = openDialog("Past games");
  const upload = ({ target }) => {
    if (target.files.length) openReview("review", target.files[0]);
    target.value = "";
  };
  const resume = async (game) => {
    await table.open(game.id);
    dialog.close();
  };
  const row = (game) => {
    const verdict = !game.ended ? "Unfinished" : game.kind === "watch" ? "Watched"
      : game.our_score > game.their_score ? "Won" : "Lost";
    return [
      new Date(game.started).toLocaleString(undefined, WHEN),
      table.setup.levels[game.opponents]?.label ?? game.opponents,
      `${verdict} ${game.our_score}–${game.their_score}`,
      html("span", { class: "row-buttons" },
        !game.ended && Boolean(game.in_browser) && button("Continue", () => resume(game)),
        button("Review", () => openReview(`games/${game.id}/review`)),
        html("a", { href: `api/games/${game.id}/record`, download: true }, "Save")),
    ];
  };
  const older = async () => {
    const more = await api(`games?skip=${games.length}`);
    [games, hasMore] = [[...games, ...more], more.length > 0];
    draw();
  };
  function draw() {
    redraw(dialog.body,
      html("label", { class: "field" }, "Review a file in Euchre Game Notation",
        html("input", { type: "file", accept: ".egn,.json", onchange: upload })),
      games.length ? dataTable(["Started", "Against", "Result", "Record"], games.map(row))
        : html("p", {}, "Your games will be listed here."),
      hasMore && html("div", { class: "buttons" }, button("Older games", older)));
  }
  draw();
}
