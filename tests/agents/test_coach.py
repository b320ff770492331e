"""What the coach advises, the reasons that it gives, and whether each sentence is true."""

import re
import runpy

import pytest
from helpers import PRESETS, ROOT, position, somewhere

from euchre_env import View, advise
from euchre_env.coach.advice import analyse
from euchre_env.coach.facts import in_words
from euchre_env.coach.reasons import facts_for_hint, facts_for_review
from euchre_env.game import Hand
from euchre_env.play.model import shipped
from euchre_env.records import review
from euchre_env.records.reviews import comment_on

checker_for = runpy.run_path(ROOT / "benchmarks" / "fact_checks.py")["checker_for"]


def south(hand, actions="", dealer="W", upcard="9H", score=(0, 0), rules="standard"):
    actions = [action for action in actions.split(", ") if action]
    typed = {"seat": "S", "dealer": dealer, "upcard": upcard, "hand": hand, "actions": actions}
    score = dict(zip(("NS", "EW"), score, strict=True))
    return View.from_dict(typed | {"score": score, "rules": rules})


def true_reason(view, deals=60):
    """The advised move and its reason, once that and a review's reasons have been checked."""
    analysis = analyse(shipped(), view, deals=deals)
    hint = facts_for_hint(analysis)
    in_reviews = [facts_for_review(analysis, move) for move in analysis.moves_that_are("worse")]
    checker = checker_for(analysis)
    for facts in hint, *in_reviews:
        assert not checker.false_in(in_words(facts)), in_words(facts)
        assert all(fact.as_json()["kind"] for fact in facts)
    return analysis.advised, in_words(hint)


def kinds(report):
    return [fact["kind"] for fact in report["facts"]]


WEST_CALLS = "pass, pass, pass, call H, discard"
LONE_WEST = "pass, pass, pass, alone H, discard"
# The position, the advised move if only one will do, and the move that it is set against.
TACTICS = {
    "OnlyWinner": (south("AS 9S TC QD KD", f"{WEST_CALLS}, TS, KS"), "AS", "9S"),
    "ThirdHandHigh": (south("KS JS 9C TC QD", "call H, discard, TS, 9S"), "KS", "JS"),
    "PartnersTrick": (south("KS 9S AD QD JH", f"{WEST_CALLS}, AC, 9C"), None, "JH"),
    "LowEnough": (
        south("JH AH AC KC 9D", "pass, pass, pass, call H, discard 9D, AS, KS, 9S", "S"),
        "9H",
        "JH",
    ),
    "DrawsTrumps": (south("JH JD AH AS KS", "call H, discard", "E"), "JH", "KS"),
    "MakesVoid": (
        south("JH KH 9C TC QD", "pass, pass, pass, call H", "S"),
        "discard QD",
        "discard 9C",
    ),
    "Stopper": (south("AS 9C TC QC TD", f"{LONE_WEST}, 9D, TD, AD, JH, TH"), None, "AS"),
    "WaitsToCall": (south("JD AD KD JH 9C", dealer="E"), "pass", "call H"),
    "BlocksLoner": (
        south("9C TC QC 9D TS", dealer="E", upcard="JH", score=(9, 6)),
        "call H",
        "pass",
    ),
    "SureTricks": (south("JH JD AH 9C TS", "pass, pass, pass", "S"), None, "pass"),
    "NoNeedForALoner": (
        south("JH KH AS 9C TS", "pass, pass, pass", "S", score=(9, 5)),
        "call H",
        "alone H",
    ),
    "TooWeak": (south("TH 9C TC QD 9S", dealer="E"), "pass", "call H"),
}


@pytest.mark.parametrize("kind", TACTICS)
def test_what_a_club_teaches_is_given_as_the_reason(kind):
    view, advised, rival = TACTICS[kind]
    analysis = analyse(shipped(), view, deals=200)
    assert analysis.advised == (advised or analysis.advised)
    assert analysis.standing(rival) == "worse"
    facts = facts_for_review(analysis, rival)
    assert kind in [fact.kind for fact in facts]
    assert not checker_for(analysis).false_in(in_words(facts))


ODD_RULES = [
    "joker=true,no_trump=true,going_under=three-of-a-kind,lowest_rank=7",
    "lone_march_points=2,lone_euchre_points=4,defend_alone=against-loner,partners_best=true",
    "canadian_loner=true,natural_trump=true,discard_upcard=false,lone_march_points=5,target=5",
]
ONLY_A_CAVEAT = r"[^.]*(just as good|cannot tell|about as often)[^.]*\."


@pytest.mark.parametrize("seeds", [range(4), pytest.param(range(4, 20), marks=pytest.mark.release)])
@pytest.mark.parametrize("rules", PRESETS + ODD_RULES)
def test_a_hint_gives_a_short_and_true_reason_in_a_players_words(rules, seeds):
    for seed in seeds:
        _, reason = true_reason(somewhere(rules, seed).view(), deals=30)
        assert re.fullmatch(r"([A-Z][^.]*(\.\d\d[^.]*)?\. ?){1,4}", reason)
        assert not re.search(r"\b([789TJQKA][CDHS]|B)\b|0\.00|None", reason)
        assert not re.fullmatch(ONLY_A_CAVEAT, reason)


def test_a_false_sentence_is_caught():
    view = south("AS 9S TC QD KD", f"{WEST_CALLS}, TS, KS")
    checker = checker_for(analyse(shipped(), view, deals=60))
    assert not checker.false_in("It is your only way to beat East's K♠.")
    for slip in (
        "It is your only way to beat East's K♠, and they cannot beat it.",
        "It is your only way to beat North's K♠.",
        "With the 9♠, your side takes this trick in every deal tried.",
        "The 9♠ is just as good.",
        "A sentence that has no check.",
    ):
        assert checker.false_in(slip)


SURE_EUCHRE = {"hand": "JH JD AH KS JS", "actions": "call H, pass", "dealer": "S", "upcard": "KH"}
LONER_TO_EUCHRE = SURE_EUCHRE | {"actions": "alone H, pass"}
SIX_TRUMPS = {"hand": "JD AH KH QH TH", "actions": "pass, pass, pass", "dealer": "S"}
# The position, the advised move, and words that the reason must have.
HOUSE_HINTS = [
    (
        south(**SURE_EUCHRE, rules="maker-takes"),
        "defend alone",
        "scores four points, and your side euchres them in every deal tried either way.",
    ),
    (
        south(**LONER_TO_EUCHRE | {"hand": "JH 9C TC 9S TS"}, rules="british,lone_euchre_points=4"),
        "pass",
        "playing alone earns no extra points",
    ),
    (south(**SIX_TRUMPS), None, "sure of four tricks"),
    (
        south("B JH JD 9C TS", "pass, pass, pass", "S", rules="british"),
        None,
        "the joker, both bowers and",
    ),
    (south("9C TC QD KD 9H", dealer="E", upcard="B", rules="joker=true"), "pass", "the joker"),
    (
        south("9C 9D 9S TD AH", dealer="E", upcard="KH", rules="going_under=three-of-a-kind"),
        "go under",
        "Swap the 9♣, 9♦ and 9♠ for three unseen cards",
    ),
]


@pytest.mark.parametrize(("view", "advised", "words"), HOUSE_HINTS)
def test_a_reason_follows_the_house_rules(view, advised, words):
    move, reason = true_reason(view)
    assert move == (advised or move)
    assert words in reason


def test_a_call_in_round_two_is_counted_after_a_seat_has_gone_under():
    actions = "go under, show 9C, show TC, show 9S, pass, pass"
    analysis = analyse(shipped(), south("JD AD KD QD QC", actions, rules="anything-goes"), deals=60)
    called = analysis.rollouts["pass"].chance("we call later", "D").share
    assert called > 0
    sentence = f"Wait for next: your side gets to call diamonds about {called:.0%} of the time."
    assert not checker_for(analysis).false_in(sentence)


# The ace stops the march only if the loner's last card is a club, which is unlikely.
ACE_AGAINST_LONER = south(
    "TC JC AC AD 9H",
    "pass, pass, pass, alone D, discard, AH, 9H, 9D, JD, KD, AD, JH, 9C, TC, QS, QC",
    upcard="TD",
)


def test_a_card_that_can_only_lose_is_never_just_as_good():
    view = ACE_AGAINST_LONER
    analysis = analyse(shipped(), view, deals=200)
    assert sum(analysis.cost("AC", analysis.points)) < 0.06
    assert (analysis.advised, analysis.standing("AC")) == ("JC", "worse")
    assert "as good" not in true_reason(view, deals=200)[1]
    assert checker_for(analysis).false_in("The A♣ is just as good.")


def test_a_review_says_that_a_card_can_only_lose_where_its_cost_is_no_proof():
    analysis = analyse(shipped(), ACE_AGAINST_LONER, deals=200)
    cost = analysis.cost("AC", analysis.weighed)
    assert cost.mean < cost.ci95
    tactic, proof = facts_for_review(analysis, "AC")
    assert tactic.kind != proof.kind == "CanOnlyLose"


def test_a_pass_is_explained_by_the_hope_that_brings_its_gain():
    """South often calls hearts in round two too, but that pays less than calling now."""
    report = advise(south("JH JD AH TC 9S", dealer="E", rules="maker-takes"), deals=100)
    assert (report["best"], kinds(report)[0]) == ("pass", "WaitsToEuchre")


def test_a_call_that_scores_more_often_than_a_pass_is_no_sacrifice():
    view = south("9S TS 9H QH JC", "pass, pass, pass, pass", "E", "KS", score=(9, 4))
    for seed in range(3):
        assert "BlocksLoner" not in kinds(advise(view, deals=100, seed=seed))


def test_what_is_certain_is_said_as_certain():
    lock = advise(position(north="JH JD AH KH QH").view(), deals=100)
    assert lock["advice"].startswith(
        "Go alone in hearts. With both bowers and three other trumps you are sure of all five tricks. If"
    )
    bower = advise(south("JH TH AC KC QD", "call H, discard, QH, AH"), deals=100)
    assert "your only way to beat East's A♥, and they cannot beat it" in bower["advice"]


def test_between_equal_cards_the_natural_one_is_advised():
    following = advise(south("9S TS JS AD KD", f"{WEST_CALLS}, QS, AS"), deals=300)
    assert (following["best"], kinds(following)) == ("9S", ["CannotWin", "Touching"])
    assert advise(south("JH JD AH AD KD", dealer="E", score=(9, 8)), deals=100)["best"] == "call H"


def test_a_search_that_cannot_tell_goes_on_and_then_says_so():
    view = south("JH TH AS 9C TD", "pass, pass")
    analysis = analyse(shipped(), view, deals=4)
    assert len(analysis.rollouts[analysis.advised].games) == 32
    assert "Unsure" in kinds(report := advise(view, deals=4))
    assert "as good" not in report["advice"]


def test_a_move_that_was_dropped_early_is_compared_on_the_deals_that_it_had():
    analysis = analyse(shipped(), south("JH TH AS 9C TD", "pass, pass"), deals=60)
    assert len({len(rollouts.games) for rollouts in analysis.rollouts.values()}) > 1
    for move in analysis.others:
        cost = analysis.cost(move, analysis.points).mean
        assert analysis.cost(analysis.advised, analysis.points, against=move).mean == pytest.approx(
            -cost
        )


def test_a_chance_counts_what_happened_in_the_hands_that_were_played_out():
    analysis = analyse(shipped(), south("JH TH AS 9C TD", "call H, discard", "E"), deals=40)
    rollouts = analysis.rollouts["9C"]
    hands = [Hand(rollouts.games[row]) for row in rollouts.games.rows]
    winners = [[(t.winner, dict(t.plays)[t.winner]) for t in hand.tricks] for hand in hands]
    expected = {
        ("we take the trick", None): [won[0][0] in "NS" for won in winners],
        ("partner takes the trick", None): [won[0][0] == "N" for won in winners],
        ("they trump it", None): [won[0][0] in "EW" and won[0][1][1] != "C" for won in winners],
        ("card takes a trick", "TH"): [("S", "TH") in won for won in winners],
        ("we are euchred", None): [hand.points["EW"] > 0 for hand in hands],
        ("we net", 1): [hand.points["NS"] > 0 for hand in hands],
    }
    for event, flags in expected.items():
        assert 0 < rollouts.chance(*event).share == pytest.approx(sum(flags) / len(flags))


def test_a_review_explains_each_mistake_and_agrees_with_the_hint():
    game, views = position(north="JH JD AH KH AS"), []
    while not game.finished_hands:
        views.append(game.view())
        game.apply("call H" if len(views) == 1 else game.legal_actions()[-1])
    moves = review(game)["deals"][0]["moves"]
    faults = [(v, m) for v, m in zip(views, moves, strict=True) if m.get("better")]
    assert re.match(
        r"Ordering it up cost .* points\. Go alone in hearts instead\. With",
        comment_on(faults[0][1]),
    )
    assert all(move.get("cost", 0) >= 0 for move in moves)
    for view, move in faults:
        hint = advise(view, deals=500)
        (made,) = (option for option in hint["actions"] if option["action"] == move["action"])
        assert (hint["best"], made["standing"]) == (move["better"], "worse"), hint["advice"]
        assert made["points_cost"] == move["points_cost"]
        assert move["reason"]
