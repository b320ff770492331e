// Going under. The three cards are picked on the page, so nothing is done until the player confirms them.

import { button } from "../lib/dom.js";
import { choice } from "../lib/gestures.js";
import { cardName } from "../lib/words.js";
import { cardFace } from "./cards.js";

const fits = ({ state }, cards) => state.farmers_sets.some((set) => cards.every((card) => set.includes(card)));

/** With only one way to do it, the cards are picked already. */
export function startLayout(game) {
  const sets = game.state.farmers_sets;
  game.update({ layout: sets.length === 1 ? sets[0] : [], hint: null });
}

export function layoutCard(game, card) {
  const isPicked = game.layout.includes(card);
  const layout = isPicked ? game.layout.filter((each) => each !== card) : [...game.layout, card];
  return button(cardFace(card), () => fits(game, layout) && game.update({ layout }), {
    class: ["card-button", isPicked && "picked"],
    "aria-label": cardName(card),
    "aria-pressed": String(isPicked),
    "aria-disabled": !fits(game, layout) && "true",
    "data-key": card,
  });
}

export const layoutPrompt = (game) => [
  "Choose three low cards to lay out, face up. You then take three from the kitty.",
  [choice("Keep my cards", () => game.update({ layout: null }), { "data-key": "keep" }),
    choice("Lay them out", () => game.goUnder(game.layout),
      { class: "primary", disabled: game.layout.length < 3, "data-key": "lay out" })]];
