// Cards, seats and actions in words.

export const SEATS = { N: "North", E: "East", S: "South", W: "West" };
export const SUITS = { C: "clubs", D: "diamonds", H: "hearts", S: "spades" };
const SYMBOLS = { C: "♣", D: "♦", H: "♥", S: "♠" };
const RANKS = { 9: "nine", T: "ten", J: "jack", Q: "queen", K: "king", A: "ace" };

export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const rankMark = (card) => (card[0] === "T" ? "10" : card[0]);
export const cardName = (card) => `${RANKS[card[0]]} of ${SUITS[card[1]]}`;
const cardMark = (card) => rankMark(card) + SYMBOLS[card[1]];
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
export const signed = (value) => (value < 0 ? "−" : "+") + Math.abs(value).toFixed(2);

export function actionText(action, nameOf = cardMark) {
  const [verb, object] = action.split(" ");
  if (action.length === 2) return nameOf(action);
  if (verb === "call") return capital(SUITS[object]);
  if (verb === "alone") return `${capital(SUITS[object])}, alone`;
  if (verb === "discard" && object) return `Discard ${nameOf(object)}`;
  return capital(action);
}
