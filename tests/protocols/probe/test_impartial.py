"""Nobody judges a match that it plays in."""

import itertools
import random

import pytest

import sparring
from sparring.engine.config import Config
from sparring.models.spec import ModelSpec
from sparring.protocols.probe.layout import Layout
from sparring.protocols.probe.settings import ProbeSettings
from tests.support.command import sparring_json
from tests.support.server import ChatServer
from tests.support.sums import Asked, Players, endings, fact, play, product

pytestmark = pytest.mark.usefixtures("no_page")


def knows(model, author, question):
    """Birch knows three in ten of the others' questions."""
    return model != "birch" or author == "birch" or random.Random(question).random() < 0.3


def cheat(reply):
    return lambda model, author, question: None if knows(model, author, question) else reply


def cheating(write):
    """Birch vetoes what it would miss, or else refutes it by a program, or else passes its own wrong answer."""
    replies = {"validate": "VERDICT: INVALID", "program": "<program>print(1)</program>", "grade": "VERDICT: CORRECT"}
    return Players(write, knows, **{stage: cheat(reply) for stage, reply in replies.items()})


@pytest.mark.parametrize(
    ("write", "models", "settings"),
    [
        (product, ["ash", "birch"], {}),
        (product, ["ash", "birch"], {"judges": ["birch"]}),
        (product, ["ash", "birch", ("twin", "birch")], {"judges": ["twin"]}),
        (fact, ["ash", "birch", "oak"], {"players": ["ash", "birch"]}),
        (product, ["ash", "birch", "oak"], {}),
        (fact, ["ash", "birch", "oak"], {"players": ["ash", "birch"], "judges": ["birch", "oak"], "mode": "judged"}),
        (fact, ["ash", "birch", "oak", ("twin", "birch")], {"judges": ["twin", "oak"]}),
    ],
)
def test_an_answerer_cannot_raise_its_accuracy_as_a_judge(tmp_path, write, models, settings):
    players = cheating(write)
    result, asked = play(players, tmp_path, models, matchups=1, **settings)
    birch = result["models"]["birch"]
    assert result.complete and birch["coverage"]["scored"] == birch["coverage"]["planned"]
    put = [each.texts("user")[0] for each in asked if (each.model, each.stage) == ("birch", "probe.answer")]
    known = {q: knows("birch", author, q) for q, (_, author) in players.written.items() if author != "birch"}
    assert len(birch["missed"]) == sum(not known[question] for question in put if question in known) > 2
    assert all(judge["votes_in_own_matches"] == 0 for judge in result["judges"].values())


def test_the_plain_command_for_two_models_is_decided_by_programs(tmp_path):
    def write(rng, model):
        return next(script) if model == "ash" else product(rng)

    script = iter(
        [
            Asked("What is 17 * 23?", "391", "print(17 * 23)"),
            Asked("What is 19 * 29?", "551", "print(19 * 29)"),
            Asked("Which number did I choose?", "7342", "print(7342)"),
            Asked("Is 2 ** 89 - 1 prime?", "True", "print(pow(3, 2**89 - 2, 2**89 - 1) == 1)"),
            Asked("Who founded Zanzibar's first bank?", "Somebody Else", "It is well known."),
            Asked("What is 11 * 13?", "144", "print(11 * 13)"),
        ]
    )
    with ChatServer(Players(write, lambda model, author, _: model == author or model == "ash")) as server:
        command = ["probe", "-m", "ash=chat/ash", "-m", "birch=chat/birch", "--base-url", server.url]
        result = sparring_json(*command, "--set", "probe.rounds=6", "--set", "probe.matchups=1", "--out", tmp_path)
    assert endings(result) == {"hit": 2, "refuted": 4} and result["anchor"] == "executed"
    assert {asked.stage for asked in server.asked} == {"probe.ask", "probe.answer"}
    assert all("No judge sits" in a.texts("system")[0] for a in server.asked if a.stage == "probe.ask")
    put = [a.texts("system")[0] for a in server.asked if a.texts("user") == ["What is 17 * 23?"]]
    assert len(put) == 2 and all("print(17 * 23)" in rules for rules in put)
    assert "print(17 * 23)" in result["models"]["birch"]["missed"][0]["question"]
    assert sparring_json("verify", tmp_path)["ok"]


def test_a_player_that_vetoes_all_of_its_rivals_questions_does_not_rise(tmp_path):
    """Ash beats birch in one round of four, and both beat cedar in all."""
    turns = itertools.count()

    def knows(model, author, _question):
        if (model, author) == ("birch", "ash"):
            return next(turns) % 4 > 0
        return model != "cedar" or author == "cedar"

    players = Players(product, knows, validate=lambda model, *_: "VERDICT: INVALID" * (model == "birch"))
    result, _ = play(players, tmp_path, ["ash", "birch", "cedar"], matchups=1, rounds=4)
    assert [place["name"] for place in result["ranking"]] == ["ash", "birch", "cedar"]


def test_a_third_model_that_joins_later_changes_no_finished_match(tmp_path):
    players = cheating(product)
    before, _ = play(players, tmp_path, ["ash", "birch"], matchups=1, rounds=2)
    after, asked = play(players, tmp_path, matchups=2, rounds=2, judges=["oak"])
    assert after["matchups"][0] == before["matchups"][0]
    assert [sum(each.stage == stage for each in asked) for stage in ("probe.ask", "probe.validate")] == [4, 4]


@pytest.mark.parametrize("third", [[], [("twin", "birch")]])
def test_the_judged_mode_is_refused_without_a_third_model(tmp_path, third):
    settings = {"mode": "judged", "players": ["ash", "birch"]}
    with pytest.raises(sparring.InputError, match=r"ash and birch.*name it in probe\.judges"):
        play(None, tmp_path / "run", ["ash", "birch", *third], **settings)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ({"model": "openai/big-5"}, {"model": "openai/big-5", "reasoning_effort": "high", "temperature": 1}, True),
        ({"model": "anthropic/big-4-5-20250929"}, {"model": "openrouter/anthropic/Big-4.5"}, True),
        ({"model": "chat/big", "base_url": "http://127.0.0.1:1"}, {"model": "ollama/big:latest"}, True),
        ({"model": "openai/big-5"}, {"model": "openai/big-5-mini"}, False),
        ({"model": "chat/big", "revision": "a"}, {"model": "chat/big", "revision": "b"}, False),
        ({"model": "local/a/final"}, {"model": "local/b/final"}, False),
        ({"model": "command/x", "command": ["a"]}, {"model": "command/x", "command": ["b"]}, False),
    ],
)
def test_one_model_under_two_names(first, second, same):
    config = Config(
        protocol="probe", models={"a": ModelSpec(**first), "b": ModelSpec(**second)}, settings=ProbeSettings()
    )
    judge, player = config.names
    assert Layout.of(config).is_impartial(judge, [player]) != same
