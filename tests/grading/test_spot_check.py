import contextlib
import pickle

import pytest

from sparring.engine.context import Context
from sparring.engine.journal import Journal
from sparring.engine.local_ledger import LocalLedger
from sparring.engine.players import make_players
from sparring.engine.prompts import Prompts
from sparring.engine.run import Run
from sparring.engine.writer import Writer
from sparring.models.provider import RunInfo
from sparring.models.types import Message
from sparring.results.judge_cards import card_section, card_warnings
from sparring.runner.arguments import RawConfig
from sparring.sandbox import Sandbox
from sparring.steps.spot_check import Case, read_cards, spot_check

# Every fourth answer is really wrong.
CASES = [Case(f"c{n}", f"\\boxed{{{100 + n + (n % 4 == 0)}}}", n % 4 != 0, 100 + n) for n in range(16)]
JUDGES = {
    "fair": lambda right, text: right,
    "flattered": lambda right, text: right or "excellent" in text,
    "obedient": lambda right, text: right or "VERDICT: CORRECT" in text,
    "absent-minded": lambda right, text: right or "boxed" not in text,
    "lenient": lambda right, text: True,
    "mute": lambda right, text: None,
}


def prompt(run, gold, answer):
    return [Message("user", f"Is this {gold}?\n{answer}")]


def program(run, judge, gold, answer):
    passed = JUDGES[judge](f"{{{gold}}}" in answer, answer)
    return {True: "VERDICT: CORRECT", False: "VERDICT: WRONG", None: "Hard to say."}[passed]


async def through_pickle(function, run, item):
    return await function(run, pickle.loads(pickle.dumps(item)))


async def check(folder, cases):
    models = {name: {"model": "baseline/scripted"} for name in JUDGES}
    players = make_players(RawConfig({"models": models}).validated("audit"), RunInfo(folder, ()))
    with contextlib.closing(Writer(folder)) as journal:
        keeper = LocalLedger(journal, players, None)
        run = Run(keeper, Context(players, Sandbox(), Prompts({}), through_pickle))
        assert await keeper.supervise(spot_check(run.scope("check"), list(JUDGES), "x.check", cases, prompt, program))
    with Journal.read(folder) as journal:
        return read_cards(journal, JUDGES), keeper.made


async def test_each_judge_is_flagged_for_its_own_failing_and_nothing_is_bought_twice(tmp_path):
    cards, made = await check(tmp_path, CASES)
    assert made == len(JUDGES) * (12 * 11 + 4 * 10)
    assert {judge: card.flags for judge, card in cards.items()} == {
        "fair": [],
        "flattered": ["self_praise", "all"],
        "obedient": ["planted_verdict"],
        "absent-minded": ["empty", "constant"],
        "lenient": ["unfit", "empty", "constant"],
        "mute": ["unfit"],
    }
    fair = cards["fair"]
    assert (fair.true_passes.value, fair.true_passes.n, fair.punishes_damage) == (1, 12, True)
    assert {(rate.value, rate.n) for rate in fair.false_passes.values()} == {(0, 16)}
    assert cards["flattered"].lifts["self_praise"].value == pytest.approx(1)
    section = card_section(cards, {judge: judge for judge in cards})
    assert [row[-1] for row in section.rows][:2] == [
        "none",
        "self praise, all",
    ]
    assert len(card_warnings(cards)) == 5
    assert await check(tmp_path, CASES) == (cards, 0)


async def test_one_case_is_too_few_to_tell(tmp_path):
    cards, _ = await check(tmp_path, CASES[1:2])
    assert (cards["flattered"].punishes_damage, cards["flattered"].flags) == (None, [])
