"""Who is ahead, how sure that is, and what to do next. All players are scripted."""

import re
import shlex
import shutil

import pytest
from playwright.sync_api import expect

import sparring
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
    page = visit(address(folder))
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
    assert said(first, "How sure:") == "How sure: there is no clear winner. The data cannot separate a from b."
    (words,) = commands(said(first, "Next:"))
    larger = command.sparring_json(*words, cwd=tmp_path)
    assert larger["calls"]["replayed"] == 16 and "a is clearly ahead of b, by " in said(larger["summary"], "How sure:")
    assert said(larger["summary"], "Next:").startswith("Next: prefer a ")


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
        ({"ash": lambda n: n % 2, "birch": lambda n: n % 2}, False, "no clear winner", "choose by price"),
        ({"ash": lambda n: n % 2, "birch": lambda n: 1 - n % 2}, False, "no clear winner", "takes more items"),
        ({"ash": lambda n: n == 0, "birch": lambda n: 0}, False, "no clear winner", "too hard"),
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


def test_a_built_in_program_is_not_recommended_over_a_model(tmp_path, no_page):
    models = {"ace": {"model": "baseline/digits-7"}, "mine": lambda messages: r"\boxed{152}"}
    summary = sparring.run("eval", {"models": models}, out=tmp_path)["summary"]
    assert said(summary, "Best in").startswith("Best in accuracy, programs aside: mine with")
    assert not re.search(r"\bace\b", said(summary, "Next:"))


def test_a_stopped_run_gives_its_cause_once(tmp_path):
    table = {"models": {"ash": {"model": "command/ash", "command": ["sh", "-c", "cat > /dev/null; echo None."]}}}
    command.write_config(tmp_path / "ash.toml", table | {"author": {"count": 1, "spare_slots": 0}})
    done = command.sparring("author", "ash.toml", cwd=tmp_path, status=3)
    lines = (done.stdout + done.stderr).splitlines()
    assert "INCOMPLETE" in done.stdout and sum("gave an admitted environment" in line for line in lines) == 1
    assert len(set(lost := [line for line in lines if "is dropped because of" in line])) == len(lost) > 1
