// "Observation 2" and "Actions 2" in docs/reference/layouts.md, with the values of docs/encodings.md.

import { JOKER, NO_TRUMP, beats, bowers, deckOf } from "./cards.js";
import { isHigherInSuit, printedCards, printedSuit } from "./cards.js";
import * as common from "./common.js";
import { marks, over, range, seatBlock } from "./common.js";
import { ME, SEATS, sideOf } from "./position.js";

const PHASES = ["round one", "round two", "show", "lone defence", "discard", "give", "play"];
const SHOWN_VALUES = [1, 2 / 3, 1 / 3];

/** One suit's cards by rank and by place, with null where an entry has no card. */
function sectionOf(position, suit, index) {
  const jacks = bowers(position.ranking);
  const [right = null, left = null] = jacks;
  const printed = printedCards(suit).map((card) => (jacks.includes(card) ? null : card));
  const ranks = index === 0 ? [JOKER, right, left, ...printed] : printed;
  const live = ranks.filter((card) => position.held.has(card) || position.unseen.has(card));
  const places = range(index === 0 ? 10 : 8).map((place) => live[place] ?? null);
  const held = live.filter((card) => position.held.has(card));
  const unseen = live.filter((card) => position.unseen.has(card));
  return { suit, isNext: index === 1, ranks, live, places, held, unseen };
}

function factsBlock(position, { suit, isNext, ranks, held, unseen }) {
  const isOwn = (card) => Boolean(card) && ranks.includes(card);
  const leads = common.leadsOf(position).filter((play) => isOwn(play.card));
  const isUpcardsSuit = printedSuit(position.upcard) === suit;
  return [
    position.voids.map((voids) => voids.has(suit)),
    seatBlock(...leads.map((play) => play.seat)),
    position.ledSuit === suit,
    isOwn(position.winning?.card),
    isNext,
    isUpcardsSuit,
    isUpcardsSuit && position.upcard[0] === "J",
    isOwn(position.discard) || isOwn(position.giftDiscard),
    over(held.length, 6),
    over(unseen.length, 10),
  ];
}

function sectionBlocks(position, section) {
  const { winning, trump } = position;
  const { ranks, live, places, held, unseen } = section;
  const winners = winning ? live.filter((card) => beats(card, winning.card, trump)) : [];
  return [
    [held, unseen, winners, [position.upcard]].map((cards) => marks(places, cards)),
    marks(ranks, held),
    SEATS.slice(1).map((seat) => marks(ranks, position.playedBy(seat))),
    common.trickOfBlock(position, ranks),
    factsBlock(position, section),
  ];
}

function noMarch({ phase, rules, dealer, held, upcard, ranking }) {
  const goesToOpponent = rules.pick_up === "dealer" && sideOf(dealer) !== sideOf(ME);
  const hopes = rules.partners_best ? deckOf(rules) : [...held];
  const canTop = hopes.some((card) => isHigherInSuit(card, upcard, ranking));
  return phase === "round one" && goesToOpponent && !canTop;
}

function houseRulesBlock({ rules }) {
  return [
    rules.lowest_rank <= 8,
    rules.lowest_rank === 7,
    rules.joker,
    rules.joker_binds_dealer,
    rules.no_trump,
    rules.going_under === "three-of-a-kind",
    rules.going_under === "any-three",
    rules.partners_best,
    (rules.lone_march_points - 2) / 3,
    (rules.lone_euchre_points - 2) / 2,
  ];
}

function discardValue({ discard, giftDiscard }, card) {
  if (card === discard) return 1;
  return card === giftDiscard ? 1 / 2 : 0;
}

function exchangeValue({ taken, gift }, card) {
  const fromKitty = taken.includes(card) ? 1 / 3 : 0;
  return card === gift ? fromKitty + 2 / 3 : fromKitty;
}

/** The blocks of the observation, and the text of every action. */
export function encoding2(position) {
  const { winning } = position;
  const suits = common.orderOfSuits(position, [...position.held, ...position.playedBy(ME)]);
  const sections = suits.map((suit, index) => sectionOf(position, suit, index));
  const cards = sections.flatMap((section) => section.ranks);
  const lowCards = suits.flatMap((suit) => [..."T987"].map((rank) => rank + suit));

  const blocks = [
    marks(cards, [...position.held]),
    marks(cards, [position.upcard]),
    lowCards.map((card) => SHOWN_VALUES[position.shown.indexOf(card)] ?? 0),
    sections.map(({ held }) => over(held.length, 6)),
    sections.map(({ held }) => held.length === 0),
    marks(PHASES, [position.phase]),
    position.trump === NO_TRUMP,
    noMarch(position),
    seatBlock(position.dealer),
    common.passBlocks(position),
    seatBlock(position.wentUnder),
    seatBlock(position.maker),
    seatBlock(...position.sittingOut),
    common.needBlocks(position),
    common.settingsBlock(position),
    houseRulesBlock(position),
    seatBlock(position.toAct),
    common.holdsUpcardBlock(position),
    seatBlock(position.leader),
    seatBlock(winning?.seat),
    common.trickBlocks(position),
    winning !== null && common.isBoss(position, winning.card),
    position.table.length + position.sittingOut.length === 3,
    sections.map((section) => sectionBlocks(position, section)),
    cards.map((card) => (card ? discardValue(position, card) : 0)),
    cards.map((card) => (card ? exchangeValue(position, card) : 0)),
  ];
  const texts = [
    ...common.cardTexts(position, sections.flatMap((section) => section.places)),
    ...common.bidTexts([...suits, NO_TRUMP]),
    "go under",
    ...lowCards.map((card) => `show ${card}`),
  ];
  return { blocks, texts };
}
