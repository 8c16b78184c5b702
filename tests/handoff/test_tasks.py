"""What is exported from each source, and what its moves earn."""

import json
import shutil

import pytest

from sparring.content.packs import BUNDLED
from sparring.errors import InputError
from sparring.export.formats import export_run
from sparring.export.handoff.tasks import read_task, reward_of
from sparring.export.request import Options
from tests.handoff.conftest import DOUBLING, QUESTIONS, write_rows
from tests.support.demos import demo_run
from tests.support.domains import lend, library, task


def call(name, arguments):
    return json.dumps({"name": name, "arguments": arguments})


def tagged(*calls):
    return "".join(f"<tool_call>{call(*each)}</tool_call>" for each in calls)


def names(folder):
    return sorted(path.parent.name for path in folder.glob("*/task.toml"))


@pytest.mark.parametrize(
    ("folder", "moves", "reward"),
    [
        ("questions/sum", ["734\n"], 1),
        ("questions/sum", [r"So it is \boxed{734.0}."], 1),
        ("questions/sum", [r"<think>\boxed{734}</think>\boxed{735}"], 0),
        ("questions/sum", ["733 or 734 or 735"], 0),
        ("questions/sum", ["735", "734"], 0),
        ("questions/sum", [""], 0),
        ("questions/colour", ["Teal"], 1),
        ("questions/colour", ["A B C"], 0),
        ("problems/double", ["Here:\n```python\ndef double(n):\n    return 2 * n\n```"], 1),
        ("problems/double", ["def double(n):\n    return 4"], 0),
        ("problems/double", ["import sys\ndef double(n):\n    sys.exit(0)"], 0),
        ("domain/library_one", [call(*lend("B-10")), "It is due in 21 days."], 1),
        ("domain/library_one", ["{oops", f"<tool_call>{call(*lend('B-10'))}</tool_call>", "21 days."], 1),
        ("domain/library_one", [f"I will lend it.\n```json\n{call(*lend('B-10'))}\n```", "21 days."], 1),
        ("domain/library_one", [f"<tool_call>\n{call(*lend('B-10'))}", "21 days."], 1),
        ("domain/library_one", [tagged(lend("B-20"), lend("B-10")), "21 days."], 0),
        ("domain/library_one", [tagged(lend("B-10"), lend("B-20")), tagged(lend("B-10")), "21 days."], 1),
        ("domain/library_one", [call(*lend("B-10")), "Done."], 0),
        ("domain/library_one", [call(*lend("B-10"))], 0),
        ("domain/library_one", [call(*lend("B-10")), call(*lend("B-20")), "21 days."], 0),
        ("domain/library_one", ["21 days."], 0),
        ("pack/slow_fuse_1", ["win"] * 30, 0),
    ],
)
async def test_moves_earn(folder, moves, reward, harbor, box):
    assert await reward_of(read_task(harbor / folder / "tests" / "task.json.gz"), box, moves) == reward


@pytest.mark.parametrize("protocol", ["history", "evolve", "renew", "eval", "tools"])
def test_a_run_gives_a_task_for_each_of_its_own(protocol, tmp_path, tmp_path_factory):
    run = demo_run(protocol, tmp_path_factory).folder
    written = export_run(run, "openenv", tmp_path).written
    assert written == len(list((tmp_path / "tasks").iterdir())) > 0
    if protocol in ("evolve", "renew"):
        assert written == len((run / "benchmark.jsonl").read_text().splitlines())


def test_a_long_history_goes_in_a_file(tmp_path):
    log = [{"role": "system", "content": "Count."}, {"role": "user", "content": "One more.\n" * 7000}]
    row = dict.fromkeys(["id", "world", "theme", "family", "operator"], "ones") | {"tier": 5, "checklist": []}
    row |= {"events": 7000, "invalid_events": 0, "messages": log, "answer": "7000"}
    export_run(write_rows(tmp_path / "samples.jsonl", [row]), "harbor", tmp_path / "out")
    folder = tmp_path / "out" / "ones"
    assert (folder / "environment" / "task.txt").read_text().count("One more.") == 7000
    assert "/app/task.txt" in (folder / "instruction.md").read_text()
    assert "COPY task.txt" in (folder / "environment" / "Dockerfile").read_text()


async def test_trusted_tools_keep_their_helpers_and_flawed_tasks_are_left_out(tmp_path, box):
    tools = "\nfrom days import LONG\n\ndef extend(db):\n    'Extend.'\n    db['extended'] = LONG\n"
    domain = library(tmp_path, [task("extend", ("extend", {})), task("idle")], tools)
    (domain / "days.py").write_text("LONG = 28\n")
    done = export_run(domain, "harbor", tmp_path / "out")
    shutil.rmtree(domain)
    assert names(tmp_path / "out") == ["library_extend"] and "idle is left out: it is trivial" in done.warnings[0]
    exported = read_task(tmp_path / "out" / "library_extend" / "tests" / "task.json.gz")
    assert await reward_of(exported, box, [call("extend", {}), "Done."]) == 1


def test_a_task_that_needs_a_file_which_is_not_exported_is_left_out(tmp_path):
    tools = "\ndef extend(db):\n    'Extend.'\n    db['extended'] = open('days.txt').read()\n"
    domain = library(tmp_path, ["one", task("extend", ("extend", {}))], tools)
    (domain / "days.txt").write_text("28")
    done = export_run(domain, "harbor", tmp_path / "out")
    assert names(tmp_path / "out") == ["library_one"] and "library_extend is left out" in done.warnings[0]


def test_a_task_with_more_calls_than_moves_is_left_out(tmp_path):
    looks = [("list_books", {})] * 99
    tasks = [task("fits", *looks[1:], lend("B-10")), task("long", *looks, lend("B-10"))]
    done = export_run(library(tmp_path, tasks), "harbor", tmp_path / "out")
    assert names(tmp_path / "out") == ["library_fits"] and "more than the 100 moves" in done.warnings[0]


def test_what_has_no_working_solution_is_left_out(tmp_path):
    wrong = DOUBLING | {"task_id": "wrong", "solution": "def double(n):\n    return n * n\n"}
    done = export_run(write_rows(tmp_path / "problems.jsonl", [DOUBLING, wrong]), "harbor", tmp_path / "out")
    assert names(tmp_path / "out") == ["double"] and "wrong is left out: its own solution fails" in done.warnings[0]
    unsolved = shutil.copytree(BUNDLED / "slow_fuse", tmp_path / "fuse", ignore=shutil.ignore_patterns("policy.py"))
    with pytest.raises(InputError, match=r"(?s)for want of a policy\.py.*nothing was written"):
        export_run(unsolved, "harbor", tmp_path / "none")
    assert not (tmp_path / "none").exists()


def test_ids_stay_apart_and_inside_and_held_out_tasks_have_their_own_folder(tmp_path):
    rows = [{"id": f"../{n % 10}", "question": f"What is {n} + 1?", "answer": str(n + 1)} for n in range(12)]
    source = write_rows(tmp_path / "rows.jsonl", rows)
    for _ in range(2):  # the second export replaces the first
        export_run(source, "harbor", tmp_path / "out", Options(held_out=0.5))
    train, test = names(tmp_path / "out" / "train"), names(tmp_path / "out" / "test")
    assert train and test and len({*train, *test}) == 12


def test_bad_requests_are_refused(tmp_path, tmp_path_factory):
    questions = write_rows(tmp_path / "questions.jsonl", QUESTIONS)
    for source, options, cause in [
        (tmp_path / "absent", Options(), "no such folder"),
        (questions, Options(seeds=2), "--seeds applies only to environments"),
        (questions, Options(min_pass=0.2), "--min-pass does not apply"),
        (demo_run("pipeline", tmp_path_factory).folder, Options(), "'pipeline' run holds no tasks"),
    ]:
        with pytest.raises(InputError, match=cause):
            export_run(source, "harbor", tmp_path / "out", options)
    assert not (tmp_path / "out").exists()
