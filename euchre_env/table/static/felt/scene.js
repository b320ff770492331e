// Draw a scene from the server: the score, the four seats and the middle of the table.
// The viewer sits at the bottom. Seats keep their names, and `data-at` says where each is drawn.

import { html } from "../lib/dom.js";
import { SEATS, SUITS, TRUMPS, actionText, capital, cardMark, cardOf, counted } from "../lib/words.js";
import { cardBack, cardFace, suitIcon } from "./cards.js";

const ROLES = {
  caller: ["M", "Called trump"],
  maker: ["M", "Maker"],
  defender: ["Def", "Defender"],
};
const ORDER = Object.keys(SEATS);
const PLACES = ["bottom", "left", "top", "right"];

const placeOf = (seat, viewer = "S") => PLACES[(ORDER.indexOf(seat) - ORDER.indexOf(viewer) + 4) % 4];
const inSentence = (name) => (name === "You" ? "you" : name);

const mark = (letter, meaning, kind) =>
  html("span", { class: ["mark", kind], role: "img", "aria-label": meaning, title: meaning, "data-key": kind }, letter);

function sideScore(scene, side, title) {
  const tricks = scene.tricks_won[side];
  return html("div", { class: "side", "data-side": side },
    html("span", { class: "side-title" }, title),
    html("strong", { class: "points" }, String(scene.score[side])),
    html("span", { class: "tricks", role: "img", "aria-label": counted(tricks, "trick") },
      [1, 2, 3, 4, 5].map((trick) => html("i", { class: ["pip", trick <= tricks && "won"] }))));
}

const laidOut = (scene) => scene.before_play.filter(({ phase }) => phase === "show");

/** What a player must be able to read at any time, apart from the seats' own marks. */
function facts(scene, names) {
  const shown = laidOut(scene);
  const fate = scene.taker ? ` to ${inSentence(names[scene.taker][0])}` : scene.turned_down ? " turned down" : "";
  return [
    scene.target && `Game to ${scene.target}`,
    scene.upcard ? `Upcard ${cardMark(scene.upcard)}${fate}` : "Upcard not recorded",
    shown.length > 0 && `${names[shown[0].seat][0]} went under: ${shown.map(({ action }) => cardMark(cardOf(action))).join(" ")}`,
  ].filter(Boolean).join(" · ");
}

export function scoreboard(scene, { names, viewer = "S", titles }) {
  const sides = titles || "NS".includes(viewer) ? ["NS", "EW"] : ["EW", "NS"];
  const [ours, theirs] = titles ?? ["Our Score", "Their Score"];
  const trump = scene.trump in SUITS
    ? [suitIcon(scene.trump), html("span", {}, html("small", {}, "Trump "), capital(SUITS[scene.trump]))]
    : scene.trump ? capital(TRUMPS[scene.trump]) : html("small", {}, scene.outcome ? "Passed out" : "Still bidding");
  return html("section", { class: "scoreboard", "aria-label": "Score" },
    sideScore(scene, sides[0], ours),
    html("div", { class: ["trump", scene.trump && "made"] }, trump),
    sideScore(scene, sides[1], theirs),
    html("p", { class: "facts" }, facts(scene, names)));
}

function seatArea(scene, seat, { names, viewer = "S", drawCard = cardFace, opened }) {
  const { count, cards, bid, role, sitting_out: sittingOut } = scene.seats[seat];
  const isOut = sittingOut && !(scene.phase === "give" && scene.to_act === seat);
  const faces = cards && (opened?.includes(seat) ?? !isOut) ? cards.map((card) => drawCard(card, seat)) : [];
  const all = [...faces, ...Array.from({ length: Math.max(count - faces.length, 0) }, cardBack)];
  const [name, detail] = names[seat];
  const word = sittingOut ? "Sits out" : bid && actionText(bid);
  return html("section", {
    class: ["seat", isOut && "sitting-out", scene.to_act === seat && "to-act", faces.length > 0 && "open"],
    "data-seat": seat,
    "data-at": placeOf(seat, viewer),
    "aria-label": [...new Set([SEATS[seat], name])].join(", "),
  },
  html("div", { class: "hand", "--gaps": String(Math.max(all.length - 1, 4)) }, all.map((card, index) =>
    html("div", { class: "slot", "data-key": `slot ${cards?.[index] ?? index}`, "--place": String(index - (all.length - 1) / 2) }, card))),
  html("div", { class: "plate" },
    html("span", { class: "name", title: `${name}, ${detail}` }, html("b", {}, name), html("small", {}, detail)),
    scene.dealer === seat && mark("D", "Dealer", "dealer"),
    role && mark(...ROLES[role], role),
    word && html("span", { class: ["bid", (["pass", "turned down"].includes(bid) || sittingOut) && "quiet"] }, word)));
}

export function trickCards(trick, { names, viewer, isSweeping }) {
  const attributes = { class: ["trick", isSweeping && "sweeping"], "data-towards": placeOf(trick.winner, viewer) };
  return html("div", { ...attributes, role: "group", "aria-label": "Trick" },
    trick.plays.map(([seat, card]) => html("div", {
      class: ["played", trick.complete && seat === trick.winner && "winner"],
      "data-key": `played ${card}`,
      "data-towards": placeOf(seat, viewer),
      role: "group",
      "aria-label": names[seat][0],
    }, cardFace(card))));
}

function pile(scene, drawUpcard = cardFace) {
  const isUp = scene.upcard && !scene.turned_down && !scene.taker;
  const under = laidOut(scene).map(({ action }) => cardFace(cardOf(action)));
  return html("div", { class: ["pile", under.length > 0 && "with-under"] }, cardBack(), cardBack(),
    isUp ? html("div", { class: "upcard" }, drawUpcard(scene.upcard)) : cardBack(),
    under.length > 0 && html("div", { class: "under", role: "group", "aria-label": "Laid out in going under" }, under));
}

/** `options`: names, and optionally viewer, drawCard, drawUpcard, opened, trick, isSweeping, overlay, isMiddleTaken. */
export function felt(scene, options) {
  const isBidding = scene.phase !== "play" && scene.tricks.length === 0;
  const isOpen = ORDER.some((seat) => seat !== (options.viewer ?? "S")
    && (options.opened?.includes(seat) ?? scene.seats[seat].cards));
  return html("div", { class: "felt", "data-phase": scene.phase },
    html("div", { class: ["seats", isOpen && "all-open"] },
      ORDER.map((seat) => seatArea(scene, seat, options)),
      html("div", { class: "middle" },
        !options.isMiddleTaken && [isBidding && pile(scene, options.drawUpcard), options.trick && trickCards(options.trick, options)],
        options.overlay)));
}
