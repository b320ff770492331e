"""The shipped WebAssembly is the native core. After a change to a kernel that it holds, run `make wasm`."""

import hashlib
import json
import random
import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import playwright
import pytest
from helpers import ROOT, not_on_windows

from euchre_env import ConfigError, Hand, Rules, View, load_agent
from euchre_env.core.games import Games
from euchre_env.core.settings import PARTNERSHIP_SETTINGS, SETTINGS
from euchre_env.encoding import ENCODINGS
from euchre_env.game.notation import ACTION_TEXT, CODE_OF, SEATS, SUITS, sorted_for_display, texts
from euchre_env.game.position import state_of
from euchre_env.game.rules import PRESETS
from euchre_env.play.tables import Tables
from euchre_env.table.certain_points import certain_points

# Playwright's own, so that it is never absent.
NODE = shutil.which("node", path=Path(playwright.__file__).parent / "driver")
BUILD = runpy.run_path(str(ROOT / "wasm/build.py"))
SHARED_FIELDS = (
    "seats phase to_act dealer upcard score trump maker kitty sitting_out tricks_won history"
)
HAND_FIELDS = [*SHARED_FIELDS.split(), "dealt", "hands", "points", "score_before"]
VIEW_FIELDS = [*SHARED_FIELDS.split(), "seat", "hand", "holding"]
STRIDE = 7  # between the positions whose fields are compared in text


def combination(chance):
    """Random settings, which `Rules` may refuse. Most of the plainest misfits are left out."""
    settings = {name: chance.choice(list(row.choices)) for name, row in SETTINGS.items()}
    for name in PARTNERSHIP_SETTINGS if settings["players"] == 2 else ("hand_size", "suits"):
        if chance.random() < 0.9:
            del settings[name]
    return settings | {"target": chance.choice([1, 2, 3, 5, 10, 11, 15, 100])}


def rules_or_none(settings):
    try:
        return Rules(**settings)
    except ConfigError:
        return None


def digest(*arrays):
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:8]


def kernels_at(games, seat, players):
    game, views = games[0], games.views(games.rows, seat)
    certain, rules = certain_points(game, seat), Hand(game).rules
    facts = {
        "records": digest(games.data, views.data),
        "legal": texts(game.legal, game.phase),
        "known": [
            *(game.is_won, game.is_settled, game.dealer_is_bound, SUITS[game.upcard_suit]),
            *(game.cards_held(seat), texts(game.unseen_by(seat))),
        ],
        "certain": certain and certain.points,
    }
    for version, encoding in ENCODINGS.items():
        if not encoding.lacks(rules):
            observations, masks = encoding.observations(views, seat=seat)
            actions = np.flatnonzero(masks)
            codes = encoding.codes_of(views, np.zeros_like(actions), actions)
            words = [ACTION_TEXT[game.phase][code] for code in codes]
            facts[version] = [digest(observations, masks), words]
    if game.to_act == seat:
        seats = Tables(games, []).seats(games.rows)
        facts["choices"] = [ACTION_TEXT[game.phase][one.choose(seats)[0]] for one in players]
    return facts


def fields_at(game, seat):
    hand, view = Hand(game), View(game, seat)
    return {
        "hand": {name: getattr(hand, name) for name in HAND_FIELDS},
        "view": {name: getattr(view, name) for name in VIEW_FIELDS},
        "tricks": view.tricks,
        "sorted": sorted_for_display(state_of(view).hands[seat], game.trump),
    }


def native_game(rules, most_hands, chance):
    """Play some hands, and give them as JavaScript takes them, with the facts of each position."""
    seed, players = chance.getrandbits(53), [load_agent("rules"), load_agent("random")]
    games, hands, viewers, facts = Games.new(rules, np.array([seed])), [[]], [], []
    game = games[0]
    while True:
        is_onlooker = not game.legal or chance.random() < 0.15
        seat = chance.randrange(rules.players) if is_onlooker else game.to_act
        viewers.append(SEATS[seat])
        fields = {} if len(facts) % STRIDE else fields_at(game, seat)
        facts.append(kernels_at(games, seat, players) | fields)
        if legal := facts[-1]["legal"]:
            # Uniform bids would seldom reach round two.
            steered = [
                each for each in ("go under", "pass") if each in legal and chance.random() < 0.7
            ]
            hands[-1].append((steered or [chance.choice(legal)])[0])
            game.apply(CODE_OF[hands[-1][-1]])
        elif game.is_won or len(hands) == most_hands:
            return {"rules": vars(rules), "seed": seed, "hands": hands, "viewers": viewers}, facts
        else:
            game.next_hand()
            hands.append([])


@not_on_windows("Playwright's Node does not start under Wine")
@pytest.mark.parametrize(
    ("count", "most_hands"), [(90, 2), pytest.param(400, 6, marks=pytest.mark.release)]
)
def test_every_kernel_gives_what_the_native_one_does_under_every_setting(count, most_hands):
    chance = random.Random(0)
    combinations = [combination(chance) for _ in range(10 * count)]
    accepted = list(map(rules_or_none, combinations))
    every = [*PRESETS.values(), *filter(None, accepted)][:count]
    for name in SETTINGS.keys() - {"target"}:
        assert {getattr(rules, name) for rules in every} == set(SETTINGS[name].choices), name
    saved, native = zip(*(native_game(rules, most_hands, chance) for rules in every), strict=True)

    asked = {"games": saved, "combinations": combinations, "stride": STRIDE}
    asked |= {"handFields": HAND_FIELDS, "viewFields": VIEW_FIELDS}
    command = [NODE, Path(__file__).with_name("positions.mjs")]
    told = json.loads(
        subprocess.check_output(command, input=json.dumps(asked).encode(), timeout=300)
    )
    assert told["refusals"] == [rules is None for rules in accepted]
    for rules, ours, theirs in zip(
        every, json.loads(json.dumps(native)), told["games"], strict=True
    ):
        for one, other in zip(ours, theirs, strict=True):
            assert other == one, f"under {rules}; run `make wasm`"


def test_the_file_describes_todays_record_settings_and_notation():
    facts = json.dumps(BUILD["description"](), separators=(",", ":")).encode()
    is_current = BUILD["OUT"].read_bytes().endswith(facts)
    assert is_current, "run `make wasm`"
