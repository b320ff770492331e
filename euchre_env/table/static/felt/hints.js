// A hint: the move and the reason, with the figures behind a control.

import { openDialog } from "../lib/dialogs.js";
import { button, dataTable, html, redraw } from "../lib/dom.js";
import { percent, signed } from "../lib/words.js";

const MEANINGS = {
  Points: "What your side gains in this hand on average, less what the other side gains. The ± is how far off that may be.",
  "Wins game": "Your chance of winning the whole game after that move. The hint goes by this, but among moves that are just as good it gives the natural one.",
  Instinct: "How likely the champion is to make that move at a glance.",
};

function openDetails(options) {
  const rows = options.map((option) => [option.words, `${signed(option.points)} ± ${option.points_ci95.toFixed(2)}`,
    percent(option.win_chance, 1), percent(option.probability)]);
  redraw(openDialog("Hint details", "narrow").body,
    html("p", {}, "Each move was played out on hundreds of deals that fit what you have seen, with the others playing as they have seemed to so far."),
    dataTable(["Move", ...Object.keys(MEANINGS)], rows),
    Object.entries(MEANINGS).map(([name, meaning]) => html("p", {}, html("strong", {}, `${name}. `), meaning)));
}

export const hintText = ([best]) =>
  html("p", { class: "hint", role: "status" }, html("strong", {}, `${best.words}. `), best.reason);

/** It does not wait for the hint, so that the next decision's can be asked for at once. */
export const hintButton = (game) => button(game.hint ? "Details" : "Hint",
  () => void (game.hint ? openDetails(game.hint) : game.askForHint()),
  { disabled: !game.state.legal.length, "data-key": "hint" });
