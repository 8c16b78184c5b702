"""The logs of Inspect and lm-eval. Every model here is scripted."""

import pytest

from sparring.errors import InputError
from sparring.protocols.audit.settings import AuditSettings
from sparring.protocols.audit.sources import read_sources
from sparring.protocols.evolve.problems import read_problems
from sparring.protocols.probe.inputs import read_questions
from sparring.tables import grid, read_table
from sparring.train.material import read_conversations
from tests.support.logs import inspect_log, line, lm_eval_log, marked, sample
from tests.support.peers import peer

EVALUATE = """
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes, match
from inspect_ai.solver import solver

def model(name, knows):
    def reply(messages, *_):
        n = int(messages[-1].text.split()[2])
        output = ModelOutput.from_content(name, str(n * n) if n <= knows else "116" if n == 4 else "no idea")
        output.usage = ModelUsage()
        return output
    return get_model(f"mockllm/{name}", custom_outputs=reply)

@solver
def flaky():
    async def solve(state, generate):
        if state.sample_id == 5 and "elm" in str(state.model):
            raise RuntimeError("The service is down.")
        return await generate(state)
    return solve

for name, knows, kind in (("ash", 3, "eval"), ("elm", 1, "json")):
    samples = [Sample(input=f"What is {n} squared?", target=str(n * n)) for n in range(1, 6)]
    task = Task(dataset=samples, solver=flaky(), scorer=[match(numeric=True), includes()], epochs=2)
    eval(task, model=model(name, knows), log_dir="logs", log_format=kind, fail_on_error=False, display="none")
"""


def means(result):
    return {name: mean["value"] for name, mean in result["means"].items()}


def test_logs_that_inspect_wrote(command, tmp_path):
    peer("inspect-ai", "python", "-c", EVALUATE, home=tmp_path)
    logs = tmp_path / "logs"
    assert means(command("saturation", logs)) == pytest.approx({"mockllm/ash": 3 / 5, "mockllm/elm": 1 / 4})
    lenient = command("saturation", logs, "--score", "includes")
    assert means(lenient) == pytest.approx({"mockllm/ash": 4 / 5, "mockllm/elm": 2 / 4})
    ash = command("rate", logs)["standings"]["mockllm/ash"]
    assert (ash["wins"], ash["ties"], ash["losses"]) == (2, 2, 0)
    assert command("agree", logs)["pairs"][0]["agreement"]["value"] == pytest.approx(14 / 18)
    (log,) = logs.glob("*.eval")
    assert sorted(int(question.answer) for question in read_questions(log)[0]) == [1, 4, 9, 16, 25]
    assert len(read_conversations(log).conversations) == 6


@pytest.mark.parametrize("suffix", [".json", ".eval"])
def test_marks_epochs_scorers_and_failures(command, tmp_path, suffix):
    samples = [
        sample(1, {"match": "C", "rubric": {"tidy": True, "depth": 0.25}}),
        sample(1, {"match": "I", "rubric": {"tidy": True, "depth": 0.75}}, epoch=2),
        sample(2, {"match": "P", "rubric": {"tidy": False, "depth": float("nan")}}),
        sample(3, {"match": "N", "rubric": {"tidy": "yes", "depth": "1"}}),
        sample(4, {"match": "I"}, error={"message": "The service is down."}),
        sample(5, {"match": "I"}, invalidation={"reason": "A broken tool."}),
    ]
    path = inspect_log(tmp_path / f"log{suffix}", "ash", samples)
    result = command("saturation", path)
    assert means(result) == pytest.approx({"ash": 1 / 3})
    assert "missing: 2" in result["warnings"][0] and "'rubric tidy', 'rubric depth'" in result["warnings"][1]
    assert means(command("saturation", path, "--score", "tidy")) == pytest.approx({"ash": 2 / 3})
    assert means(command("saturation", path, "--score", "rubric depth")) == pytest.approx({"ash": 0.75})
    with pytest.raises(InputError, match=r"no score 'f1'. It has 'match'"):
        command("saturation", path, "--score", "f1")


def test_a_log_for_each_model_is_one_table_and_two_of_one_model_are_old_and_renewed(command, tmp_path):
    marks = {"ash": "CCCI", "elm": "CCII", "oak": "CIII"}
    ash, elm, oak = (inspect_log(tmp_path / f"logs/{name}.eval", name, marked(marks[name])) for name in marks)
    (tmp_path / "logs/logs.json").write_text('{"ash.eval": {}}')
    assert means(command("saturation", ash, elm)) == {"ash": 0.75, "elm": 0.5}
    assert command("saturation", ash, elm, oak)["ceiling_share"] == 0.25
    assert command("saturation", tmp_path / "logs")["ceiling_share"] == 0.25
    assert list(command("rate", oak, ash, elm)["ratings"]) == ["ash", "elm", "oak"]
    assert command("agree", ash, elm)["pairs"][0]["agreement"]["value"] == 0.75
    harder = inspect_log(tmp_path / "harder.json", "ash", marked("CIII"), task="cubes")
    assert command("saturation", ash, harder)["headroom_change"]["value"] == pytest.approx(0.5)
    with pytest.raises(InputError, match="no two models share an item"):
        command("rate", ash)
    with pytest.raises(InputError, match=r"logs\.json: not a log"):
        command("rate", ash, tmp_path / "logs/logs.json")


def test_a_rerun_replaces_its_log_and_other_arguments_make_another_task(command, tmp_path):
    inspect_log(tmp_path / "2026-01-01.eval", "ash", marked("II"), status="started")
    inspect_log(tmp_path / "2026-01-02.eval", "ash", marked("CCCC"))
    inspect_log(tmp_path / "2026-01-03.eval", "ash", marked("I"), task_args={"hard": True})
    result = command("saturation", tmp_path)
    assert (means(result), result["items"]) == ({"ash": 0.8}, 5)
    assert "did not finish" in result["warnings"][0] and "2026-01-01.eval: left out" in result["warnings"][1]


def test_a_short_trial_does_not_replace_a_whole_evaluation(command, tmp_path):
    for day, marks in enumerate(["IIII", "CCCI", "C"], 1):
        inspect_log(tmp_path / f"2026-01-0{day}.eval", "ash", marked(marks))
    assert means(command("saturation", tmp_path)) == {"ash": 0.75}


def test_samples_that_were_numbered_after_a_shuffle_are_matched_by_their_questions(command, tmp_path):
    samples = marked("CCII")
    inspect_log(tmp_path / "ash.json", "ash", samples)
    inspect_log(tmp_path / "elm.json", "elm", [each | {"id": 5 - each["id"]} for each in samples])
    assert command("saturation", tmp_path)["ceiling_share"] == 0.5


def test_a_scorer_may_be_gold_for_the_others(command, tmp_path):
    samples = [sample(n, {"judge": said, "person": true}) for n, (said, true) in enumerate(["CC", "CI", "II", "II"])]
    result = command("agree", inspect_log(tmp_path / "log.json", "ash", samples), "--gold", "person")
    assert list(result["judges"]) == ["judge"] and result["judges"]["judge"]["accuracy"]["value"] == 0.75


def test_lm_evals_filters_metrics_and_tasks_are_kept_apart(command, tmp_path):
    for model, right in (("org/ash", 3), ("org/elm", 1)):
        lines = [
            line(n, filter_, exact_match=float(n < right + extra))
            for extra, filter_ in enumerate(["strict-match", "flexible-extract"])
            for n in range(4)
        ]
        path = lm_eval_log(tmp_path, model, "gsm8k_cot", lines)
    assert means(command("saturation", path)) == {"org/elm": 0.25}
    assert means(command("saturation", tmp_path)) == {"org/ash": 0.75, "org/elm": 0.25}
    for name in ("flexible-extract", "exact_match,flexible-extract"):
        assert means(command("saturation", tmp_path, "--score", name)) == {"org/ash": 1, "org/elm": 0.5}
    unnamed = [{key: each[key] for key in each if key not in ("filter", "metrics")} for each in lines]
    assert means(command("saturation", lm_eval_log(tmp_path, "org/elm", "gsm8k_cot", unnamed))) == {"org/elm": 0.25}
    path = lm_eval_log(tmp_path, "org/elm", "lambada", [line(0, "none", perplexity=-2.5, acc=1, acc_norm=0)])
    assert means(command("saturation", path, "--score", "acc_norm")) == {"org/elm": 0}
    result = command("saturation", tmp_path, "--unit", "task")
    assert (result["items"], result["units"], means(result)["org/elm"]) == (5, 2, 0.625)


def test_lm_evals_results_tell_apart_the_models_in_one_folder(command, tmp_path):
    for day, (model, right) in enumerate((("org/ash", 3), ("org/elm", 1)), 1):
        lines = [line(n, "none", acc=float(n < right)) for n in range(4)]
        for file in list(lm_eval_log(tmp_path, model, "arc", lines, f"2026-01-0{day}T03-04-05.6").parent.iterdir()):
            file.rename(tmp_path / file.name)
    assert means(command("saturation", tmp_path)) == {"org/ash": 0.75, "org/elm": 0.25}
    for file in list(tmp_path.glob("results_*")):
        file.unlink()
    assert list(means(command("saturation", tmp_path))) == [tmp_path.name]


def test_lm_evals_tasks_keep_their_whole_names_where_the_date_was_removed(command, tmp_path):
    for task, acc in (("arc_easy", 1), ("arc_challenge", 0)):
        path = lm_eval_log(tmp_path, "ash", task, [line(0, "none", acc=acc)])
        path.rename(path.with_name(f"samples_{task}.jsonl"))
    assert means(command("saturation", tmp_path)) == {"ash": 0.5}


def test_a_log_as_questions_and_answers(tmp_path):
    asked = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Which is a tree?"}]
    path = inspect_log(tmp_path / "log.eval", "ash", [sample(1, {}, input=asked, choices=["cod", "ash"], target=["B"])])
    ((question,), _) = read_questions(path)
    assert (question.question, question.answer) == ("Be brief.\nWhich is a tree?\nA. cod\nB. ash", "B")
    options = {f"gen_args_{n}": {"arg_0": "A tree:", "arg_1": word} for n, word in enumerate([" cod", " ash"])}
    lines = [line(3, "none", acc=1), line(4, "none", acc=1) | {"arguments": options, "target": "1"}]
    path = lm_eval_log(tmp_path, "ash", "mixed", lines)
    assert [question.answer for question in read_questions(path)[0]] == ["9", "ash"]
    assert read_questions(path)[0][1].question == "A tree:\n- cod\n- ash"
    assert read_table(path, ["completion", "level"]).text("completion")[0] == "3?"


def test_a_log_as_an_audits_items_and_as_coding_problems(tmp_path):
    inspect_log(tmp_path / "log.eval", "ash", marked("CI"))
    items = read_sources(AuditSettings(items="log.eval"), tmp_path, None).items
    assert [(item.question, item.answer) for item in items] == [
        ("What is 1 squared?", "1"),
        ("What is 2 squared?", "4"),
    ]
    code, metadata = "def f(x):\n    return 2 * x", {"test_list": ["assert f(1) == 2"]}
    path = inspect_log(
        tmp_path / "log.json", "ash", [sample(1, {}, input="Double it.", target=code, metadata=metadata)]
    )
    (((_, problem),), _) = read_problems(path)
    assert (problem.solution, problem.asserts) == (code, "assert f(1) == 2")


def test_only_solved_samples_are_taught(tmp_path):
    rows = read_conversations(inspect_log(tmp_path / "log.eval", "ash", marked("ICP")))
    assert [[message.content for message in each] for each in rows.conversations] == [["What is 2 squared?", "2?"]]
    assert "left out 2 samples" in rows.warnings[0]


def test_damaged_empty_and_oversized_logs_are_refused(command, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="holds no scored sample"):
        command("saturation", inspect_log(tmp_path / "log.eval", "ash", []))
    path = inspect_log(tmp_path / "log.eval", "ash", [sample(1, {"match": "C"}, events=["x" * 2**20])])
    monkeypatch.setattr(grid, "MAX_BYTES", 2**20)
    with pytest.raises(InputError, match="1 MB once unpacked"):
        command("saturation", path)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match=r"log\.eval: cannot be read"):
        command("saturation", tmp_path)
