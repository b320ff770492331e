"""`rate`, `compare`, `crossplay` and `style` as functions, and how every result shows itself."""

import copy
import itertools
import json
import pickle
from dataclasses import replace
from pathlib import Path

import onnx
import pytest
import typer
from helpers import ROOT

from euchre_env import (
    Agent,
    EuchreError,
    Game,
    RatingResult,
    Rules,
    advise,
    compare,
    crossplay,
    evaluate,
    load_agent,
    rate,
    style,
)
from euchre_env._util.intervals import Estimate
from euchre_env.arena.rate import Rating
from euchre_env.cli import app
from euchre_env.records import read_record, review, write_record
from euchre_env.report.blocks import show

MARKUP = "<i>$^$[/b]"
FUNCTIONS = {
    "rate": rate,
    "compare": lambda agents, **options: compare(agents, "rules", **options),
    "crossplay": crossplay,
    "style": style,
}
each_function = pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)


class Chooser(Agent):
    def __init__(self, place=0, name="Chooser"):
        self.place, self.name = place, name

    def act(self, view):
        return view.legal[self.place]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (rate, [["random"]]),
        (compare, ["random", "rules"]),
        (crossplay, [["random", "rules"]]),
        (style, [["random", "rules"]]),
        (evaluate, ["random", "rules"]),
    ],
)
def test_a_function_gives_what_its_command_prints(euchre, function, arguments):
    result = function(*arguments, deals=20)
    name = "eval" if function is evaluate else function.__name__
    command = [name, "random", "rules", "--deals", 20]
    assert result.to_dict() == json.loads(euchre(*command, "--json")[1])
    printed = "\n".join(line.rstrip() for line in euchre(*command)[1].splitlines())
    assert printed.startswith(repr(result))


@each_function
def test_objects_play_quietly_and_their_names_stay_text(function, capsys):
    result = function([Chooser(0, MARKUP), Chooser(-1, MARKUP)], deals=4)
    assert f"{MARKUP} #2" in json.dumps(result.to_dict())
    assert f"{MARKUP} #2" in repr(result)
    page = result._repr_html_()
    assert "<table" in page
    assert "<i>" not in page
    assert capsys.readouterr() == ("", "")
    assert not list(Path().iterdir())


def test_a_narrow_terminal_loses_no_figure_and_a_name_cannot_steer_it(euchre, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    agents = ["random", "rules", "stranger-01", "stranger-02"]
    printed = euchre("crossplay", *agents, "--deals", 4)[1]
    assert all(f"{points:+.3f}" in printed for points in crossplay(agents, deals=4).matrix[-1])
    assert "\x1b" not in repr(rate(Chooser(name="\x1b[2Jme"), deals=2))


def test_every_command_and_option_has_help():
    for command in typer.main.get_command(app).commands.values():
        assert command.help
        assert all(option.help for option in command.params), command.name


def test_an_object_is_rated_as_its_name_is_and_may_be_the_anchor():
    agent = load_agent("random")
    by_object = rate([agent, "rules"], anchor=agent, deals=20)
    assert by_object == rate("rules", anchor="random", deals=20)


def test_an_object_does_not_take_the_place_of_the_agent_whose_name_it_has():
    ratings = rate(Chooser(name="rules"), deals=50).ratings
    assert [row.agent for row in ratings] == ["rules", "rules #2"]
    assert ratings[1].rating < 0


def test_a_drawn_seed_is_reported():
    result = compare("random", "rules", deals=20, seed=None)
    assert compare("random", "rules", deals=20, seed=result.seed) == result


def test_a_style_has_its_figures_as_numbers():
    [own] = style(Chooser(), deals=2, rules="redeal").to_dict()["styles"]
    assert own["figures"]["Contracts"]["hands passed out"]["mean"] == 1
    assert own["figures"]["Results"]["marches, of loners"] is None


@each_function
@pytest.mark.parametrize(
    ("agents", "options", "reason"),
    [
        (["random", "rules"], {"deals": -1}, "deals must be from 2"),
        (["random", "rules"], {"deals": 10**12}, "deals"),
        (["random", "rules"], {"deals": "many"}, "deals is 'many'"),
        (["random", "rules"], {"progress": "no"}, "progress is 'no'"),
        ([], {}, "empty"),
        ({"mine": "random"}, {}, "not a dict"),
        (["random", 3], {}, "an agent is a name"),
        (["random", "x" * 5000], {}, "unknown agent"),
        (["random", "~nobody-at-all/run"], {}, "no home folder is known"),
    ],
)
def test_bad_arguments_are_named(function, agents, options, reason):
    with pytest.raises(EuchreError, match=reason):
        function(agents, **options)


@pytest.mark.parametrize("function", [rate, crossplay, style])
def test_saving_never_replaces_a_users_file(function):
    result = function(["random", "rules"], deals=2)
    Path("mine").write_text("notes")
    with pytest.raises(EuchreError, match="mine"):
        result.save("mine")
    assert Path("mine").read_text() == "notes"
    assert result.save("report") == Path("report")
    assert Path("report").exists()


def export(hands_by_name):
    model = onnx.load(ROOT / "models/champion-1.onnx")
    metadata = {prop.key: prop.value for prop in model.metadata_props if prop.key != "hands"}
    Path("models").mkdir()
    for name, hands in hands_by_name.items():
        onnx.helper.set_model_props(model, metadata | ({"hands": hands} if hands else {}))
        onnx.save(model, f"models/{name}.onnx")


@pytest.mark.parametrize(
    ("models", "axis", "places"),
    [
        ({"gen-1": "", "gen-10": "", "gen-2": "", "best": ""}, "generation", [1, 2, 10]),
        ({"gen-1": "500", "gen-2": "many"}, "generation", [1, 2]),
        ({"gen-1": "900", "gen-2": "4000"}, "hands of training", [900, 4000]),
        ({"gen-1": "900", "gen-2": "900"}, "generation", [1, 2]),
        ({"gen-1": "4000", "gen-2": "900"}, "generation", [1, 2]),
        ({"seed0-gen1": "", "seed0-gen2": ""}, "generation", [1, 2]),
        ({"late": "4000", "early": "900"}, "hands of training", [900, 4000]),
    ],
)
def test_exported_generations_make_a_curve(models, axis, places):
    export(models)
    [axes] = rate(Path("models"), deals=2).plot().axes
    assert axes.get_xlabel() == axis
    assert list(axes.containers[0].lines[0].get_xdata()) == places


@pytest.mark.parametrize(
    ("models", "curves"),
    [
        ({"a": "", "b": ""}, [(None, None)] * 2),
        ({"a": "900", "b": "900"}, [(None, None)] * 2),
        ({"seed-0": "900", "seed-1": "950"}, [(None, None)] * 2),
        ({"e10-s5": "", "e9-s70": ""}, [("models", 2), ("models", 1)]),
        (
            {"a1": "", "a2": "", "b3": "", "b4": ""},
            [("models/a*", 1), ("models/a*", 2), ("models/b*", 3), ("models/b*", 4)],
        ),
    ],
)
def test_which_models_share_a_curve(models, curves):
    export(models)
    ratings = rate("models", anchor=f"models/{next(iter(models))}.onnx", deals=2).ratings
    by_name = sorted(ratings, key=lambda row: row.agent)
    assert [(row.run, row.generation) for row in by_name] == curves


def test_every_run_and_level_is_in_a_legend_that_covers_nothing():
    level = Rating("rules", 0, 0, 0, 0, None, None, None, None)
    rows = [replace(level, agent=f"level {number}") for number in range(5)]
    runs = [f"_run-{number:02}" for number in range(12)]
    for run, step in itertools.product(runs, [-1, 1]):
        rows.append(replace(level, rating=step, run=run, training_seconds=60 + step))
    figure = RatingResult("rules", rows, [], deals=2, seed=0, rules=Rules()).plot()
    figure.draw_without_rendering()
    [legend], [axes] = figure.legends, figure.axes
    levels = [f"level {number} (+0.000)" for number in range(5)]
    assert [label.get_text() for label in legend.get_texts()] == runs + levels
    assert not legend.get_window_extent().overlaps(axes.get_tightbbox())
    assert figure.bbox.containsy(legend.get_window_extent().y1)


@pytest.mark.parametrize(("columns", "is_shown"), [(200, True), (80, False)])
def test_a_large_cross_table_is_printed_where_it_fits(capsys, monkeypatch, columns, is_shown):
    monkeypatch.setenv("COLUMNS", str(columns))
    rows = [Rating(str(number), 0, 0, 0, 0, None, None, None, None) for number in range(17)]
    cells = [[Estimate(0.5, 0.1)] * 17] * 17
    show(RatingResult("0", rows, cells, deals=2, seed=0, rules=Rules()).blocks())
    assert ("Row against column" in capsys.readouterr().out) == is_shown


@pytest.mark.parametrize("function", [rate, crossplay])
def test_a_plot_shows_in_a_notebook_that_has_not_loaded_pyplot(function):
    assert function(["random", "rules"], deals=2).plot()._repr_png_().startswith(b"\x89PNG")


def test_crossplay_refuses_a_negative_number_of_deals(refused):
    assert "deals must be from 2" in refused("crossplay", "random", "rules", "--deals", -1)


def test_a_match_shows_its_figure_and_verdict():
    result = evaluate("rules", "random", deals=200, sequential=True)
    assert repr(result).splitlines() == [
        f"rules against random: {result}",
        "Verdict, at an error rate of 5%: rules is stronger",
    ]
    assert f"{result.mean:+.3f} ± " in result._repr_html_()
    mixed = evaluate("rules", "random", first_partner=Chooser(name=MARKUP), games=2)
    assert repr(mixed).startswith(f"rules with {MARKUP} against random: ")
    assert "of games won" in mixed._repr_html_()
    assert "<i>" not in mixed._repr_html_()


def is_still_a_dict(report):
    copies = [json.loads(json.dumps(report)), copy.deepcopy(report), report.to_dict()]
    return all(one == report for one in [*copies, pickle.loads(pickle.dumps(report))])


def test_advice_is_a_dict_that_draws_itself():
    game = Game(seed=1)
    advice = advise(game.view(game.to_act), deals=10)
    assert is_still_a_dict(advice)
    assert repr(advice).startswith(advice["advice"])
    assert advice._repr_html_().count('<span class="euchre-card') == 5
    del advice["actions"]
    assert (repr(advice), advice._repr_html_()) == (repr(dict(advice)), None)


def test_a_record_and_its_reviews_draw_themselves():
    game = Game(seed=1)
    while not game.finished_hands:
        game.apply(game.legal_actions()[-1])
    write_record(game, "game.egn", players=[MARKUP, "Eve", "Sam", "Wes"])
    record, folder = read_record("game.egn"), review(".", deals=50)
    report = folder["games"]["game.egn"]
    assert is_still_a_dict(folder)
    for shown in record, report, folder:
        assert MARKUP in repr(shown)
        assert "&lt;i&gt;" in shown._repr_html_()
        assert "<i>" not in shown._repr_html_()
    assert report["deals"][0]["contract"] in repr(record)
    assert '<div class="euchre">' in record._repr_html_()
    mistakes = sum(player["mistakes"] + player["blunders"] for player in report["players"])
    assert report._repr_html_().count('<div class="euchre">') == mistakes > 0
