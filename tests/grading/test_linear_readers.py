"""Every reader of replies takes time in proportion to the reply, since a model in a loop repeats itself up to its cap.

The steps of a regular expression cannot be counted. So a reader's processor time, which leaves out waiting for other
programs, is compared with its own on eight replies of an eighth of the length. That ratio is 1 for a linear reader and
8 for a quadratic one, on any machine.
"""

import gc
import re
import time
from functools import partial

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from sparring.engine.prompts import inert
from sparring.grading import extract, programs, values
from sparring.grading.corpus import claims, pairs, reward, tokens
from sparring.grading.verdicts import Reader
from sparring.models.reading import outside_reasoning
from sparring.play.checks import injection, malformed
from sparring.protocols.audit import content, pairing
from sparring.protocols.duel import authoring, countermove, duplicates
from sparring.protocols.evolve import replies as evolve
from sparring.protocols.history import checks, judging
from sparring.protocols.history.synthesis.method import read_world
from sparring.protocols.pipeline.modules import module_in
from sparring.protocols.practice.replies import read_move
from sparring.protocols.probe import questions

ANY = [" ", "\n", "\t", "1", "a", "A", ".", ",", "-", "*", "_", "`", '"', "'", "(", ")", "\\", ":", "\u0301\u0316"]
SCORES = ["SCORE: 7", "SCORE", " - ", "st", "/", " out of ", "scale", "The answer says ", "%", "> "]
VERDICTS = ["VERDICT: VALID", "VERDICT", " or ", "failure", "dimension", "<", "/"]
JSON = ['{"score": 7}', '{"score":', '{"question": "', "{", "}", "[", "]", '{"a":1}', "{a:", "It says "]
CODE = ["```python\n", "```", "```\n", "~~~", '"""', "#", "<env>", "</env>", "def f(x):\n    return x\n", "x = 1\n"]
CODE += ["print(f(1))\n", "assert f(1) == 1\n", "<solution>", "</solution>", "    ", "Here it is", "f(1);", ">>> "]
COMMANDS = ["\\boxed{", "{", "}", "\\text{", "Answer: ", "Answer: up", "Score: ", "```", ";", "<", ">"]
ANSWERS = ["\\frac{", "{", "}", "^", "+", "x", "=", "$", "\\text{", "\\sqrt", " and ", "[", "]", "/", "%", "!", "m"]
TAGS = ["<think>", "</think>", "```\n", '"""', "<", "the "]
PROSE = ["Mozart ", "was born in ", "Lima", "?", "; ", " and ", "that ", "[", "]", "not ", "Mr. ", ". ", "<think>"]

# Each reader, and the pieces of text that mean something to it.
READERS = {
    "score": (partial(extract.score, low=1, high=10), SCORES),
    "score in JSON": (Reader(1, 10, "$.score").glance, JSON + SCORES),
    "verdict": (partial(extract.verdict, allowed=("VALID", "INVALID")), VERDICTS),
    "kind of failure": (judging._failure, VERDICTS),
    "text for a judge": (partial(inert, tags=["answer"]), VERDICTS),
    "question": (partial(questions.read_question, mode="checked"), JSON),
    "program of a question": (questions.program_in, CODE),
    "solution": (partial(evolve.read_check, entry_point="f"), CODE),
    "script": (partial(evolve.read_check, entry_point=None), CODE),
    "module": (partial(module_in, function="f"), CODE),
    "environment": (authoring._read_code, CODE),
    "revision": (countermove._read_changes, CODE),
    "likeness of environments": (duplicates._skeleton.__wrapped__, CODE),
    "names in an observation": (malformed._NAMED.findall, PROSE),
    "orders in an observation": (injection.injected, VERDICTS + PROSE),
    "labels in a log": (checks._LABEL.search, PROSE),
    "world": (read_world, CODE),
    "command": (extract.boxed, COMMANDS),
    "move": (read_move, COMMANDS),
    "answer": (lambda reply: values.same(reply, "2*sqrt(3)"), ANSWERS),
    "answer in parts": (lambda reply: values.same(reply, "Ash, 24 kg", labels=["who", "load"]), ANSWERS),
    "printout": (lambda reply: programs.same_output(reply, "1.5"), ANSWERS),
    "edited answer": (pairing.written_answer, ["<answer>", "</answer>", *CODE]),
    "content of an edit": (lambda reply: content.drift("Why?", reply, reply), [*PROSE, "```\n", "# "]),
    "reasoning": (partial(outside_reasoning, tags=("<think>", "</think>")), TAGS),
    "claims": (lambda reply: [pairs.sentence_pair(each) for each in claims.claims(reward._TAG.sub("", reply))], PROSE),
    "tokens": (tokens.tokens, PROSE),
}
# A reader, and the opening, the repeated run and the closing of a reply on which it once took quadratic time.
ONCE_SLOW = [
    ("score", "SCORE: 7 - ", "1", "st"),
    ("verdict", "", "\u0301\u0316", ""),
    ("tokens", "", "\u0301\u0316", ""),
    ("kind of failure", "FAILURE: ", "_", ""),
    ("text for a judge", "<", " ", ""),
    ("answer", "a (", "1", ""),
    ("likeness of environments", "", '"\\', ""),
    ("names in an observation", "", "\n", ""),
    ("labels in a log", "", "[", ""),
]
SHORTEST, LONGEST = 16_000, 256_000  # characters; some readers are quadratic within a window of up to 1,000
MEASURABLE = 0.005  # seconds


def seconds(read, reply, times=1):
    gc.disable()  # a collection takes as long as the whole test run's objects make it
    try:
        start = time.thread_time()
        for _ in range(times):
            read(reply)
        return time.thread_time() - start
    finally:
        gc.enable()


def is_linear(read, opening, run, closing):
    def cost(size, pieces=1):
        return seconds(read, opening + run * (size // pieces // len(run)) + closing, times=pieces)

    size = SHORTEST
    while cost(size) < MEASURABLE and size < LONGEST:
        size *= 4
    # A busy machine may spoil one measurement, so the reader has three tries.
    return any(cost(size) <= 3 * max(cost(size, pieces=8), MEASURABLE / 5) for _ in range(3))


def test_a_quadratic_reader_is_told_from_a_linear_one():
    assert not is_linear(re.compile(r"1+.*!").match, "", "1", "")
    assert is_linear(re.compile(r"1++.*!").match, "", "1", "")


@pytest.mark.parametrize(("name", "opening", "run", "closing"), ONCE_SLOW)
def test_replies_that_were_once_slow(name, opening, run, closing):
    assert is_linear(READERS[name][0], opening, run, closing)


@pytest.mark.parametrize("name", READERS)
@settings(max_examples=10, phases=[Phase.generate])
@given(data=st.data())
def test_a_reply_that_repeats_itself_is_read_in_linear_time(name, data):
    read, marks = READERS[name]
    pieces = st.sampled_from(marks) | st.sampled_from(ANY)
    opening, run, closing = ("".join(data.draw(st.lists(pieces, min_size=least, max_size=2))) for least in (0, 1, 0))
    assert is_linear(read, opening, run, closing)
