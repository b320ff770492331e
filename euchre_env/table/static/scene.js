// Draw a scene from the server: the score, the four seats and the middle of the table.

import { cardBack, cardFace, suitIcon } from "./cards.js";
import { html } from "./dom.js";
import { SEATS, SUITS, actionText, capital } from "./words.js";

const ROLES = {
  caller: ["M", "Called trump"],
  maker: ["M", "Maker"],
  defender: ["D", "Defender"],
};

const mark = (letter, meaning, kind) =>
  html("span", { class: ["mark", kind], role: "img", "aria-label": meaning, title: meaning }, letter);

function sideScore(scene, side, title) {
  const tricks = scene.tricks_won[side];
  return html("div", { class: "side", "data-side": side },
    html("span", { class: "side-title" }, title),
    html("strong", { class: "points" }, String(scene.score[side])),
    html("span", { class: "tricks" },
      [1, 2, 3, 4, 5].map((trick) => html("i", { class: trick <= tricks && "won" })),
      html("span", {}, `${tricks} trick${tricks === 1 ? "" : "s"}`)));
}

export function scoreboard(scene, titles = ["Our Score", "Their Score"]) {
  const trump = scene.trump
    ? [suitIcon(scene.trump), html("span", {}, html("small", {}, "Trump "), capital(SUITS[scene.trump]))]
    : html("small", {}, "No trump yet");
  return html("section", { class: "scoreboard", "aria-label": "Score" },
    sideScore(scene, "NS", titles[0]),
    html("div", { class: ["trump", scene.trump && "made"] }, trump),
    sideScore(scene, "EW", titles[1]));
}

function seatArea(scene, seat, { names, drawCard = cardFace, opensAll }) {
  const { count, cards, bid, role, sitting_out: sittingOut } = scene.seats[seat];
  const faces = cards && (!sittingOut || opensAll) ? cards.map((card) => drawCard(card, seat)) : [];
  const all = [...faces, ...Array.from({ length: Math.max(count - faces.length, 0) }, cardBack)];
  const [name, detail] = names[seat];
  const word = sittingOut ? "Sits out" : bid && (bid !== "pass" || scene.tricks.length === 0) && actionText(bid);
  return html("section", {
    class: ["seat", sittingOut && "sitting-out", scene.to_act === seat && "to-act", faces.length && "open"],
    "data-seat": seat,
    "aria-label": `${SEATS[seat]}, ${name}`,
  },
  html("div", { class: "hand" }, all.map((card, index) =>
    html("div", { class: "slot", "--place": String(index - (all.length - 1) / 2) }, card))),
  html("div", { class: "plate" },
    scene.dealer === seat && mark("D", "Dealer", "dealer"),
    html("span", { class: "name" }, name, detail && html("small", { title: detail }, detail)),
    role && mark(...ROLES[role], role),
    word && html("span", { class: ["bid", (bid === "pass" || sittingOut) && "quiet"] }, word)));
}

export function trickCards(trick, arriving = false) {
  return html("div", { class: "trick", "data-winner": trick.winner, role: "group", "aria-label": "Trick" },
    trick.plays.map(([seat, card], index) => html("div", {
      class: ["played", trick.complete && seat === trick.winner && "winner",
        arriving && index === trick.plays.length - 1 && "arriving"],
      "data-from": seat,
      role: "group",
      "aria-label": SEATS[seat],
    }, cardFace(card))));
}

function pile(scene, drawUpcard = cardFace) {
  const isUp = !scene.turned_down && scene.phase !== "discard";
  return html("div", { class: "pile" }, cardBack(), cardBack(),
    isUp ? html("div", { class: "upcard" }, drawUpcard(scene.upcard)) : cardBack(),
    scene.turned_down && html("span", { class: "pile-note" }, `${actionText(scene.upcard)} turned down`));
}

/** `options`: names, and optionally drawCard, drawUpcard, opensAll, trick, arriving and overlay. */
export function felt(scene, options) {
  const isBidding = scene.phase !== "play" && scene.tricks.length === 0;
  const fate = scene.taker ? `to ${SEATS[scene.taker]}` : "turned down";
  return html("div", { class: "felt", "data-phase": scene.phase },
    !isBidding && html("span", { class: "upcard-note" }, `Upcard ${actionText(scene.upcard)} `,
      html("span", {}, scene.taker || scene.turned_down ? fate : "left on the pile")),
    Object.keys(SEATS).map((seat) => seatArea(scene, seat, options)),
    html("div", { class: "middle" },
      isBidding && pile(scene, options.drawUpcard),
      options.trick && trickCards(options.trick, options.arriving)),
    options.overlay);
}
