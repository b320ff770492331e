// What the player is asked at the table: bids, the end of a hand, and hints.

import { suitIcon } from "./cards.js";
import { button, dataTable, html } from "./dom.js";
import { SEATS, SUITS, actionText, capital, percent, signed } from "./words.js";

/** A button that makes a move. The second click of a double click does nothing. */
export function choice(label, act, attributes = {}) {
  const classes = ["choice", attributes.class].flat();
  return button(label, (event) => event.detail > 1 || act(), { ...attributes, class: classes });
}

export function bidding(table) {
  const { legal, scene } = table.state;
  const offer = (label, action, kind) => legal.includes(action)
    && choice(label, () => table.move(action), {
      class: [kind, table.hint?.[0].action === action && "hinted"], "data-key": action });
  if (scene.phase === "lone defence") {
    return [`${scene.contract}. Defend alone?`,
      [offer("Defend with partner", "pass"), offer("Defend alone", "defend alone", "primary")]];
  }
  if (scene.phase === "round one") {
    const suit = scene.upcard[1];
    const takes = table.state.rules.pick_up === "maker" || scene.dealer === "S";
    const question = legal.length === 1 ? `You hold no card printed in ${SUITS[suit]}, so you must pass.`
      : `Make ${SUITS[suit]} trump?`;
    return [question, [offer("Pass", "pass"),
      offer(takes ? "Pick it up" : "Order it up", `call ${suit}`, "primary"), offer("Play alone", `alone ${suit}`)]];
  }
  const toggle = legal.length > 1 && button("Play alone", () => table.setAlone(!table.alone),
    { class: "toggle", "aria-pressed": String(table.alone), "data-key": "alone" });
  const suits = Object.keys(SUITS).map((suit) =>
    offer([suitIcon(suit), capital(SUITS[suit])], `${table.alone ? "alone" : "call"} ${suit}`, "suit-choice"));
  const question = table.alone ? "Name your trump, to play alone."
    : legal.includes("pass") ? "Name trump, or pass." : "You are stuck: name trump.";
  return [question, [offer("Pass", "pass"), suits, toggle]];
}

export function waitingText({ scene, kind }) {
  if (!scene.to_act) return "";
  const sitsOut = kind !== "watch" && scene.seats.S.sitting_out ? "You sit this hand out. " : "";
  const task = { discard: "discard", play: "play", "lone defence": "answer" }[scene.phase] ?? "bid";
  return `${sitsOut}${SEATS[scene.to_act]} to ${task}…`;
}

function headline({ scene, is_won: isWon, kind }) {
  if (!isWon) return kind === "practice" ? "Practice hand over" : "Hand over";
  const [ours, theirs] = [scene.score.NS, scene.score.EW];
  const winners = kind === "watch" ? ["North and South win", "East and West win"] : ["You win", "They win"];
  return `${winners[ours > theirs ? 0 : 1]}, ${Math.max(ours, theirs)} to ${Math.min(ours, theirs)}`;
}

export function result(table) {
  const { state, links } = table;
  const main = (label, act) => choice(label, act, { class: "primary", "data-key": "next" });
  const next = state.kind === "practice" ? main("Back to the game", () => table.open(state.origin))
    : state.is_won ? main("Play again", () => table.newGame(state.kind))
      : main("Next hand", () => table.send("deal"));
  return html("section", { class: "panel result", "aria-label": "Result" },
    html("h2", {}, headline(state)), html("p", {}, state.scene.outcome),
    html("div", { class: "buttons" }, next,
      state.is_won && button("Review the game", () => links.review(state.id)),
      button("See all hands", () => links.showHand(state, state.hand_number)),
      button("Replay this deal", () => table.practise(state.id, state.hand_number))));
}

function certainty([best, second]) {
  if (!second) return "It is the only choice.";
  if (second.win_chance_cost > Math.max(second.win_chance_cost_ci95, 0.003)) return "It is clearly best.";
  return `It is a close call with ${actionText(second.action)}.`;
}

export function hintPanel(options, close) {
  const rows = options.slice(0, 4).map((option) => [actionText(option.action), percent(option.probability),
    `${signed(option.points)} ± ${option.points_ci95.toFixed(2)}`, percent(option.win_chance, 1)]);
  return html("section", { class: "panel hint", "aria-label": "Hint" },
    button("✕", close, { class: "close", "aria-label": "Close the hint" }),
    html("h2", {}, `Hint: ${actionText(options[0].action)}`), html("p", {}, certainty(options)),
    dataTable(["", "Instinct", "Points", "Wins game"], rows));
}
