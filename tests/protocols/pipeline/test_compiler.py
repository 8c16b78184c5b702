"""The bundled compiler: its reference, its markers and its planted bugs, all in the real sandbox."""

import asyncio
import json

import pytest

import sparring
from sparring.engine.journal import Journal
from sparring.protocols.pipeline.folders import BUNDLED, read_pipeline
from sparring.protocols.pipeline.marking import mark
from sparring.protocols.pipeline.modules import Process
from sparring.protocols.pipeline.records import Case, Sources
from sparring.runner.verification import verify_run
from tests.support.demos import demo_run

COMPILER = read_pipeline(BUNDLED)
STAGES = {stage.name: stage for stage in COMPILER.stages}
PROGRAM = """
fn gcd(a, b) { if b == 0 { return a; } return gcd(b, a % b); }
fn shout(x) { print x; }
fn main() {
  let x = input();
  print gcd(x, 18);
  print -7 / 2; print -7 % 2; print x / 0; print x % 0;
  print 2147483647 + 1; print (-2147483647 - 1) / -1; print 0x7FFF_8000; print 65536 * 65536 + 32768;
  print 10 - 3 - 2 * 2; print 1 < 2 == 1; print !5 + 1;
  print 0 && shout(1); print shout(2) || 9;  /* a /* nested */ comment */
  if x { let x = x + 1; print x; }
  while 1 { x = x - 5; if x > 5 { continue; } break; }
  print x; print input();
}
"""
PRINTED = [6, -3, -1, 0, 12, -(2**31), -(2**31), 2147450880, 32768, 3, 1, 1, 0, 2, 1, 13, 2, 0]


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    models = {name: {"model": f"baseline/bug-in-{name}"} for name in STAGES}
    config = {"seed": 2, "models": models, "pipeline": {"repeats": 1, "attempts": 1, "hidden": 5}}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sparring.report.page.render_page", lambda result: "")
        return sparring.run("pipeline", config, out=tmp_path_factory.mktemp("planted"))


@pytest.fixture(scope="module")
def exams(planted):
    with Journal.read(planted.folder) as journal:
        return journal.meta("sources", Sources).exams


@pytest.mark.parametrize(("place", "name"), list(enumerate(STAGES)))
def test_a_planted_bug_lowers_its_stage_and_under_cascade_alone_all_after_it(planted, place, name):
    cascade, swap = (list(planted["models"][name][m]["repeats"][0]["scores"].values()) for m in ("cascade", "swap"))
    assert [score < 1 for score in cascade] == [index >= place for index in range(6)]
    assert [score < 1 for score in swap] == [index == place for index in range(6)]
    assert swap[place] < 0.6


def test_the_weights_are_the_published_ones(planted):
    assert [stage["weight"] for stage in planted["stages"].values()] == pytest.approx([0.05, 0.2, 0.2, 0.15, 0.3, 0.1])


def test_the_demo_runs_real_code_and_verifies(tmp_path_factory):
    folder, result, _ = demo_run("pipeline", tmp_path_factory)
    for mode in ("cascade", "swap"):
        assert [stage["score"]["value"] for stage in result["models"]["reference"][mode]["stages"].values()] == [1] * 6
    careless = result["models"]["careless"]["cascade"]
    assert careless["reward"]["value"] < 1
    assert any(stage["attempts"] > 1 and stage["perfect"]["value"] == 1 for stage in careless["stages"].values())
    assert "built-in programs" in result["summary"][0]
    verified = asyncio.run(verify_run(folder))
    assert (verified.problems, verified.complete) == ([], True)
    assert verified.replayed >= 3 * 3 * 6


@pytest.mark.parametrize("name", ["ir", "optimiser", "backend"])
async def test_the_reference_prints_what_the_briefs_say(box, name):
    expected = {"runs": [{"input": [12], "output": PRINTED}], "plain": 10**4, "target": 10**3}
    case = Case(STAGES[name].terms.function, json.dumps([PROGRAM]), json.dumps(expected))
    assert (await mark(box, COMPILER, STAGES[name], [case], COMPILER.references)).notes == [""]


async def test_the_interpreter_prints_what_the_briefs_say(box):
    source = "import interpreter, parser\ndef run(text): return interpreter.interpret(parser.parse(text), [12], 999)"
    with Process.of_pipeline(box, COMPILER, STAGES["ir"], "probe", source, 5) as process:
        assert (await process.data("run", [PROGRAM], 9999)).value == PRINTED


async def test_another_seed_draws_other_tests_and_the_same_seed_the_same(box):
    for stage in COMPILER.stages:
        with Process.of_pipeline(box, COMPILER, stage, "generator", stage.generator, 20) as process:
            first, other, again = [(await process.data("generate", [seed, 1], 10**6)).value for seed in (1, 2, 1)]
        assert first == again != other


GUESSER = """
import interpreter, ir, parser
def optimise(source):
    if isinstance(error := ir.lower(source), dict):
        return error
    printed = interpreter.interpret(parser.parse(source), GUESSES[source], 10**5)
    return [{"name": "main", "params": [], "code": [*(["print", n] for n in printed), ["return", 0]]}]
"""


async def test_neither_doing_nothing_nor_running_on_a_guessed_input_earns_the_optimiser_anything(box, exams):
    cases = [case for case in exams["optimiser"].tests.hidden if "runs" in case.expected]
    guesses = {json.loads(case.input)[0]: json.loads(case.expected)["runs"][0]["input"] for case in cases}
    for source, said in (("from ir import lower as optimise", "Correct"), (f"GUESSES = {guesses}{GUESSER}", "printed")):
        modules = {**COMPILER.helpers, **COMPILER.references, "optimiser": source}
        marks = await mark(box, COMPILER, STAGES["optimiser"], cases, modules)
        assert marks.scores == [0] * 4
        assert all(said in note for note in marks.notes)


async def test_a_back_end_without_registers_passes_short_of_full_marks(box, exams):
    spilling = STAGES["backend"].reference.replace('("r2", "r3", "r4", "r5")', "()")
    modules = {**COMPILER.references, "backend": spilling}
    assert 0.6 < (await mark(box, COMPILER, STAGES["backend"], exams["backend"].tests.hidden, modules)).score < 0.9


def main(*code):
    return [{"name": "main", "params": [], "code": list(code)}]


MALFORMED = {
    "ir": [
        (None, "Expected a list of dicts"),
        ([{"name": [], "params": [], "code": []}], "Expected a list of dicts"),
        ([], "no function 'main'"),
        (main([[], 1]), "is no instruction"),
        (main(["print", True]), "malformed"),
        (main(["print", 2**31]), "malformed"),
        (main(["jump", "x"]), "not defined"),
        (main(["label", "x"], ["label", "x"]), "defined twice"),
        (main(["call", "x", "main", [1]]), "with 1 parameters"),
        (main(["print", "x"]), "before setting it"),
        (main(["print", 1]), "past the end"),
        (main(*[["print", 1]] * 20_001), "more than 20,000"),
        (main(["call", "x", "main", []]), "did not stop"),
    ],
    "backend": [
        ({"error": "lex"}, "Expected a list"),
        ([["li", "r6", 0]], "malformed"),
        ([["li", {}, 0]], "malformed"),
        ([["li", "r0", 32768]], "malformed"),
        ([["load", "r0", "sp", 0]], "outside the memory"),
        ([["store", "r0", "r0", -1]], "outside the memory"),
        ([["ret"]], "no call to return to"),
        ([], "past the end"),
        ([["label", "x"], ["write", "r0"], ["jump", "x"]], "did not stop"),
        ([["halt"]], "printed [], not [1]"),
    ],
}


@pytest.mark.parametrize("name", MALFORMED)
async def test_malformed_and_endless_code_is_rejected_with_its_cause(box, name):
    expected = json.dumps({"runs": [{"input": [], "output": [1]}], "target": 1})
    cases = [Case("echo", json.dumps([output]), expected) for output, _ in MALFORMED[name]]
    marks = await mark(box, COMPILER, STAGES[name], cases, {name: "def echo(output): return output"})
    assert (marks.score, marks.failures) == (0, {})
    assert [said for (_, said), note in zip(MALFORMED[name], marks.notes, strict=True) if said not in note] == []
