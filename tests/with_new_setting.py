"""Run by test_adding_a_setting.py, on a copy of the package that has the setting `dealer_leads`."""

import json
from functools import partial

import gymnasium
import pytest
from fastapi.testclient import TestClient

from euchre_env import (
    Batch,
    ConfigError,
    Game,
    RefusalError,
    Rules,
    euchre_v0,
    euchre_v1,
    load_agent,
)
from euchre_env.cli import main
from euchre_env.records import read_record, write_record
from euchre_env.table.api.addresses import Site
from euchre_env.table.server import create_app
from euchre_env.table.session.levels import Players
from euchre_env.table.session.tables import Tables
from euchre_env.table.store.store import Store

RULES = "dealer_leads=true"


def at_the_first_lead(rules):
    game = Game(rules, seed=0)
    game.apply(f"call {game.upcard[1]}")
    game.apply(game.legal_actions()[0])
    return game


def test_the_kernel_reads_it_from_the_record():
    changed, standard = at_the_first_lead(RULES), at_the_first_lead("standard")
    assert changed.to_act == changed.dealer == standard.dealer != standard.to_act


def test_it_is_validated():
    assert Rules().dealer_leads is False
    with pytest.raises(ConfigError, match="dealer_leads must be true or false"):
        Rules(dealer_leads="often")


def test_prompts_tell_of_it_where_it_is_on():
    assert "The dealer leads to the first trick." in Game(RULES).view().to_prompt()
    assert "The dealer leads" not in Game().view().to_prompt()


def test_commands_take_it(capsys):
    assert main(["eval", "random", "random", "--deals", "2", "--rules", RULES, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["rules"]["dealer_leads"] is True


def test_a_record_keeps_it(tmp_path):
    game = at_the_first_lead(f"{RULES},target=1")
    while not game.is_over:
        game.apply(game.legal_actions()[0])
    write_record(game, tmp_path / "game.egn")
    record = read_record(tmp_path / "game.egn")
    assert (record.rules, record.problems) == (game.rules, [])
    assert record.to_game().history == game.history


def test_the_pages_form_offers_it(tmp_path):
    tables = Tables(Store(tmp_path), Players([], 0), 0)
    tables.store.replace_hosts_key("key")
    client = TestClient(create_app(tables, Site("127.0.0.1", "127.0.0.1", 80)), "http://127.0.0.1")
    client.get("/?key=key")
    setup = client.get("/api/setup").json()
    assert setup["form"]["dealer_leads"]["meaning"] == "The dealer leads to the first trick"
    assert setup["settings"]["rules"]["dealer_leads"] is False


@pytest.mark.parametrize(
    "make",
    [
        partial(Batch, 2),
        partial(Batch, 2, encoding=1),
        partial(Batch, 2, encoding=2),
        euchre_v0.env,
        euchre_v1.env,
        partial(gymnasium.make, "euchre_env/Euchre-v1"),
        lambda rules: Game(rules).view().observation(),
    ],
)
def test_the_released_encodings_refuse_it_by_name(make):
    with pytest.raises(ConfigError, match="no encoding can express the setting dealer_leads"):
        make(rules=RULES)


def test_a_model_that_cannot_play_it_is_not_offered_as_the_way_out():
    with pytest.raises(RefusalError, match="dealer_leads; no encoding can yet"):
        load_agent("champion").act(Game(RULES, seed=0).view())
