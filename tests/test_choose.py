"""`sparring choose` and `precision`, on scripted models whose true rates are known."""

import json
import random
import re
from collections import Counter

import numpy as np
import pytest

import sparring
from sparring.choose.estimates import forecast
from sparring.choose.inputs import plan_choice
from sparring.choose.saving import verify_choice
from sparring.loops import run_to_end
from sparring.protocols.base import load_protocol
from sparring.runner.arguments import Arguments
from sparring.stats.selection import Standing, Stratum
from tests.support import authors
from tests.support.command import sparring as command
from tests.support.command import sparring_json
from tests.support.demos import demo_run
from tests.support.domains import library
from tests.support.evolving import write_rows
from tests.support.server import ChatServer, failure

pytestmark = pytest.mark.usefixtures("no_page")


def sums(path, count, start=0):
    path.write_text("question,answer\n" + "".join(f"What is {n} + 1?,{n + 1}\n" for n in range(start, start + count)))
    return path


def answer(asked):
    """A model's name ends with the percentage that it gets right. The same questions are hard for all."""
    number = int(re.search(r"What is (\d+)", asked.messages[-1]["content"])[1])
    is_right = 100 * random.Random(number).random() < int(asked.model.rpartition("-")[2])
    return f"\\boxed{{{number + is_right}}}"


@pytest.fixture
def server():
    with ChatServer(answer) as running:
        yield running


def config(server, prices, *on, **table):
    models = {name: server.model(name, price={"input": p, "output": p}, max_tokens=20) for name, p in prices.items()}
    return {"models": models, "choose": {"on": list(on), **table}}


def asked_twice(server):
    return [key for key, n in Counter((a.model, a.messages[-1]["content"]) for a in server.asked).items() if n > 1]


def billed(server):
    return sum(map(sum, server.tokens)) * 100 / 1e6


def test_it_drops_the_weak_early_names_the_best_and_takes_a_later_model(server, tmp_path):
    data, out = sums(tmp_path / "sums.csv", 2000), tmp_path / "run"
    prices = {"a-90": 1, "b-70": 1, "c-10": 1}
    result = sparring.run("choose", config(server, prices, f"eval={data}"), out=out, budget=5)
    asked = Counter(each.model for each in server.asked)
    assert (result["winner"], result["tied"], result.complete) == ("a-90", [], True)
    assert asked["c-10"] < asked["b-70"] == asked["a-90"] < 200
    for name, count in asked.items():
        score = result["models"][name]["score"]
        assert score["low"] < int(name[2:]) / 100 < score["high"] and score["n"] == count
        assert result["protocols"]["eval"]["models"][name]["accuracy"]["value"] == pytest.approx(score["value"])

    again = sparring.run("choose", out=out)
    assert again["calls"]["made"] == 0 and again["models"] == result["models"]

    later = sparring.run("choose", config(server, prices | {"d-5": 1}, f"eval={data}"), out=out, budget=5)
    now = Counter(each.model for each in server.asked)
    assert later["winner"] == "a-90" and now["d-5"] < asked["a-90"] and now["c-10"] == asked["c-10"]
    assert not asked_twice(server) and run_to_end(verify_choice(out)).ok


def test_equals_are_tied_and_the_cheaper_is_named(server, tmp_path):
    on = f"eval={sums(tmp_path / 'sums.csv', 500)}"
    result = sparring.run("choose", config(server, {"dear-80": 9, "cheap-80": 1}, on, margin=0.1), out=tmp_path / "r")
    assert (result["winner"], set(result["tied"]), result["cheapest"]) == (None, {"dear-80", "cheap-80"}, "cheap-80")
    assert "cheap-80 is cheaper" in result["summary"][0] and len(server.asked) < 150


def test_a_tie_between_models_that_get_nothing_right_is_doubted(server, tmp_path):
    on = f"eval={sums(tmp_path / 'sums.csv', 100)}"
    result = sparring.run("choose", config(server, {"a-0": 1, "b-0": 1}, on, margin=0.2), out=tmp_path / "run")
    assert result["verdict"] == "tied" and "Even the best scores only 0.0%" in result["summary"][1]


def test_replaced_tasks_bring_a_dropped_model_back_and_leave_prices_as_they_were(server, tmp_path):
    results = []
    for start in (1000, 2000):
        on = f"eval={sums(tmp_path / 'sums.csv', 200, start)}"
        asked = config(server, {"a-100": 1, "b-70": 1, "c-0": 1}, on)
        results.append(sparring.run("choose", asked, out=tmp_path / "run"))
    before, after = results
    assert before["models"]["c-0"]["score"]["n"] < before["models"]["b-70"]["score"]["n"]
    assert after.complete and after["winner"] == "a-100" and after["models"]["c-0"]["dropped"]
    for name, own in before["models"].items():
        assert after["models"][name]["price"] == pytest.approx(own["price"])
    assert not asked_twice(server) and run_to_end(verify_choice(tmp_path / "run")).ok


def test_the_budget_holds_over_parts_rounds_resumes_and_a_part_that_left(server, tmp_path):
    first, second = (f"eval={sums(tmp_path / f'{n}.csv', 400, 1000 * n)}" for n in (1, 2))
    prices, out = {"a-80": 100, "b-77": 100}, tmp_path / "run"
    for budget, on in [(0.5, [first, second]), (0.5, [first, second]), (0.8, [first, second]), (0.9, [first])]:
        result = sparring.run("choose", config(server, prices, *on, margin=0.01), out=out, budget=budget)
        assert 0.7 * budget < billed(server) <= budget
        assert result["cost"]["total"] == pytest.approx(billed(server))
        assert result["undecided"] and result["winner"] is None and result["to_decide"]["dollars"] > 0
    assert "the budget ran out" in result["summary"][0] and not asked_twice(server)


def test_weights_decide_between_models_with_different_strengths(tmp_path):
    def specialist(asked):
        number = int(re.search(r"What is (\d+)", asked.messages[-1]["content"])[1])
        return f"\\boxed{{{number + ((number < 1000) == (asked.model == 'small'))}}}"

    on = [f"eval={sums(tmp_path / 'low.csv', 50)}", f"eval={sums(tmp_path / 'high.csv', 50, 1000)}"]
    with ChatServer(specialist) as server:
        for heavy, winner in [("eval", "small"), ("eval-high", "large")]:
            asked = config(server, {"small": 1, "large": 1}, *on, weights={heavy: 4})
            result = sparring.run("choose", asked, out=tmp_path / "run")
            assert result["winner"] == winner and result["models"][winner]["score"]["value"] == pytest.approx(0.8)


def test_a_judge_from_a_parts_own_config_does_not_compete(server, tmp_path):
    (folder := tmp_path / "elsewhere").mkdir()
    sums(folder / "sums.csv", 60)
    (folder / "eval.toml").write_text(
        f'[models]\njudge = {{ model = "chat/judge", base_url = "{server.url}" }}\n'
        'unused = { model = "chat/unused" }\n'
        '[eval]\ndata = "sums.csv"\njudges = ["judge"]\n'
    )
    result = sparring.run(
        "choose", config(server, {"a-95": 1, "b-5": 1}, f"eval={folder}/eval.toml"), out=tmp_path / "r"
    )
    assert list(result["models"]) == ["a-95", "b-5"] and "judge" in result["protocols"]["eval"]["players"]


OWN = """
import sparring


@sparring.protocol(metrics=[sparring.Mean("slips", low=0, high=10, lower_is_better=True)])
async def slipping(run):
    for model in run.models:
        for number in range(30):
            chat = run.scope(model, number).chat(model)
            reply = await chat.say(f"What is {number} + 1?")
            await chat.score("slips", 10 * (str(number + 1) not in reply.text), item=number)


@sparring.protocol(metrics=[sparring.Mean("price")])
async def haggling(run):
    pass
"""


def test_a_users_function_is_a_part_if_its_metric_has_ends(server, tmp_path, monkeypatch):
    (tmp_path / "own_parts.py").write_text(OWN)
    (info := tmp_path / "own_parts-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: own-parts\nVersion: 1\n")
    entries = "[sparring.protocols]\nslipping = own_parts:slipping\nhaggling = own_parts:haggling\n"
    (info / "entry_points.txt").write_text(entries)
    monkeypatch.syspath_prepend(tmp_path)
    prices, out = {"a-100": 1, "b-0": 1}, tmp_path / "run"
    with pytest.raises(sparring.InputError, match="price, has no ends"):
        sparring.run("choose", config(server, prices, "haggling"), out=out)
    sparring.run("choose", config(server, prices, "slipping"), out=out)
    result = sparring.run("choose", config(server, prices | {"c-20": 1}, "slipping"), out=out)
    assert result["winner"] == "a-100" and result["models"]["b-0"]["score"]["value"] == 0 and len(server.asked) == 90


def test_a_services_failure_is_no_loss_and_resumes(tmp_path):
    broken = {"a-90"}
    with ChatServer(lambda asked: failure(401) if asked.model in broken else answer(asked)) as server:
        asked = config(server, {"a-90": 1, "b-20": 1}, f"eval={sums(tmp_path / 'sums.csv', 200)}")
        result = sparring.run("choose", asked, out=tmp_path / "run")
        assert not result.complete and result["winner"] is None and result["models"]["a-90"]["score"] is None
        broken.clear()
        assert sparring.run("choose", asked, out=tmp_path / "run")["winner"] == "a-90"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"on": ["audit"]}, "gives models no score"),
        ({"on": ["tune"]}, "gives models no score"),
        ({"on": ["probe"]}, "cannot be paired"),
        ({"on": ["evall"]}, "Did you mean 'eval'"),
        ({"on": ["eval=absent.csv"]}, "absent.csv"),
        ({"on": ["eval", "eval"]}, "named twice"),
        ({"on": ["eval"], "weights": {"history": 2}}, "no part 'history'"),
        ({"on": ["eval"], "margin": 5}, "choose.margin"),
    ],
)
def test_bad_input_is_refused_before_any_call_or_folder(server, tmp_path, table, message):
    with pytest.raises(sparring.InputError, match=message):
        sparring.run("choose", config(server, {"a-1": 1, "b-2": 1}) | {"choose": table}, out=tmp_path / "run")
    assert not server.preflights and not (tmp_path / "run").exists()


def test_the_command_says_when_the_tasks_ran_out(server, tmp_path):
    sums(tmp_path / "sums.csv", 25)
    flags = ["-m", "a-80=chat/a-80", "-m", "b-75=chat/b-75", "--base-url", server.url, "--on", "eval=sums.csv"]
    result = sparring_json("choose", *flags, cwd=tmp_path, status=4)
    assert set(result["tied"]) == {"a-80", "b-75"} and result["to_decide"]["tasks"] > 25
    assert "the tasks ran out" in result["summary"][0] and len(server.asked) == 50
    assert sparring_json("report", "runs/choose", cwd=tmp_path) == result
    assert "0.05 for five points" in command("choose", "--margin", "5", cwd=tmp_path, status=2).stderr
    assert "parts/eval" in command("view", "runs/choose", cwd=tmp_path, status=2).stderr


def test_a_dry_run_stays_under_the_budget_and_calls_nothing(server, tmp_path):
    asked = config(server, {"a-1": 100, "b-2": 100}, f"eval={sums(tmp_path / 'sums.csv', 3000)}")
    found = forecast(Arguments("choose", asked, tmp_path / "run", budget=10))
    assert 0 < found.dollars["low"] < found.dollars["typical"] < found.dollars["high"] == found.ceiling == 10
    assert not server.preflights and not (tmp_path / "run").exists()


def test_a_part_named_by_flags_alone_may_grow_past_a_small_run(tmp_path):
    models, on = ["baseline/skill-0.8", "baseline/skill-0.3"], ['choose.on=["evolve"]']
    (part,) = plan_choice(Arguments("choose", None, tmp_path, models, on), needs_keys=False).choice.parts
    assert part.most > load_protocol("evolve").small["limit"]


def test_the_demo_has_a_winner_and_a_page_with_every_attempt(tmp_path_factory):
    folder, result, _ = demo_run("choose", tmp_path_factory)
    page = (folder / "report.html").read_text("utf-8")
    held = json.loads(re.search(r'<script id="held" type="application/json">(.*?)</script>', page, re.DOTALL)[1])
    assert result["winner"] == "steady"
    cases = Counter(case["facets"]["model"] for case in held["cases"])
    assert cases == {name: own["score"]["n"] for name, own in result["models"].items()}


def test_money_goes_to_the_level_where_the_leaders_differ_and_that_is_cheap():
    rng, sizes = np.random.default_rng(0), np.full((3, 2), 40)
    noisy = rng.integers(0, 2, (2, 40)).astype(float)
    standing = Standing.of(
        [Stratum(1, np.ones((2, 40))), Stratum(1, noisy), Stratum(1, noisy)], 0.05, np.zeros(2, bool)
    )
    costs = np.array([[1.0, 1], [1, 1], [9, 9]])
    agreed, cheap, dear = standing.next_sizes(sizes, np.full(3, 1000), costs) - 40
    assert cheap > dear and cheap > agreed
    assert list(standing.next_sizes(sizes, np.full(3, 1000), costs * [[100], [1], [100]])) == [40, 80, 40]
    assert (standing.next_sizes(sizes, np.full(3, 1000), costs, money=10) - 40) @ costs.sum(axis=1) <= 10


def test_equal_models_are_seldom_told_apart_over_many_looks():
    rng, errors = np.random.default_rng(1), 0
    for _ in range(200):
        scores = (rng.random((3, 1200)) < 0.7).astype(float)
        looks = [Standing.of([Stratum(1, scores[:, : int(20 * 1.4**n)])], 0, np.zeros(3, bool)) for n in range(13)]
        errors += not all(look.active[0] for look in looks)
    assert errors <= 10


def test_a_gap_of_the_margin_is_seldom_called_a_tie_and_no_gap_soon_is():
    def ends_tied(rates, seed):
        scores = (np.random.default_rng(seed).random((2, 1200)) < np.array(rates)[:, None]).astype(float)
        looks = (Standing.of([Stratum(1, scores[:, : int(20 * 1.4**n)])], 0.1, np.zeros(2, bool)) for n in range(13))
        return next((look.active.all() for look in looks if not look.open.any()), False)

    assert sum(ends_tied([0.8, 0.7], seed) for seed in range(200)) <= 10
    assert sum(ends_tied([0.8, 0.8], seed) for seed in range(100)) >= 90


def test_precision_stops_a_run_early_and_a_tighter_one_buys_only_more(server, tmp_path):
    asked = {"models": {"a-50": server.model("a-50")}, "eval": {"data": str(sums(tmp_path / "sums.csv", 2000))}}
    for wanted in (0.15, 0.08):
        result = sparring.run("eval", asked | {"precision": wanted}, out=tmp_path / "run")
        accuracy, needed = result["models"]["a-50"]["accuracy"], 1.96**2 * 0.25 / wanted**2
        assert result["precision"]["widest"] == pytest.approx((accuracy["high"] - accuracy["low"]) / 2)
        assert result["precision"]["reached"] and 0.8 * needed < accuracy["n"] == len(server.asked) < 1.25 * needed
    again = sparring.run("eval", out=tmp_path / "run")
    assert again["calls"]["made"] == 0 and again["precision"] == result["precision"]
    assert sparring.verify(tmp_path / "run").ok


def test_precision_ends_at_a_size_that_the_user_set(server, tmp_path):
    table = {"data": str(sums(tmp_path / "sums.csv", 200)), "limit": 30, "precision": 0.01}
    sparring.run("eval", {"models": {"a-50": server.model("a-50")}, "eval": table}, out=tmp_path / "run")
    result = sparring.run("eval", out=tmp_path / "run")
    assert len(server.asked) == 30 and result.complete and not result["precision"]["reached"]


def test_a_dropped_model_still_writes_a_duels_environments_but_plays_none(tmp_path):
    def passes(model, room, seed, hinted):
        return model != "weak"

    with ChatServer(authors.willing(passes)) as server:
        asked = config(server, {"ash": 1, "birch": 1, "weak": 1}, "duel") | {"duel": {"per_author": 9, "seeds": 1}}
        asked["duel"] |= {"validity": "published", "password_review": False, "distinct": False, "size_limits": False}
        result = sparring.run("choose", asked, out=tmp_path / "run")
    scores = {name: own["score"]["n"] for name, own in result["models"].items()}
    assert result.complete and result["models"]["weak"]["dropped"] and scores["weak"] < scores["ash"] == 27


@pytest.mark.parametrize("protocol", ["eval", "evolve", "tools"])
def test_an_early_stop_on_a_sorted_file_is_a_fair_sample(protocol, tmp_path):
    """The model passes just the first 30 of 60 tasks, and the run stops after 20."""

    def reply(messages):
        number = int(re.search(r"What is (\d+)", str(messages))[1])
        if protocol == "eval":
            return f"\\boxed{{{number + (number < 30)}}}"
        if protocol == "evolve":
            return f"```python\ndef add(x):\n    return x + {number + (number >= 30)}\n```"
        return f"It is {1000 + number + (number >= 30)}."

    models, asked = {"ash": reply}, {n: f"What is {n} more?" for n in range(60)}
    if protocol == "eval":
        table = {"data": str(sums(tmp_path / "sums.csv", 60))}
    elif protocol == "evolve":
        rows = [
            {"task_id": n, "text": text, "code": f"def add(x):\n    return x + {n}\n"}
            | {"test_list": [f"assert add({x}) == {x + n}" for x in (1, 2)]}
            for n, text in asked.items()
        ]
        table = {"problems": str(write_rows(tmp_path / "sums.jsonl", *rows)), "generations": 0, "attempts": 1}
    else:
        tasks = [{"id": str(n), "user": text, "actions": [], "say": [str(1000 + n)]} for n, text in asked.items()]
        table = {"domain": str(library(tmp_path, tasks)), "user": "user", "trials": 1}
        models["user"] = {"model": "baseline/user"}
    config, out = {"models": models, "precision": 0.3, protocol: table}, tmp_path / "run"
    sparring.run(protocol, config, out=out)
    scores = [score.value for score in sparring.read_results(out).scores]
    assert len(scores) == 20 and 5 <= sum(scores) <= 15
    assert sparring.run(protocol, config, out=out)["calls"]["made"] == 0
