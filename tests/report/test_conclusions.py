"""Who is ahead, how sure that is, and what to do next. All players are scripted."""

import json
import re
import shlex
import shutil

import pytest
from playwright.sync_api import expect

import sparring
from sparring.train.report import if_cut_off
from sparring.train.steps import Tally
from tests.report.test_page import address
from tests.support import command
from tests.support.demos import DEMOS, demo_run


def said(summary, label):
    (sentence,) = (line for line in summary if line.startswith(label))
    return sentence


def commands(sentence):
    return [shlex.split(each) for each in re.findall(r"`sparring (\w+ .+?)`", sentence)]


@pytest.mark.parametrize("protocol", [*DEMOS, "choose", "trend"])
def test_a_demo_opens_with_its_conclusion_and_a_step_that_runs(protocol, visit, tmp_path, tmp_path_factory):
    folder, result, printed = demo_run(protocol, tmp_path_factory)
    lines = printed.partition("\n\n")[0].splitlines()
    assert 4 <= len(lines) <= 6 and lines[-2].startswith("How sure: ") and lines[-1].startswith("Next: ")
    assert not any(line[0].isdigit() for line in lines) and "RUN" not in printed
    assert not re.match("Next: (prefer|use|let) ", lines[-1])  # the players are built-in programs
    page = visit(address(folder))
    expect(page.locator("header .about")).to_be_visible()
    step, figure = page.locator("header .summary p").last, page.locator("figure").first
    assert step.inner_text().startswith("Next: ") and step.bounding_box()["y"] < figure.bounding_box()["y"] < 1000
    expect(step).to_be_in_viewport()
    assert ("RUN stands for" in page.locator("header").inner_text()) == ("RUN" in said(result["summary"], "Next:"))
    for words in commands(lines[-1]):
        shutil.copytree(folder, tmp_path / "runs" / folder.name)
        words = [word.replace("MODEL", "chat/other") for word in words]
        server = ["--base-url", "http://127.0.0.1:1"] * ("-m" in words)  # a dry run calls nothing
        assert command.sparring_json(*words, *server, "--dry-run", cwd=tmp_path)["calls"]["typical"] > 0


def test_the_larger_run_keeps_its_replies_and_settles_the_lead(tmp_path, no_page):
    (tmp_path / "sums.csv").write_text("question,answer\n" + "".join(f"What is {n} + 7?,{n + 7}\n" for n in range(200)))
    flags = ["-m", "a=baseline/slips-20", "-m", "b=baseline/slips-60", "--limit", 8, "--out", "my run"]
    first = command.sparring("eval", "sums.csv", *flags, cwd=tmp_path).stdout.splitlines()
    assert re.fullmatch(
        r".* in accuracy: a \(program\) [\d.]+%, b \(program\) [\d.]+%\.", said(first, "No clear winner")
    )
    assert said(first, "How sure:").startswith("How sure: the data cannot separate a from b.")
    assert "Best" not in str(first) and "(at present 8 items" in said(first, "Next:")
    (words,) = commands(said(first, "Next:"))
    larger = command.sparring_json(*words, cwd=tmp_path)
    assert larger["calls"]["replayed"] == 16 and "a is clearly ahead of b, by " in said(larger["summary"], "How sure:")
    assert said(larger["summary"], "Next:").startswith("Next: run this with models in place of the built-in")


@pytest.mark.parametrize(
    ("values", "lower_is_better", "certainty", "step"),
    [
        ({"ash": lambda n: n % 2}, False, "No other model is ranked", "add another model"),
        (
            {"ash": lambda n: n % 4 > 0, "birch": lambda n: n % 4 > 2},
            True,
            "birch is clearly ahead of ash, by 50.0",
            "prefer birch",
        ),
        ({"ash": lambda n: n % 2, "birch": lambda n: n % 2}, False, "cannot separate", "choose by price"),
        ({"ash": lambda n: n % 2, "birch": lambda n: 1 - n % 2}, False, "cannot separate", "takes more items"),
        ({"ash": lambda n: n == 0, "birch": lambda n: 0}, False, "cannot separate", "too hard"),
    ],
    ids=["one model", "lower is better", "alike on every item", "level but noisy", "none scores"],
)
def test_the_advice_follows_from_the_scores(values, lower_is_better, certainty, step, tmp_path, no_page):
    @sparring.protocol(metrics=[sparring.Rate("share", lower_is_better=lower_is_better)])
    async def counting(run):
        for model in run.models:
            for number in range(120):
                await run.score("share", bool(values[model](number)), model=model, item=number)

    summary = sparring.run(counting, {"models": dict.fromkeys(values, lambda messages: "")}, out=tmp_path)["summary"]
    assert certainty in said(summary, "How sure:") and step in said(summary, "Next:")


def test_an_interval_over_nearly_the_whole_range_is_put_in_words(tmp_path_factory):
    summary = demo_run("pipeline", tmp_path_factory).result["summary"]
    assert said(summary, "How sure:").endswith("There are too few repeats to tell.") and "interval" not in str(summary)


@pytest.mark.parametrize(("protocol", "row"), [("evolve", "All solvers"), ("practice", "learner")])
def test_the_first_table_holds_the_numbers_of_the_finding(protocol, row, tmp_path_factory):
    opening, table = demo_run(protocol, tmp_path_factory).said.split("\n\n")[:2]
    cells = next(line for line in table.splitlines() if line.startswith(row)).split()
    numbers = re.search(r"from ([\d.]+)%? to ([\d.]+).*?(?:drop of|with) ([\d.]+)", opening, re.DOTALL).groups()
    assert set(numbers) <= set(cells) and re.search(r"How sure: the (drop|gain) ", opening)


def test_a_built_in_program_is_not_recommended_over_a_model(tmp_path, no_page):
    models = {"ace": {"model": "baseline/digits-7"}, "mine": lambda messages: r"\boxed{152}"}
    summary = sparring.run("eval", {"models": models}, out=tmp_path)["summary"]
    assert said(summary, "Accuracy").startswith("Accuracy, programs aside: mine with")
    assert not re.search(r"\bace\b", said(summary, "Next:"))


def test_a_stopped_run_gives_its_cause_once(tmp_path):
    table = {"models": {"ash": {"model": "command/ash", "command": ["sh", "-c", "cat > /dev/null; echo None."]}}}
    command.write_config(tmp_path / "ash.toml", table | {"author": {"count": 1, "spare_slots": 0}})
    done = command.sparring("author", "ash.toml", cwd=tmp_path, status=3)
    lines = (done.stdout + done.stderr).splitlines()
    assert "INCOMPLETE" in done.stdout and sum("gave an admitted environment" in line for line in lines) == 1
    said = " ".join([*lines, *json.loads((tmp_path / "runs/ash/result.json").read_text())["summary"]])
    assert "another --out" in said and "again to resume" not in said and "Programs decided" not in said
    assert len(set(lost := [line for line in lines if "is dropped because of" in line])) == len(lost) > 1


@pytest.mark.parametrize(("cut_off", "is_told"), [(5, False), (6, True)])
def test_training_advises_a_higher_cap_where_most_replies_of_a_phase_were_cut_off(cut_off, is_told):
    phases = [Tally(outcomes={"answered": 100}), Tally(outcomes={"truncated": cut_off, "answered": 10 - cut_off})]
    assert ("max_tokens" in if_cut_off(phases)) == is_told
