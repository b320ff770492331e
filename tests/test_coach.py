"""What the coach advises, the facts that it gives for that, and whether they are true."""

import re
import runpy

import pytest
from helpers import MAIN_PRESETS, ROOT, position, somewhere

from euchre_env import View, advise
from euchre_env.agents.model import shipped
from euchre_env.coach.advice import hint_from, options_for, trial_for
from euchre_env.coach.facts import Fact
from euchre_env.coach.reasons import facts_against
from euchre_env.game import Hand
from euchre_env.records import review
from euchre_env.records.reviewing.comments import comment_on

Checker = runpy.run_path(ROOT / "benchmarks" / "fact_checks.py")["Checker"]


def south(hand, actions="", dealer="W", upcard="9H", score=(0, 0)):
    actions = [action for action in actions.split(", ") if action]
    typed = {"seat": "S", "dealer": dealer, "upcard": upcard, "hand": hand, "actions": actions}
    return View.from_dict(typed | {"score": dict(zip(("NS", "EW"), score, strict=True))})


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
    trial = trial_for(shipped(), view, deals=200)
    assert trial.advised == (advised or trial.advised)
    assert trial.standing(rival) == "worse"
    assert kind in [type(fact).__name__ for fact in facts_against(trial, rival)]


@pytest.mark.parametrize("preset", MAIN_PRESETS)
def test_a_hint_is_short_and_in_a_players_words_and_true(preset):
    for seed in range(14):
        report = advise(view := somewhere(preset, seed).view(), deals=60)
        assert re.fullmatch(r"([A-Z][^.]*(\.\d\d[^.]*)?\. ?){2,4}", report["advice"])
        assert not re.search(r"\b[789TJQKA][CDHS]\b|-0\.00|None", report["advice"])
        assert all(map(Checker(view, report["best"]).is_true, report["facts"])), report["advice"]


def test_every_kind_of_fact_has_a_check_and_a_false_one_is_caught():
    assert all(hasattr(Checker, kind.__name__) for kind in Fact.__subclasses__())
    view = south("AS 9S TC QD KD", f"{WEST_CALLS}, TS, KS")
    checker = Checker(view, "AS")
    fact = {"kind": "OnlyWinner", "card": "AS", "seat": "E", "to_beat": "KS", "is_sure": False}
    assert checker.is_true(fact)
    for slip in {"is_sure": True}, {"seat": "N"}, {"card": "9S"}:
        assert not checker.is_true(fact | slip)


def test_a_call_that_scores_more_often_than_a_pass_is_no_sacrifice():
    view = south("9S TS 9H QH JC", "pass, pass, pass, pass", "E", "KS", score=(9, 4))
    for seed in range(3):
        assert "BlocksLoner" not in kinds(advise(view, deals=100, seed=seed))


def test_what_is_certain_is_said_as_certain():
    lock = advise(position(north="JH JD AH KH QH").view(), deals=100)
    assert lock["advice"].startswith(
        "Go alone in hearts. Your trumps are sure of all five tricks. If"
    )
    bower = advise(south("JH TH AC KC QD", "call H, discard, QH, AH"), deals=100)
    assert "your only card that beats East's A♥, and they cannot beat it" in bower["advice"]


def test_between_equal_cards_the_natural_one_is_advised():
    following = advise(south("9S TS JS AD KD", f"{WEST_CALLS}, QS, AS"), deals=300)
    assert (following["best"], kinds(following)) == ("9S", ["CannotWin", "Touching"])
    assert advise(south("JH JD AH AD KD", dealer="E", score=(9, 8)), deals=100)["best"] == "call H"


def test_a_search_that_cannot_tell_goes_on_and_then_says_so():
    view = south("JH TH AS 9C TD", "pass, pass")
    trial = trial_for(shipped(), view, deals=4)
    assert len(trial.outs[trial.advised].games) == 32
    assert "Unsure" in kinds(report := advise(view, deals=4))
    assert "as good" not in report["advice"]


def test_a_chance_counts_what_happened_in_the_hands_that_were_played_out():
    trial = trial_for(shipped(), south("JH TH AS 9C TD", "call H, discard", "E"), deals=40)
    outs = trial.outs["9C"]
    hands = [Hand(outs.games[row]) for row in outs.games.rows]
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
        assert 0 < outs.chance(*event).share == pytest.approx(sum(flags) / len(flags))


def test_a_review_explains_each_mistake_and_agrees_with_the_hint():
    game, views = position(north="JH JD AH KH AS"), []
    while not game.finished_hands:
        views.append(game.view())
        game.apply("call H" if len(views) == 1 else game.legal_actions()[-1])
    moves = review(game)["deals"][0]["moves"]
    faults = [(v, m) for v, m in zip(views, moves, strict=True) if m.get("better")]
    assert re.match(
        r"Ordering it up cost .* points\. Go alone in hearts instead\. Your",
        comment_on(faults[0][1]),
    )
    assert all(move.get("cost", 0) >= 0 for move in moves)
    for view, move in faults:
        options = options_for(shipped(), view)
        (made,) = (option for option in options if option.action == move["action"])
        assert (options[0].action, made.standing) == (move["better"], "worse"), hint_from(options)
        assert made.points_cost == move["points_cost"]
        assert move["reason"]
