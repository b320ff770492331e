// The rules page, which teaches the game as it is set at this table.

import { cardFace } from "./cards.js";
import { dataTable, html, openDialog, redraw } from "./dom.js";

const section = (title, ...sentences) =>
  [html("h3", {}, title), html("p", {}, sentences.filter(Boolean).join(" "))];

function bidding(rules) {
  const taker = rules.pick_up === "maker" ? "Whoever calls it" : "The dealer";
  const redeal = rules.after_pass_out === "same-dealer" ? "the same dealer deals again" : "the deal moves on";
  return [
    section("Round one",
      "Starting left of the dealer, each player passes or makes the upcard's suit trump.",
      `${taker} then takes the upcard and discards one card face down`
        + (rules.discard_upcard ? "." : ", which may not be the upcard."),
      rules.canadian_loner && "The dealer's partner may order up only by playing alone."),
    section("Round two",
      "If all four pass, the upcard is turned down, and each player passes or names",
      rules.name_turned_down ? "any suit, even that one." : "any other suit.",
      rules.stick_the_dealer ? "The dealer is stuck: if it comes round again, the dealer must name a suit."
        : `If all pass again, nobody scores and ${redeal}.`,
      rules.natural_trump && "In either round you need a card printed in the suit you call, unless you are stuck."),
    section("Playing alone",
      "The side that calls trump are the makers; the others defend.",
      "The caller may play alone, and the partner then sits the hand out.",
      rules.defend_alone === "always" && "A defender may then choose to defend alone.",
      rules.defend_alone === "against-loner" && "Against a loner, a defender may choose to defend alone."),
  ];
}

export function openRules(rules) {
  const scoring = [
    ["Makers take 3 or 4 tricks", "1"], ["Makers take all 5, a march", "2"], ["A loner takes all 5", "4"],
    ["Makers take fewer than 3: they are euchred", "2 to the defenders"],
    ...rules.defend_alone === "never" ? [] : [["Euchred by a lone defender", "4 to the defenders"]],
  ];
  redraw(openDialog("How to play").body,
    section("The aim",
      `You and North play against East and West, and the first side to ${rules.target} points wins.`,
      "The deck has 24 cards, nine to ace. Everyone gets five, and one more, the upcard, is turned up.",
      "One side chooses a trump suit and must then take three of the five tricks."),
    section("The trumps",
      "The jack of trumps, the right bower, is the highest card. Next comes the other jack of that colour,",
      "the left bower, which counts as a trump and no longer belongs to its printed suit.",
      "Other suits rank ace, king, queen, jack, ten, nine. With hearts as trump:"),
    html("div", { class: "ranking" }, ["JH", "JD", "AH", "KH", "QH", "TH", "9H"].map(cardFace)),
    bidding(rules),
    section("The play",
      "The player left of the dealer leads first",
      rules.lone_lead === "left-of-loner"
        ? "or, if someone is alone, the player left of them; with two loners, the defender." : "or, if they sit out, the next one.",
      "You must follow the suit that was led if you can; otherwise play anything.",
      "The highest trump takes the trick, or else the highest card of the suit led. The winner leads next."),
    html("h3", {}, "The score"), dataTable(["Result", "Points"], scoring),
    section("At this table",
      "A D in a circle marks the dealer. Once trump is made, M marks the makers, a bold M the caller, and D the defenders.",
      "On a keyboard, the arrow keys move between your choices and Enter takes one; H asks for a hint and L shows the last trick."));
}
