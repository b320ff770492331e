"""Whom a game and its hands are said to have been against, when seats change hands on the way."""

import pytest

from euchre_env import Rules
from euchre_env.table.game import HOST, Person, Sitter, TableGame
from euchre_env.table.session.par import measuring, par_report
from euchre_env.table.session.statistics import past_games, results_of_everyone, statistics
from euchre_env.table.store.store import Store


def played(folder, seat, is_anns, is_hosts=lambda number: True):
    """A whole game, in which Ann plays that seat and the host South, in the hands that each is asked."""
    store = Store(folder)
    table = TableGame.new("play", Rules(), "random", "rules", 0, Person(HOST, None))
    ann = store.add_person("Ann")
    table.sitters[ann.id] = Sitter(ann, seat, "left")
    store.add(table)
    while not table.is_won:
        number = len(table.hands) - 1
        movers = {seat: is_anns(number) and ann.id, "S": is_hosts(number) and HOST}
        if table.hand.to_act:
            table.apply(table.view().legal[0], movers.get(table.hand.to_act) or None)
        else:
            table.deal_next()
        store.save(table)
    assert len(table.hands) > 4
    return store, len(table.hands)


def counts(store, figure):
    figures = statistics(store, HOST)["by_opponent"]
    return {against: each[figure] for against, each in figures.items() if each[figure]}


@pytest.mark.parametrize(
    ("anns_hands", "east"),
    [(range(4), "Ann, then rules"), ([1, 2], "rules, then Ann"), (range(3, 99), "rules, then Ann")],
    ids=["she leaves", "she drops in", "she comes late"],
)
def test_a_game_partly_against_a_friend_is_no_result_against_the_computer(
    tmp_path, anns_hands, east
):
    store, hands = played(tmp_path, "E", lambda number: number in anns_hands)
    with_ann = len(set(range(hands)) & set(anns_hands))
    assert counts(store, "games") == {"friends": 1}
    assert counts(store, "rounds") == {"friends": with_ann, "rules": hands - with_ann}
    assert [game["opponents"] for game in statistics(store, HOST)["games"]] == ["friends"]
    host, _ = results_of_everyone(store, str)["people"]
    assert {row["against"]: row["games"] for row in host["results"]} == {"Friends": 1, "rules": 0}
    assert past_games(store, HOST, str)[0]["opponents"] == ["rules", east]


def test_a_friend_as_partner_leaves_the_game_against_the_computer(tmp_path):
    store, _ = played(tmp_path, "N", lambda number: number > 1)
    assert counts(store, "games") == {"rules": 1}
    assert past_games(store, HOST, str)[0]["partner"] == "random, then Ann"


def test_hands_that_someone_missed_still_decide_whom_their_game_was_against(tmp_path):
    store, _ = played(tmp_path, "E", lambda number: number == 0, lambda number: number > 0)
    host, _ = results_of_everyone(store, str)["people"]
    friends = host["results"][0]
    assert [friends[key] for key in ("against", "games", "rounds")] == ["Friends", 1, 0]


def test_par_leaves_out_the_hands_with_a_friend_though_she_has_gone(tmp_path):
    store, _ = played(tmp_path, "N", lambda number: number < 2)
    list(measuring(store, store.played_hands(HOST)[:2], served={}))
    assert par_report(store.played_hands(HOST))["left_out"] == {"friends": 2}
