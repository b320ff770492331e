// The calling chart: which hands to pass, call or play alone.

import { insist } from "./api.js";
import { openDialog } from "./dialogs.js";
import { dataTable, html, redraw } from "./dom.js";
import { menu } from "./settings.js";
import { JOKER, RANKS, SEATS, SUITS, capital, cardName, printedSuit } from "./words.js";

const POSITIONS = { first: "First (leads)", second: "Second", third: "Third", dealer: "Dealer" };

const cell = (found) => found && html("span", { class: ["verdict", found.best], title: `± ${found.ci95.toFixed(2)}` },
  html("b", {}, found.words[0]), html("small", {}, found.words[1]));

function questionFrom({ scene, seat }) {
  const order = Object.keys(SEATS);
  const points = (side) => String(Math.min(scene.score[side], scene.target - 1));
  const [ours, theirs] = ("NS".includes(seat) ? ["NS", "EW"] : ["EW", "NS"]).map(points);
  const position = Object.keys(POSITIONS)[(order.indexOf(seat) - order.indexOf(scene.dealer) + 3) % 4];
  return { seat: position, upcard: scene.upcard, trump: "", ours, theirs };
}

export function openChart({ game }) {
  const { rules } = game.state;
  const dialog = openDialog("Calling chart");
  const question = questionFrom(game.state);
  const cards = Object.keys(SUITS).flatMap((suit) => Object.keys(RANKS).slice(rules.lowest_rank - 7).map((rank) => rank + suit));
  const upcards = Object.fromEntries([...cards, ...rules.joker ? [JOKER] : []].map((card) => [card, capital(cardName(card))]));
  const scores = Object.fromEntries(Array.from({ length: rules.target }, (_, points) => [points, String(points)]));
  let asked = 0;
  function draw(...answer) {
    const others = Object.entries(SUITS).filter(([suit]) => suit !== printedSuit(question.upcard));
    const bids = { "": "Round one", ...Object.fromEntries(others.map(([suit, name]) => [suit, `Round two, ${name}`])) };
    const fields = { seat: ["Your seat", POSITIONS], upcard: ["Upcard", upcards], trump: ["Bid", bids], ours: ["Our score", scores], theirs: ["Their score", scores] };
    redraw(dialog.body, Object.entries(fields).map(([key, [label, options]]) => menu(label, options, question, key, ask)), answer);
  }
  async function ask() {
    const turn = ++asked;
    if (question.trump === printedSuit(question.upcard)) question.trump = "";
    draw(html("label", { class: "going" }, "Playing out every kind of hand…", html("progress")));
    const query = new URLSearchParams({ ...question, score: `${question.ours}-${question.theirs}` });
    try {
      const chart = await insist(`${game.route}/chart?${query}`, null, { isLong: true, patience: 120_000 });
      if (turn !== asked) return;
      draw(html("h3", {}, chart.title), html("p", { class: "aside" }, chart.legend),
        dataTable(["Your trumps", ...chart.columns], chart.rows.map((row) => [row.trumps, ...row.cells.map(cell)]), "calling"));
    } catch (error) {
      if (turn === asked) draw(html("p", { role: "alert" }, `No chart: ${error.message}.`));
    }
  }
  ask();
}
