// Cards, seats and actions in words.

export const SEATS = { N: "North", E: "East", S: "South", W: "West" };
export const SUITS = { C: "clubs", D: "diamonds", H: "hearts", S: "spades" };
export const TRUMPS = { ...SUITS, N: "no trump" };
export const JOKER = "B";
export const RANKS = { 7: "seven", 8: "eight", 9: "nine", T: "ten", J: "jack", Q: "queen", K: "king", A: "ace" };
const SYMBOLS = { C: "♣", D: "♦", H: "♥", S: "♠" };

export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const rankMark = (card) => (card[0] === "T" ? "10" : card[0]);
export const cardName = (card) => (card === JOKER ? "joker" : `${RANKS[card[0]]} of ${SUITS[card[1]]}`);
export const cardMark = (card) => (card === JOKER ? "joker" : rankMark(card) + SYMBOLS[card[1]]);
export const printedSuit = (card) => card[1] ?? "S";
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
export const fixed = (value) => (Number(value.toFixed(2)) < 0 ? "−" : "") + Math.abs(value).toFixed(2);
export const signed = (value) => (Number(value.toFixed(2)) > 0 ? "+" : "") + fixed(value);
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const isCard = (action) => action.length <= 2;

/** The card that an action plays, shows, gives or discards. */
export const cardOf = (action) => /^(?:(?:discard|show|give) )?(\w\w?)$/.exec(action)?.[1];

export function actionText(action, nameOf = cardMark) {
  const [verb, object] = action.split(" ");
  if (isCard(action)) return capital(nameOf(action));
  if (verb === "call") return capital(TRUMPS[object]);
  if (verb === "alone") return `${capital(TRUMPS[object])}, alone`;
  if (cardOf(action)) return `${capital(verb)} ${nameOf(object)}`;
  return { discard: "Discard, face down", give: "Give a card, face down" }[action] ?? capital(action);
}
