"""Depth and levels."""

import re
import shutil
import statistics
from itertools import islice

import pytest

import sparring
from sparring.protocols.history.samples import make_samples, read
from sparring.protocols.history.schedule import schedule
from sparring.protocols.history.simulator.contract import load
from sparring.protocols.history.simulator.parsing import Unreadable, parse
from sparring.protocols.history.simulator.reader import Reader
from sparring.protocols.history.sources import FIRST_WORLDS, installed
from sparring.runner.verification import verify_run
from tests.protocols.history.test_reader import LOG, OPENING, WAREHOUSE, reader
from tests.support.shared import ROOT

pytestmark = pytest.mark.usefixtures("no_page")


async def made(count, worlds=None, **options):
    orders = islice(schedule(worlds or list(installed()), **options), count)
    return [(await make_samples(None, installed()[order.world], [order]))[0] for order in orders]


def depth_from_the_text(sample):
    """Deletes each record's line in turn, and reads what is left."""
    world = load(installed()[sample.world].text)

    def answer_without(number):
        messages = [m | {"content": re.sub(rf"(?m)^#{number} .*\n?", "\n", m["content"])} for m in sample.messages]
        return Reader(world, messages).answer()

    return sum(answer_without(number) != sample.answer for number in range(1, sample.events + 1))


async def test_depth_is_near_the_count_of_lines_that_the_answer_needs():
    samples = await made(4, ["fleet", "lab"], tiers=[3])
    stated, counted = sum(sample.depth for sample in samples), sum(map(depth_from_the_text, samples))
    assert stated == pytest.approx(counted, rel=0.25)


async def test_tier_4_is_deep_by_default_and_never_a_filter_and_a_sum():
    samples = await made(24, tiers=[4])
    assert statistics.median(sample.depth for sample in samples) >= 80
    operators = {order.operator for order in islice(schedule(["w"], [3]), 200)}
    assert len(operators) == 30
    assert not operators & {"span_total", "entity_total", "withdrawn_total", "nth_entry"}


async def test_every_sample_has_the_least_depth():
    samples = await made(6, tiers=[3], min_depth=30)
    assert min(sample.depth for sample in samples) >= 30
    assert {order.tier for order in islice(schedule(["w"], min_depth=100), 10)} == {4, 5}


async def test_a_depth_that_a_world_lacks_is_an_error(monkeypatch):
    monkeypatch.setattr("sparring.protocols.history.simulator.sample._SHALLOW", 1)
    with pytest.raises(sparring.InputError, match="no question of depth 45"):
        await made(3, ["access"], tiers=[3], min_depth=45)


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        # #1, #3, #11 and #18 count, with 197 cases. #11 was posted under day 3, and #7 under day 2.
        ("Please withdraw the first delivery entry posted under day 3.", "3, 152"),
        ("In the second delivery entry posted under day 1, the quantity should be 31.", "4, 198"),
        ("In the first delivery entry posted under day 2, the quantity should be 1.", "4, 197"),
    ],
)
def test_an_entry_is_found_from_its_description(line, answer):
    assert reader("span_total", log=f"{LOG}\n#25 Owen: {line}", since=1, until=4).answer() == answer


def test_a_description_of_no_entry_is_unreadable():
    with pytest.raises(Unreadable, match="no second delivery entry under day 2"):
        reader("combined", log=f"{LOG}\n#25 Owen: Please withdraw the second delivery entry posted under day 2.")


def test_each_figure_of_a_chain_picks_the_next_what_if():
    """Honey's 98 leaves 2, so #3 goes and penne ends at 95. That leaves 2, so #18 goes and lentils end at 45."""
    strike = "Drop any minus sign and divide by 3. If the remainder is 0, strike out #1; if 1, #2; if 2,"
    question = f"""Follow these steps in order.
Step 1. Take the free stock of honey at the end of day 4. {strike} #3.
Step 2. Take the free stock of penne at the end of day 4. {strike} #18.
Step 3. Take the free stock of lentils at the end of day 4."""
    asked = f"{LOG}\n\nThat is the whole log. {question}"
    messages = [{"role": "system", "content": OPENING}, {"role": "user", "content": asked}]
    assert Reader(WAREHOUSE, messages).answer() == str(98 + 95 + 45)


async def test_a_level_turns_every_dial_and_its_text_gives_its_answer():
    (easy,), hard = await made(1, level=1), await made(3, ["fleet", "payments", "warehouse"], level=10)
    assert (easy.events, easy.question.count("\nStep "), "posted under" in str(easy.messages)) == (30, 0, False)
    assert not any(word in easy.question for word in ("step", "strike", "sum", "add up"))
    assert await read(None, installed()[easy.world], easy.messages) == easy.answer
    for sample in hard:
        world = installed()[sample.world]
        assert (sample.level, sample.events, sample.question.count("\nStep ")) == (10, 300, 6)
        assert "entry posted under" in "".join(message["content"] for message in sample.messages[1:])
        assert await read(None, world, sample.messages) == sample.answer
        assert len(parse(load(world.text), sample.messages).statements) == 300


async def test_a_run_at_a_level(tmp_path):
    models = {"careful": {"model": "baseline/careful"}, "credulous": {"model": "baseline/amendments_ignored"}}
    table = {"models": models, "history": {"level": 5, "count": 3, "repeats": 1, "classify_events": 150}}
    result = await sparring.arun("history", table, out=tmp_path)
    assert [model["correct"] for model in result["models"].values()] == [3, 0]
    assert "3 samples at level 5" in " ".join(result["summary"])
    assert (await verify_run(tmp_path)).problems == []


async def test_a_released_run_goes_on_with_the_samples_of_its_release(tmp_path):
    """The ids and answers are those that 0.1.0 wrote."""
    samples = await made(3, FIRST_WORLDS, tiers=[1, 3, 4], split="train", min_depth=0)
    assert [(sample.id, sample.answer) for sample in samples] == [
        ("budget-t1-c760bcf91b66", "lower, 42"),
        ("lab-t4-c2ae671371a5", "5"),
        ("review-t3-8ae0e043222a", "no, 500"),
    ]
    folder = shutil.copytree(ROOT / "tests/fixtures/history-format-1", tmp_path / "run")
    assert sparring.read_results(folder).config.settings.min_depth == 0


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ({"level": 0}, r"history\.level"),
        ({"min_depth": 50}, r"history\.min_depth: With about 7 events"),
        ({"level": 2, "samples": "rows.jsonl"}, "a file is played as it is"),
    ],
)
def test_bad_settings_are_refused(tmp_path, table, said):
    with pytest.raises(sparring.InputError, match=said):
        sparring.run("history", {"models": {"r": {"model": "baseline/careful"}}, "history": table}, out=tmp_path)
