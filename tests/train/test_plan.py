import itertools
import json
import re
import shutil
import sys
import tomllib

import pytest

from sparring import cli
from sparring.errors import InputError
from sparring.models.types import Message
from sparring.protocols.history.sources import WorldSource
from sparring.train import gym, inputs, material, suites
from sparring.train.settings import Sources
from sparring.train.tasks import Question
from sparring.train.teaching.inputs import training
from tests.support import echo, learners
from tests.support.command import write_config
from tests.support.shared import ROOT

COMMANDS = ("train", "teach")
ROW = {"messages": [{"role": "user", "content": "red"}, {"role": "assistant", "content": "blue"}]}


def training_config(name, table, out=None):
    config = learners.resolved(table, out, name)
    return training(config) if name == "teach" else config


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs `sparring` in this process, which has torch already, and returns what it printed."""

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["sparring", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        printed = capsys.readouterr()
        assert ended.value.code == status, printed
        return printed

    monkeypatch.chdir(tmp_path)
    return run


@pytest.mark.filterwarnings("ignore:Cyclopts application")
def test_the_command(tiny, command, tmp_path):
    (tmp_path / "rows.jsonl").write_text(json.dumps(ROW | {"by_program": True, "task": "c"}))
    learners.pack(tmp_path / "pack", learners.lamps("a"), learners.lamps("b"))
    evaluate = {"count": 3, "environments": "pack", "reasoning_gym": ["chain_sum"]}
    write_config(tmp_path / "sft.toml", learners.config(tiny, conversations="rows.jsonl", evaluate=evaluate))
    work = json.loads(command("train", "sft.toml", "--dry-run", "--json").out)
    assert work == {"steps": 2, "conversations": 4, "evaluation_plays": 14} and not (tmp_path / "runs").exists()
    result = json.loads(command("train", "sft.toml", "--json", "--set", "train.steps=3").out)
    assert result == json.loads((tmp_path / "runs/sft/result.json").read_text())
    assert (result["method"], result["steps"], result["adapter"]) == ("sft", 3, "runs/sft/adapter")
    assert {name: (found["unit"], found["gain"]["n"]) for name, found in result["evaluation"].items()} == {
        "environments": ("environment", 2),
        "reasoning_gym/chain_sum": ("task", 3),
    }
    assert "built-in programs" in result["warnings"][0]
    assert "Loss, nats a token" in (tmp_path / "runs/sft/report.html").read_text().partition("<svg")[2]
    assert "train.batch was 2" in command("train", "sft.toml", "--set", "train.batch=1", status=2).err
    assert (tmp_path / "runs/sft").stat().st_mode & 0o777 == 0o700 and result["calls"]["made"] == 0
    assert json.loads(command("report", "runs/sft", "--json").out)["evaluation"] == result["evaluation"]
    command("verify", tmp_path / "runs/sft")
    compared = json.loads(command("compare", "runs/sft", "runs/sft", "--json").out)
    assert (compared["metric"], compared["models"]["tiny"]["shared"]) == ("Pass rate after training", 7)
    command("export", "runs/sft", "--format", "csv", "--out", "tables")
    assert len((tmp_path / "tables/scores.csv").read_text().splitlines()) == 1 + 14


@pytest.mark.parametrize("name", COMMANDS)
def test_init_writes_a_config_whose_comments_can_be_switched_on(name, tiny, command, tmp_path):
    command("init", name)
    assert (
        json.loads(command(name, f"{name}.toml", "--dry-run", "--json").out)["steps"]
        == {"train": 100, "teach": 300}[name]
    )
    text = (tmp_path / f"{name}.toml").read_text()
    everything = tomllib.loads(re.sub(r"^# (?!adapter|conversations|tiers)(\w+ = )", r"\1", text, flags=re.MULTILINE))
    learners.pack(tmp_path / "held-out", learners.lamps())
    assert len(list(suites.held_out_suites(training_config(name, everything)))) == 4


EXAMPLES = sorted(path for name in COMMANDS for path in ROOT.glob(f"examples/{name}-*.toml"))


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_examples_are_valid_and_published(path, tiny, tmp_path):
    name = path.stem.partition("-")[0]
    assert training_config(name, path, tmp_path).settings.lora == (32, 64, 5e-6)


MISTAKES = {
    "exactly one of": ({}, {"tiers": [1]}),
    "Did you mean 'learning_rate'": ({}, {"learning_rat": 0.1}),
    "train.group: expected int >= 2": ({}, {"group": 1}),
    "need train.tiers": ({}, {"worlds": "lab"}),
    "is trained on, not held out": ({}, {"evaluate": {"environments": "bundled"}}),
    "Did you mean 'chain_sum'": ({}, {"evaluate": {"reasoning_gym": ["chainsum"]}}),
    "no single answer": ({}, {"evaluate": {"reasoning_gym": ["countdown"]}}),
    "only weights on this machine": ({"model": "chat/qwen"}, {}),
    "there is no folder": ({"model": "local/./absent"}, {}),
    "'top_p' cannot be set": ({"top_p": 0.9}, {}),
    "GRPO learns nothing": ({"temperature": 0}, {}),
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_mistakes_are_found_before_anything_is_written(cause, tiny, tmp_path):
    spec, train = MISTAKES[cause]
    with pytest.raises(InputError, match=cause):
        learners.train(learners.config(tiny, spec, environments="bundled", **train), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def sft_suites(tiny, folder, rows, **evaluate):
    (folder / "rows.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    table = learners.config(tiny, conversations=folder / "rows.jsonl", evaluate={"count": 4, **evaluate})
    return list(suites.held_out_suites(learners.resolved(table, folder / "run")))


def test_sft_is_not_evaluated_on_its_own_tasks_as_if_they_were_held_out(tiny, tmp_path):
    pack = learners.pack(tmp_path / "pack", learners.lamps("a"), learners.lamps("b"))
    rows = [ROW | {"task": "b"}, ROW | {"task": "fleet"}]
    with pytest.raises(InputError, match=r"1 of the 2 .* such as 'b', so these are not held out"):
        sft_suites(tiny, tmp_path, rows, environments=pack)
    with pytest.raises(InputError, match="such as 'fleet'"):
        sft_suites(tiny, tmp_path, rows, tiers=[1], worlds=["fleet"])
    assert [suite.name for suite in sft_suites(tiny, tmp_path, rows, trained_on=pack)] == ["seeds"]


def test_a_run_that_has_begun_keeps_its_worlds_when_more_are_installed(tiny, tmp_path):
    config = learners.resolved(learners.config(tiny, tiers=[1], evaluate={"count": 4}), tmp_path / "run")
    edited = WorldSource("old", "# an edited journal", trusted=True)
    sources = inputs.read_sources(config, tmp_path, Sources(worlds=[edited], held_out_worlds=[edited]))
    assert sources.worlds == sources.held_out_worlds == [WorldSource("old", edited.text, trusted=False)]


def test_sft_is_asked_no_question_that_its_rows_hold(tiny, tmp_path):
    taught = [question for question, _ in gym.draw("leg_counting", 3, 0)]
    rows = [{"messages": [{"role": "user", "content": f"Solve: {text}"}, ROW["messages"][1]]} for text in taught]
    (suite,) = sft_suites(tiny, tmp_path, rows, reasoning_gym=["leg_counting"])
    asked = {task.text for task in suite.tasks}
    assert len(asked) == 4 and not asked & set(taught)


@pytest.mark.parametrize("held_out", [False, True])
def test_a_pack_that_fails_the_checks_is_refused_before_anything_is_written(held_out, tiny, tmp_path):
    echo.write(tmp_path / "pack" / "leaky", code=echo.source().replace("Room", echo.HINT), policy=None)
    named = {"environments": tmp_path / "pack"}
    table = learners.config(tiny, **({"tiers": [1], "evaluate": named} if held_out else named))
    del table["train"]["check"]
    with pytest.raises(InputError, match=r"'leaky' fails the `hint` check"):
        learners.train(table, tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_an_environment_that_cannot_start_is_refused(tiny, tmp_path):
    pack = learners.pack(tmp_path / "pack", learners.lamps(), learners.lamps("dark", lamps=0))
    with pytest.raises(InputError, match=r"'dark' cannot start: .*IndexError"):
        learners.train(learners.config(tiny, environments=pack), tmp_path / "run")


def test_another_runs_folder_is_refused(tiny, tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "fixtures" / "history-format-1", tmp_path / "run")
    with pytest.raises(InputError, match="holds a 'history' run"):
        learners.train(learners.config(tiny, environments="bundled"), folder)


def test_without_the_extra_the_error_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"needs torch.*'\.\[train\]'"):
        learners.resolved(learners.config("x/y", environments="bundled"), tmp_path)


BAD_ROWS = {
    "must be a JSON list": "hello",
    "nothing to learn": ROW["messages"][::-1],
    'message 2: the role "tool"': [ROW["messages"][0], {"role": "tool", "content": "x"}],
    "message 1: its content must be text": [{"role": "user", "content": None}],
}


@pytest.mark.parametrize("cause", BAD_ROWS)
def test_a_bad_conversation_is_named_by_its_line(cause, tmp_path):
    (tmp_path / "rows.jsonl").write_text(f"{json.dumps(ROW)}\n{json.dumps({'messages': BAD_ROWS[cause]})}\n")
    with pytest.raises(InputError, match=f"line 2.*{cause}"):
        material.read_conversations(tmp_path / "rows.jsonl")


def test_conversations_may_hold_text_in_parts_and_line_separators(tmp_path):
    parts = [{"type": "text", "text": "a\u2028"}, {"type": "text", "text": "b"}]
    row = {"messages": [{"role": "user", "content": parts}, ROW["messages"][1]]}
    (tmp_path / "rows.jsonl").write_text(json.dumps(row, ensure_ascii=False) + "\r\n", encoding="utf-8-sig")
    expected = [[Message("user", "a\u2028b"), Message("assistant", "blue")]]
    assert material.read_conversations(tmp_path / "rows.jsonl") == (expected, set(), [])


def test_each_epoch_holds_every_conversation_once_in_a_new_order():
    rows = [[Message("user", str(number))] for number in range(9)]
    taught = material.in_rounds(rows, seed=0)
    first, second = (list(itertools.islice(taught, 9)) for _ in range(2))
    assert first != second and all(sorted(epoch, key=lambda row: row[0].content) == rows for epoch in (first, second))


def test_reasoning_gym_seeds_share_no_task_and_answers_get_no_credit_for_containing_the_gold(tiny):
    first, second = (dict(gym.draw("leg_counting", 20, seed)) for seed in (1, 2))
    assert len(first) == len(second) == 20 and not first.keys() & second.keys()
    question = Question("sums", "40 + 2", "42")
    assert [question.is_right(given) for given in ("42.0", "-42", "142", "int('42') * 1")] == [
        True,
        False,
        False,
        False,
    ]


def test_a_task_that_crashed_either_time_leaves_both_rates():
    before, after = (
        learners.scored((str(at // 2), str(at), value, {}) for at, value in enumerate(values))
        for values in ([1, None, 0, 0, 0, 1], [1, 1, 1, 0, None, None])
    )
    found = suites.change(before, after)
    assert (found.before.value, found.after.value, found.gain.value) == (0.5, 0.75, 0.25)
    assert (found.scored, found.gain.n) == (3, 2)
