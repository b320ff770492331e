// Start the page: the menu, the keyboard, and the game that was last on the table.

import { RequestError, api } from "./api.js";
import { toast } from "./dom.js";
import { Table } from "./game.js";
import { openNewGame, openPastGames } from "./games.js";
import { showHand } from "./replay.js";
import { openReview } from "./review.js";
import { openRules } from "./rules.js";
import { openSettings } from "./settings.js";
import { openStatistics } from "./statistics.js";

const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
const SHORTCUTS = { h: "hint", l: "last" };

addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof RequestError)) return;
  event.preventDefault();
  toast(event.reason.message);
});

const root = document.getElementById("table");
const setup = await api("setup").catch((error) => {
  root.textContent = `The table cannot start: ${error.message}.`;
  throw error;
});
const table = new Table(root, setup, {
  review: (id) => openReview(`games/${id}/review`),
  showHand: (state, number) => showHand(table, state, number),
});

const menu = {
  new: () => openNewGame(table),
  settings: () => openSettings(table),
  statistics: () => openStatistics(setup),
  games: () => openPastGames(table),
  rules: () => openRules(table.state.rules),
};
for (const [name, open] of Object.entries(menu)) {
  document.getElementById(`open-${name}`).addEventListener("click", open);
}

addEventListener("keydown", (event) => {
  if (document.querySelector("dialog[open]") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.repeat && !(event.key in STEPS)) return event.preventDefault(); // a held key plays once
  if (event.key === "Escape") table.update({ hint: null, recalling: false });
  root.querySelector(`[data-key="${SHORTCUTS[event.key.toLowerCase()]}"]`)?.click();
  if (event.key in STEPS) {
    const choices = [...root.querySelectorAll(".choice, .toggle, .result button")];
    const next = choices.indexOf(document.activeElement) + STEPS[event.key];
    choices.at(next % choices.length)?.focus();
    event.preventDefault();
  }
});

const wanted = location.hash.slice(1) || setup.latest;
const isOpen = wanted && await table.open(wanted).then(() => true, () => false);
if (!isOpen) await table.newGame("play");
