"""Triangulation and repair, with scripted models and the real sandbox."""

import pytest

from tests.support.evolving import (
    BRUTE,
    DISTINCT,
    GENERATOR,
    ORACLE,
    REFERENCE,
    SMALLEST,
    STATEMENT,
    Cast,
    block,
    evolve,
    only_candidate,
    tagged,
)
from tests.support.server import ChatServer

pytestmark = pytest.mark.usefixtures("no_page")
VAGUE = "total(values, k) returns the sum of the k largest values."
WRONG_WHEN_LONG = REFERENCE.replace("+ 0", "+ (len(values) > 100)")


@pytest.fixture
def build(tmp_path):
    def run(repairs=4, **replies):
        with ChatServer(Cast(**replies)) as server:
            candidate = only_candidate(evolve(server, tmp_path, repairs=repairs, attempts=2, confirm=False))
        run.asked = lambda stage: [asked for asked in server.asked if asked.stage == f"evolve.{stage}"]
        return candidate["faults"], candidate["fate"]

    return run


def mutation(solution, **more):
    return [tagged(kind="objective", idea="An idea.", solution=solution, **more)]


def test_a_planted_wrong_reference_is_caught_and_mended(build):
    found = build(mutate=mutation(DISTINCT), repair=[tagged(solution=REFERENCE)])
    assert found == (["reference"], "accepted")
    assert "the brute force gave" in build.asked("repair")[0].texts("user")[-1]


def test_repair_is_bounded_and_buys_no_attempt_on_a_broken_problem(build):
    assert build(repairs=2, mutate=mutation(DISTINCT)) == (["reference"] * 3, "reference")
    assert len(build.asked("repair")) == 2
    assert not [asked for asked in build.asked("solve") if "k largest" in asked.texts("user")[0]]


def test_a_reference_that_is_wrong_only_on_large_inputs_is_caught_by_two_oracles(build):
    found = build(mutate=mutation(WRONG_WHEN_LONG), repair=[tagged(solution=REFERENCE)])
    assert found == (["oracle", "reference"], "accepted")


def test_an_ambiguous_statement_is_caught_when_two_readers_take_it_the_other_way(build):
    def reader(asked):
        return block(BRUTE if "separately" in asked.texts("user")[0] else DISTINCT)

    found = build(statement=[tagged(statement=VAGUE)], brute=reader, repair=[tagged(statement=STATEMENT)])
    assert found == (["brute", "statement"], "accepted")
    assert len(build.asked("oracle")) == 2  # a new statement gets new readers


@pytest.mark.parametrize(
    "readers",
    [
        {"brute": [block(ORACLE.replace("sum(", "1 + sum("))], "oracle": [block(SMALLEST.replace("sum(", "-sum("))]},
        {"brute": [tagged(unclear="Do repeats count?") + "\n" + block(DISTINCT)]},
    ],
    ids=["three answers", "a reader says so"],
)
def test_other_signs_of_an_ambiguous_statement(build, readers):
    assert build(repairs=0, statement=[tagged(statement=VAGUE)], **readers) == (["statement"], "statement")


def test_a_lone_dissenter_is_written_again_and_sees_nothing_but_the_statement(build):
    assert build(brute=[block(SMALLEST), "No code.", block(BRUTE)]) == (["brute", "brute"], "accepted")
    assert (len(build.asked("brute")), len(build.asked("oracle")), build.asked("repair")) == (3, 1, [])
    assert len({str(asked.messages) for asked in build.asked("brute")}) == 1
    for asked in build.asked("brute") + build.asked("oracle") + build.asked("solve")[-1:]:
        (message,) = asked.messages
        assert STATEMENT in message["content"]
        assert message["content"].count("total([") == 2  # the examples, and no hidden test
        assert not any(secret in message["content"] for secret in ("secretly", "An idea", "add up a list", "rng"))


def test_a_statement_that_quotes_the_reference_never_reaches_a_checker(build):
    found = build(statement=[tagged(statement=f"{STATEMENT}\n{REFERENCE}")], repair=[tagged(statement=STATEMENT)])
    assert found == (["statement"], "accepted")
    assert "secretly" not in str([asked.messages for asked in build.asked("brute") + build.asked("oracle")])


@pytest.mark.parametrize(
    ("generator", "told"),
    [
        (GENERATOR.replace("rng.randint(1, size)", "size"), "old problem's solution passes every test"),
        (GENERATOR.replace("range(size)], rng.randint(1, size)", "range(size)] + [6], 1"), "constant answer '6'"),
        ("def generate(rng, tier):\n    return [1, 2, 3], rng.randint(1, 2)\n", "gave 2 new small inputs"),
    ],
    ids=["the parent passes, though the signature changed", "a constant passes", "only the examples"],
)
def test_tests_too_weak_to_fail_are_caught(build, generator, told):
    found = build(generator=[tagged(generator=generator)], repair=[tagged(generator=GENERATOR)])
    assert found == (["weak tests"], "accepted")
    assert told in build.asked("repair")[0].texts("user")[-1]


def test_a_parent_that_only_crashes_on_the_new_input_needs_an_adapter(build):
    text = "def total(text):\n    *values, k = map(int, text.split())\n    return sum(sorted(values)[-k:])\n"
    generator = GENERATOR.replace("return [", "return (' '.join(map(str, [").replace("], rng", "] + [rng")
    adapter = "def total(text):\n    return sum(map(int, text.split()[:-1]))\n"
    faults, _ = build(
        mutate=mutation(text),
        generator=[tagged(generator=generator.rstrip() + "])),)")],
        repair=[tagged(adapter=adapter)],
        brute=[block(text)],
        oracle=[block(text)],
    )
    assert faults == ["weak tests"]
    assert "cannot run on the new inputs" in build.asked("repair")[0].texts("user")[-1]


def test_inputs_that_both_checkers_refuse_are_the_generators_fault(build):
    strict = ORACLE.replace("    return", "    assert k > 1\n    return")
    assert build(repairs=0, brute=[block(strict)], oracle=[block(strict)]) == (["generator"], "generator")


def test_a_generator_or_a_reference_that_fails_is_mended(build):
    found = build(
        mutate=mutation(REFERENCE.replace("+ 0", "* float('inf')")),
        generator=[block("def generate(rng, tier):\n    return [1, 2]\n")],
        repair=[tagged(generator=GENERATOR), tagged(solution=REFERENCE)],
    )
    assert found == (["generator", "reference"], "accepted")


def test_an_unusable_mutation_is_the_mutators_own(build):
    assert build(mutate=["I would rather not."]) == ([], "unusable reply")
    assert len(build.asked("mutate")) == 1


def test_demos_in_the_mutators_and_the_checkers_code_are_no_faults(build, tmp_path):
    demo = "assert total([1, 2], 1) == 3\nprint(total(eval(input()), 1))\n"
    found = build(
        repairs=0,
        mutate=mutation(REFERENCE + demo),
        generator=[tagged(generator=GENERATOR + "print(generate(None, 'small'))")],
        brute=[block(BRUTE + demo)],
        oracle=[block(ORACLE + demo)],
    )
    assert found == ([], "accepted")
    assert "input()" not in (tmp_path / "run/benchmark.jsonl").read_text()
