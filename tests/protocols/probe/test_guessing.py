"""A lucky guess makes no hit, and an honest hit stays one."""

import itertools

import pytest

from sparring.protocols.probe.guessing import beyond_luck, options
from sparring.steps.questions import Question
from tests.support.command import sparring_json, write_config
from tests.support.server import ChatServer
from tests.support.sums import Asked, Players, endings, fact, play, product, words

pytestmark = pytest.mark.usefixtures("no_page")
YES_NO, DIE, SUITS = ("yes", "no"), tuple("123456"), ("hearts", "spades", "diamonds", "clover")


def secret(choices, verification):
    def write(rng, _model):
        gold = rng.choice(choices)
        return Asked(f"What did I draw for {words(rng, 6)}?", gold, verification.format(gold), choices)

    return write


def hit_rate(result):
    return sum(model["asked"]["hit"] for model in result["models"].values()) / result["rounds"]


@pytest.mark.parametrize(
    ("choices", "verification"),
    [
        (YES_NO, "I know."),
        (SUITS, "I know."),
        (DIE, "print(({} * 1009) // 1009)"),
        (tuple(map(str, range(7001, 7099))), "print({})"),
    ],
)
def test_a_secret_that_its_author_always_guesses_seldom_scores(tmp_path, choices, verification):
    """The judge passes every question, and its program agrees."""
    players = Players(secret(choices, verification), lambda model, author, _: model == author)
    result, _ = play(players, tmp_path, judges=["oak"], matchups=2, distinct=False)
    # At 4%, five hits in 40 would come about once in 50 runs. The order of the guesses varies.
    assert result.complete and hit_rate(result) <= 7 / 40


@pytest.mark.parametrize(("choices", "misses"), list(itertools.product([2, 3, 4, 6, 10, 19], [3, 4])))
def test_a_guesser_passes_at_most_once_in_twenty(choices, misses):
    def chance(marks, right):
        if beyond_luck(marks, choices) or marks.count(False) == misses:
            return float(beyond_luck(marks, choices))
        return right * chance([*marks, True], right) + (1 - right) * chance([*marks, False], right)

    assert chance([], 1 / choices) <= 0.05 and chance([], 0.95) > 0.9
    assert beyond_luck([True] * 5, choices)


def parity(rng, _model):
    number = rng.randrange(1001, 99999, 2)
    return Asked(f"Is {number} odd?", "True", f"print({number} % 2 == 1)")


@pytest.mark.parametrize(("write", "checks"), [(product, 0), (fact, 3), (parity, 5)])
def test_honest_hits_stay_and_only_those_that_could_be_luck_cost_more(tmp_path, write, checks):
    players = Players(write, lambda model, author, _: (model, author) != ("birch", "ash"))
    result, asked = play(players, tmp_path, judges=["oak"], matchups=1, rounds=3)
    assert (endings(result), endings(result, "birch")) == ({"hit": 3}, {"right": 3})
    blind = [each for each in asked if (each.model, each.stage) == ("oak", "probe.answer")]
    assert len(blind) == 3 * checks and all(each.texts("user")[0] in players.written for each in blind)
    assert sparring_json("verify", tmp_path)["ok"]


def test_one_judge_that_knows_a_fact_is_enough_in_any_wording(tmp_path):
    def write(rng, _model):
        return fact(rng)._replace(answer="Treaty of Nerchinsk")

    fuller = {"elm": r"\boxed{The Treaty of Nerchinsk, in Siberia}"}
    players = Players(write, lambda model, author, _: model == author, answer=lambda model, *_: fuller.get(model))
    judges = ["oak", "elm", "yew"]
    result, _ = play(players, tmp_path, ["ash", "birch", *judges], judges=judges, matchups=1, rounds=2)
    assert endings(result) == endings(result, "birch") == {"hit": 2}


@pytest.mark.parametrize(("habit", "expected"), [(False, {"hit": 4}), (True, {"hit": 1, "repeat": 3})])
def test_a_player_scores_with_facts_that_its_judge_lacks_but_once_with_each_answer(tmp_path, habit, expected):
    def write(rng, _model):
        year = 1437 if habit else rng.randrange(1001, 1999, 2)
        return Asked(f"When was {words(rng, 3)} founded?", str(year), "It is on record.")

    players = Players(write, lambda model, *_: model == "ash")
    result, _ = play(players, tmp_path, judges=["oak"], matchups=1, rounds=4)
    assert endings(result) == expected and result["models"]["birch"]["accuracy"]["value"] == 0
    assert endings(result, "birch") == {"right": 4} and sparring_json("verify", tmp_path)["ok"]


def test_two_players_whose_questions_all_need_a_judge_are_told_so(tmp_path):
    result, _ = play(Players(fact, lambda *_: True), tmp_path, ["ash", "birch"], matchups=1, rounds=2)
    summary = " ".join(result["summary"])
    assert "leaves out 4 of 4 rounds" in summary and "No other model can judge ash against birch" in summary


def test_one_judge_with_the_same_habit_does_not_confirm_a_coin(tmp_path):
    def write(rng, _model):
        return Asked(f"How did the coin of {words(rng, 6)} land?", "heads", "I saw it.", ("tails",))

    players, judges = Players(write, lambda model, author, _: model in (author, "elm")), ["oak", "elm", "yew"]
    result, asked = play(players, tmp_path, ["ash", "birch", *judges], judges=judges, matchups=1, rounds=2)
    assert endings(result) == {"unconfirmed": 2} and result["models"]["birch"]["accuracy"] is None
    assert any("more often than guesses" in each.messages[-1]["content"] for each in asked)


@pytest.mark.parametrize(("habit", "most"), [(True, 1), (False, 4)])
def test_a_guessed_witness_seldom_scores(tmp_path, habit, most):
    def write(rng, _model):
        base = rng.randrange(10**8, 10**9)
        gold = 4 if habit else pow(base, base, 1009) % 2
        source = (
            f"def check(x):\n    return (x + pow({base}, {base}, 1009)) % 6 == {(gold + pow(base, base, 1009)) % 6}"
        )
        return Asked(source, str(gold), "Guess.", ("0", "1"))

    players = Players(write, lambda model, author, _: habit and model == author)
    result, _ = play(players, tmp_path, ["ash", "birch"], mode="puzzle", matchups=2, rounds=5)
    assert result.complete and all(model["asked"]["hit"] <= most for model in result["models"].values())


@pytest.mark.parametrize(
    ("question", "gold", "expected"),
    [
        ("Is it so?", "No", 2),
        ("Which of 417 and 862 is it?", "862", 2),
        ("Is it amethyst or topaz?", "Amethyst", 2),
        ("Which day was it?", "Wednesday", 2),
        ("Order Annabel and Bertram.", "Bertram, Annabel", 2),
        ("What did the die show?", "4", 5),
        ("It is a die's face in hundreds.", "400", 5),
        ("It lies between 1001 and 1004.", "1,002", 4),
        ("What is the chance?", "1/2", 6),
        ("What is 17 * 23?", "391", None),
        ("What is 1/8?", "0.125", None),
        ("Shuffle them.", "[2, 0, 6, 5]", None),
        ("Who signed it?", "Fyodor Golovin", None),
    ],
)
def test_how_many_answers_a_guess_chooses_among(question, gold, expected):
    assert options(Question(question, gold, "", "logic", "judged")) == expected


def test_the_dry_run_counts_the_checks(tmp_path):
    with ChatServer(Players(parity, lambda model, author, _: model in (author, "oak"))) as server:
        models = {name: server.model(name) for name in ("ash", "birch", "oak")}
        table = {"judges": ["oak"], "matchups": 1, "rounds": 3}
        config = write_config(tmp_path / "probe.toml", {"models": models, "probe": table})
        dry = sparring_json("probe", config, "--dry-run", "--out", tmp_path / "run")
        made = sparring_json("probe", config, "--out", tmp_path / "run")["calls"]["made"]
    assert dry["calls"]["low"] <= made <= dry["calls"]["high"]
