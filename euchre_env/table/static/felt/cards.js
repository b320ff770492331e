// The cards, drawn as SVG on a 100 by 140 face.

import { svg } from "../lib/dom.js";
import { JOKER, SUITS, cardName, rankMark } from "../lib/words.js";

const SUIT_PATHS = {
  S: "M50 2C62 24 94 40 94 62c0 22-28 27-40 8 1 13 5 21 13 28H33c8-7 12-15 13-28C34 89 6 84 6 62 6 40 38 24 50 2z",
  H: "M50 96C38 74 4 54 4 29 4 2 42-3 50 26 58-3 96 2 96 29 96 54 62 74 50 96z",
  D: "M50 0Q67 28 89 50 67 72 50 100 33 72 11 50 33 28 50 0z",
  C: "M38 42a22 22 0 1 1 24 0 22 22 0 1 1-8 27c1 14 5 22 13 29H33c8-7 12-15 13-29a22 22 0 1 1-8-27z",
};
const SIDE_PIPS = [34, 58, 82, 106].flatMap((y) => [[37, y], [63, y]]);
const SEVEN_PIPS = [...[36, 70, 104].flatMap((y) => [[37, y], [63, y]]), [50, 53]];
const PIPS = {
  7: SEVEN_PIPS,
  8: [...SEVEN_PIPS, [50, 87]],
  9: [...SIDE_PIPS, [50, 70]],
  T: [...SIDE_PIPS, [50, 46], [50, 94]],
};
const HEADWEAR = {
  K: "M39 41l-2-14 7 6 6-9 6 9 7-6-2 14z",
  Q: "M40 41l-2-9q5 3 7-3 3 3 5-4 2 7 5 4 2 6 7 3l-2 9z",
  J: "M37 41q0-11 13-11 7 0 10 4l7-9q2 8-4 16z",
};

function pip(suit, x, y, size, turned = false) {
  const place = `translate(${x} ${y}) rotate(${turned ? 180 : 0}) scale(${size / 100}) translate(-50 -50)`;
  return svg("path", { d: SUIT_PATHS[suit], transform: place });
}

const bothWays = (draw) => [svg("g", {}, draw()), svg("g", { transform: "rotate(180 50 70)" }, draw())];

function court([rank]) {
  const hair = rank === "Q" ? "M40 40q-6 13-4 20h28q2-7-4-20z" : "M40 40q-3 8-1 13h22q2-5-1-13z";
  return [
    svg("rect", { x: 27, y: 19, width: 46, height: 102, rx: 4, class: "court-panel" }),
    bothWays(() => [
      svg("path", { d: hair, class: "court-hair" }),
      svg("path", { d: "M29 70q2-12 15-14h12q13 2 15 14z" }),
      svg("path", { d: "M42 56l8 13 8-13z", class: "court-gold" }),
      svg("ellipse", { cx: 50, cy: 48, rx: 8, ry: 9.5, class: "court-skin" }),
      rank === "K" && svg("path", { d: "M42 50q8 5 16 0-1 11-8 13-7-2-8-13z", class: "court-hair" }),
      svg("path", { d: "M46 46.5v.5M54 46.5v.5M48 52.5q2 1.2 4 0", class: "court-line" }),
      svg("path", { d: HEADWEAR[rank], class: rank !== "J" && "court-gold" }),
    ]),
  ];
}

function jester() {
  const letters = () => [..."JOKER"].map((letter, index) => svg("text", { x: 13, y: 20 + 15 * index, class: "small" }, letter));
  return [
    bothWays(letters),
    svg("path", { d: "M50 78l-20 20 10-1 2 11 8-8 8 8 2-11 10 1z", class: "red" }),
    svg("ellipse", { cx: 50, cy: 71, rx: 13, ry: 15, class: "court-skin" }),
    svg("path", { d: "M36 62Q36 48 27 50q6-16 19 0 -2-14 4-22 6 8 4 22 13-16 19 0-9-2-9 12z" }),
    [[27, 52], [50, 27], [73, 52]].map(([cx, cy]) => svg("circle", { cx, cy, r: 3.5, class: "court-gold" })),
    svg("path", { d: "M45 68v1M55 68v1M43 76q7 7 14 0", class: "court-line" }),
  ];
}

function centre(card) {
  const [rank, suit] = card;
  if (rank === "A") return pip(suit, 50, 70, 48);
  return PIPS[rank]?.map(([x, y]) => pip(suit, x, y, 17, y > 70)) ?? court(card);
}

const colour = (suit) => ("DH".includes(suit) ? "red" : "black");
const blank = () => svg("rect", { x: 0.5, y: 0.5, width: 99, height: 139, rx: 8, class: "paper" });

export function cardFace(card) {
  const corner = () => [
    svg("text", { x: 14.5, y: 25, class: card[0] === "T" && "wide" }, rankMark(card)),
    pip(card[1], 14.5, 39, 18),
  ];
  const attributes = { viewBox: "0 0 100 140", role: "img", "aria-label": cardName(card) };
  return svg("svg", { ...attributes, class: ["card", card === JOKER ? "joker" : colour(card[1])], "data-card": card },
    blank(), card === JOKER ? jester() : [centre(card), bothWays(corner)]);
}

export function cardBack() {
  const diamonds = [0, 1, 2].map((step) => {
    const [x, y] = [34 - 11 * step, 52 - 17 * step];
    return svg("path", { d: `M50 ${70 - y}l${x} ${y}-${x} ${y}-${x}-${y}z`, class: "back-line" });
  });
  return svg("svg", { viewBox: "0 0 100 140", class: "card back", "aria-hidden": "true" }, blank(),
    svg("rect", { x: 6, y: 6, width: 88, height: 128, rx: 5, class: "back-field" }),
    svg("rect", { x: 11, y: 11, width: 78, height: 118, rx: 3, class: "back-line" }), diamonds);
}

export const suitIcon = (suit) =>
  svg("svg", { viewBox: "0 0 100 100", class: ["suit", colour(suit)], "aria-hidden": "true",
    "data-suit": SUITS[suit] }, pip(suit, 50, 50, 96));
