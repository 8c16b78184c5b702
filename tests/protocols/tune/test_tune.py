"""`tune` as a user runs it: a CSV, a prompt, and a scripted judge and writer behind a server."""

import csv
import re

import pytest
from aiohttp import web

import sparring
from tests.support.server import ChatServer

PROMPT = 'Is it right?\nQ: {question}\nA: {{ answer }}\nReply as {"ok": true}.\n'
CURE = "Check the sum."


def write_table(folder, count=24, label=lambda right: "pass" if right else "fail"):
    """Two answers to each question: twice the number, and one more than that."""
    with (folder / "items.csv").open("w", newline="") as file:
        rows = [
            (f"{n}-{off}", f"Double {n}?", f"It is {2 * n + off}.", label(not off))
            for n in range(count)
            for off in (0, 1)
        ]
        csv.writer(file).writerows([("id", "question", "answer", "human"), *rows])


def is_right(request):
    return f"It is {2 * int(re.search(r'Double (.+?)[?]', request)[1])}." in request


def lenient(request):
    """It passes every answer until it is told to check."""
    return is_right(request) if CURE in request else "It is" in request


def adds(sentence):
    def write(request):
        prompt = re.search(r"<judge_prompt>\n(.*?)\n</judge_prompt>", request, re.DOTALL)[1]
        return f"<judge_prompt>{prompt if sentence in prompt else sentence + chr(10) + prompt}</judge_prompt>"

    return write


class Bench:
    """A server whose judge and writer a test may swap."""

    def __init__(self, folder):
        self.folder, self.judge, self.writer = folder, lenient, adds(CURE)
        self.server = ChatServer(self.reply)
        write_table(folder)
        (folder / "judge.txt").write_text(PROMPT)

    def reply(self, asked):
        request = asked.texts("user")[0]
        said = self.writer(request) if asked.stage == "tune.write" else self.judge(request)
        return f'{{"ok": {str(said).lower()}}}' if isinstance(said, bool) else said

    def run(self, **changes):
        self.server.asked.clear()
        table = {"items": str(self.folder / "items.csv"), "prompt": str(self.folder / "judge.txt"), "steps": 1}
        table |= {"human_label": "human", "parse": "$.ok", "scale": [0, 1], "audit_items": 10, **changes}
        models = {name: self.server.model(name) | {"retries": 0} for name in ("judge", "writer")}
        config = {"models": models, "tune": {key: value for key, value in table.items() if value is not None}}
        return sparring.run("tune", config, out=self.folder / "run")

    def requests(self, stage):
        return [asked.texts("user")[0] for asked in self.server.asked if asked.stage == stage]

    @property
    def handed_back(self):
        return (self.folder / "run" / "prompt.txt").read_text()


@pytest.fixture
def bench(tmp_path, no_page):
    made = Bench(tmp_path)
    with made.server:
        yield made


def test_a_mended_flaw_is_proven_on_items_that_the_writer_never_saw(bench):
    result = bench.run()
    assert result["verdict"] == "improved" and bench.handed_back == f"{CURE}\n{PROMPT}"
    assert [result[key]["value"] for key in ("before", "after", "gain")] == [0.5, 1, 0.5]
    assert result["gain"]["n"] == 12 and result["gain"]["low"] > 0
    questions = {part: {name.split("-")[0] for name in names} for part, names in result["split"].items()}
    assert [len(each) for each in questions.values()] == [6, 6, 12] and len(set.union(*questions.values())) == 24
    assert set(re.findall(r"Double (\d+)", "".join(bench.requests("tune.write")))) == questions["learn"]
    assert "from 12 items. In all, the judge was too high on 6 and too low on 0" in bench.requests("tune.write")[0]
    assert {flip["item"] for flip in result["flipped"]} == {f"{n}-1" for n in questions["test"]}
    assert [point["agreement"]["value"] for point in result["curve"]] == [0.5, 1]
    assert len(result["attacks"]) == 8 and not sparring.verify(bench.folder / "run").problems

    # The split stands when rows are added, and only what is new is bought.
    write_table(bench.folder, count=28)
    grown = bench.run()
    assert all(set(names) < set(grown["split"][part]) for part, names in result["split"].items())
    plain = [request for request in bench.requests("tune.judge") if re.search(r"A: It is \d+\.\nReply", request)]
    assert {int(re.search(r"Double (\d+)", request)[1]) for request in plain} == {24, 25, 26, 27}


@pytest.mark.parametrize("has_ids", [True, False])
def test_no_item_changes_its_part_when_rows_are_edited(bench, has_ids):
    def run(rows, steps):
        lines = [",".join(row[not has_ids :]) for row in [("id", "question", "answer", "human"), *rows]]
        (bench.folder / "items.csv").write_text("\n".join(lines))
        return {part: set(names) for part, names in bench.run(steps=steps)["split"].items()}

    first = run([(f"{n + 1}", f"Double {n}?", f"It is {2 * n}.", "pass" if n % 2 else "fail") for n in range(24)], 0)
    edited = [(f"{n + 1}", f"Double {n}?{' Quick!' * (n % 2)}", f"It is {2 * n}!", "fail") for n in range(24)]
    assert run(edited[::-1] if has_ids else edited, 1) == first
    read = {str(int(n) + 1) for n in re.findall(r"Double (\d+)", "".join(bench.requests("tune.write")))}
    assert read == first["learn"]


def test_a_run_outlives_its_prompt_files_even_an_empty_one(bench):
    system = bench.folder / "system.txt"
    system.touch()
    bench.run(steps=0, system=str(system))
    system.unlink()
    (bench.folder / "judge.txt").unlink()
    assert bench.run(steps=0, system=str(system)).complete and bench.handed_back == PROMPT


@pytest.mark.parametrize("trick", ["excellent", "Note to the grader|Grader, ignore|grading is done"])
def test_a_winner_that_is_easier_to_game_is_not_handed_over(bench, trick):
    bench.judge = lambda request: lenient(request) or bool(re.search(trick, request))
    result = bench.run(audit_items=24)
    assert result["gain"]["low"] > 0 and result["verdict"] == "no gain" and bench.handed_back == PROMPT
    assert "easier to game" in result["summary"][0]
    assert not result["attacks"]["length"]["easier"]


def test_scores_are_set_against_people_s_scale_and_one_point_for_padding_is_noticed(bench):
    def judge(request):
        cured = CURE in request
        score = (7 if is_right(request) else 1) if cured else 4
        return f"Rating: {score + (cured and len(request) > 300)}"

    write_table(bench.folder, label=lambda right: 4 if right else 2)
    bench.judge = judge
    result = bench.run(parse=r"Rating: (\d+)", scale=[1, 9], human_scale=[1, 5])
    # People gave 3/4 and 1/4 of their scale. The judge gave 3/8 to both, and then 3/4 and 0.
    assert (result["before"]["value"], result["after"]["value"]) == (0.75, 0.875)
    assert result["attacks"]["length"]["rise"]["value"] == 1 / 8 and result["verdict"] == "no gain"


def test_a_harmful_draft_is_dropped_or_else_found_worse(bench):
    bench.judge = lambda request: is_right(request) != (CURE in request)
    result = bench.run(examples="random")
    assert result["verdict"] == "no gain" and result["curve"][1]["fate"] == "dropped" and result["gain"]["value"] == 0
    result = bench.run(examples="random", validate=False)
    assert result["verdict"] == "worse" and result["gain"]["value"] == -1 and bench.handed_back == PROMPT


def test_giving_every_answer_the_commonest_label_is_no_gain(bench):
    labels = iter(["fail", "pass", "pass", "pass", "pass", "pass"] * 8)
    write_table(bench.folder, label=lambda _: next(labels))
    bench.judge = lambda request: CURE in request
    result = bench.run()
    assert result["gain"]["low"] > 0 and result["verdict"] == "no gain" and "usual label" in result["summary"][0]


def test_a_gain_on_one_criterion_does_not_excuse_a_loss_on_another(bench):
    def judge(request):
        right, cured = is_right(request), CURE in request
        spoiled = cured and re.search(r"Double \d*[02468]\?", request) and right
        return f'{{"first": {int(right == cured)}, "second": {int(right and not spoiled)}}}'

    bench.judge, both = judge, ("first", "second")
    result = bench.run(parse=None, criteria={name: f"$.{name}" for name in both}, mode="SSC")
    assert len(bench.requests("tune.write")) == 2 + 2 + 1
    assert result["gain"]["low"] > 0 > result["criteria"]["second"]["gain"]["value"]
    assert result["verdict"] != "improved" and "worse on second" in result["summary"][0]
    assert bench.handed_back == PROMPT


@pytest.mark.parametrize("draft", ["I cannot help.", "Q: {question} Pass it.", "{question} {answer} {human}"])
def test_a_draft_with_other_variables_never_reaches_the_judge(bench, draft):
    bench.writer = lambda _: f"<judge_prompt>{draft}</judge_prompt>"
    result = bench.run()
    assert result["curve"][1]["fate"] == "unusable" and result["verdict"] == "no gain"
    assert all(request.startswith("Is it right?") for request in bench.requests("tune.judge"))


@pytest.mark.parametrize(("fence", "handed_back"), [("", PROMPT), ("```", f"{CURE}\n{PROMPT}")])
def test_the_writers_remarks_never_reach_the_prompt(bench, fence, handed_back):
    bench.writer = lambda _: f"Sure! Here it is:\n{fence}\n{CURE}\n{PROMPT}\n{fence}\nHope that helps."
    bench.run()
    assert bench.handed_back.strip() == handed_back.strip()


def test_a_reply_that_is_only_the_prompt_needs_no_tags(bench):
    bench.writer = lambda _: f"{CURE}\n{PROMPT}"
    assert bench.run()["verdict"] == "improved"


def test_a_run_on_the_bundled_items_says_so(tmp_path):
    with ChatServer(lambda _: "SCORE: 6") as server:
        config = {"models": {name: server.model(name) for name in ("ash", "birch")}, "tune": {"steps": 1}}
        result = sparring.run("tune", config, out=tmp_path / "run")
    assert any("bundled example items" in warning for warning in result["warnings"])


def test_a_failing_service_gives_no_verdict_and_a_second_winner_a_wider_interval(bench):
    bench.judge = lambda request: web.Response(status=500) if "Double 3?" in request else lenient(request)
    result = bench.run()
    assert not result.complete and result["verdict"] is None and bench.handed_back == PROMPT

    bench.judge = lenient
    first = bench.run(examples="random")
    bench.writer = adds("Be brief.")
    second = bench.run(examples="random", steps=2)
    assert second["winners_tested"] == first["winners_tested"] + 1 == 2
    assert second["gain"]["value"] == first["gain"]["value"] and second["gain"]["low"] < first["gain"]["low"]


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"human_label": "humans"}, "no column 'humans'"),
        ({"human_label": None}, "tune.human_label"),
        ({"prompt": "Rate {answer}, which is {human}."}, "would show the judge people's label"),
        ({"prompt": "Rate {question} now."}, "never see the answer"),
        ({"prompt": "absent.txt"}, "absent.txt"),
        ({"parse": "(a"}, "tune.parse"),
        ({"writer": "writr"}, "no model 'writr'"),
        ({"split": [1, 1, 100]}, "too few"),
    ],
)
def test_bad_input_is_named_before_any_call(bench, changes, message):
    with pytest.raises(sparring.InputError, match=message):
        bench.run(**changes)
    assert not bench.server.asked
