// "Observation 1" and "Actions 1" in docs/reference/layouts.md, with the values of docs/encodings.md.

import { beats, bowers, deckOf, printedCards, printedSuit, suitOf } from "./cards.js";
import * as common from "./common.js";
import { marks, over, seatBlock } from "./common.js";
import { SEATS, STANDARD_HOUSE_RULES } from "./position.js";

const PHASES = ["round one", "round two", "lone defence", "discard", "play"];

function refuseHouseRules(rules) {
  for (const [name, standard] of Object.entries(STANDARD_HOUSE_RULES)) {
    if (rules[name] !== standard) throw new Error(`encoding 1 cannot express the setting ${name}`);
  }
}

/** The blocks of the observation, and the text of every action. */
export function encoding1(position) {
  refuseHouseRules(position.rules);
  const { ranking, winning } = position;
  const suits = common.orderOfSuits(position, position.dealt, printedSuit(position.upcard));
  const inOrder = new Set([...bowers(ranking), ...suits.flatMap(printedCards)]);
  const deck = deckOf(position.rules);
  const cards = [...inOrder].filter((card) => deck.includes(card));
  const held = [...position.held];
  const unseen = [...position.unseen];
  const cardsOf = (plays) => plays.map((play) => play.card);
  const lengths = (some) =>
    suits.map((suit) => some.filter((card) => suitOf(card, ranking) === suit).length);
  const winners = winning ? held.filter((card) => beats(card, winning.card, ranking)) : [];
  const bosses = held.filter((card) => common.isBoss(position, card));

  const blocks = [
    marks(PHASES, [position.phase]),
    marks(cards, held),
    marks(cards, [position.upcard]),
    seatBlock(position.dealer),
    common.passBlocks(position),
    seatBlock(position.maker),
    seatBlock(...position.sittingOut),
    lengths(held).map((length) => over(length, 6)),
    lengths(held).slice(1).map((length) => length === 0),
    common.needBlocks(position),
    common.settingsBlock(position),
    seatBlock(position.toAct),
    common.holdsUpcardBlock(position),
    marks(cards, [position.discard]),
    SEATS.map((seat) => marks(cards, position.playedBy(seat))),
    common.trickOfBlock(position, cards),
    marks(cards, cardsOf(common.leadsOf(position))),
    marks(cards, cardsOf(position.table)),
    seatBlock(position.leader),
    marks(suits, [position.ledSuit]),
    seatBlock(winning?.seat),
    common.trickBlocks(position),
    position.voids.map((voids) => marks(suits, [...voids])),
    marks(cards, unseen),
    lengths(unseen).map((length) => over(length, 7)),
    marks(cards, winners),
    marks(cards, bosses),
    winning !== null && common.isBoss(position, winning.card),
    winning !== null && suitOf(winning.card, ranking) === ranking,
  ];
  return { blocks, texts: [...common.cardTexts(position, cards), ...common.bidTexts(suits)] };
}
