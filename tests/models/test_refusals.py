"""A refusal brings no chain of paid refusals, and is booked as its provider bills it."""

import asyncio

import pytest

import sparring
from sparring.models.spec import Price
from sparring.models.types import Message, Outcome
from sparring.runner.verification import verify_run
from tests.models import test_anthropic as claude
from tests.support import echo, practice, quiz
from tests.support.sdks import QUESTION, Api, attempt_of, playing
from tests.support.server import ChatServer, streamed

pytestmark = pytest.mark.usefixtures("no_page")
finishes = pytest.mark.parametrize(("finish", "paid"), [("refusal", 1), ("content_filter", 2)])


def refusing(finish):
    return ChatServer(lambda asked: streamed("", finish=finish, usage=(9, 0)))


@finishes
def test_a_refused_episode_is_lost_at_once(tmp_path, finish, paid):
    with refusing(finish) as server:
        config = echo.config({"ash": server.model("ash")}, echo.write(tmp_path / "room"), seeds=3, hinted=False)
        result = sparring.run("duel", config, out=tmp_path / "run")
        again = sparring.run("duel", config, out=tmp_path / "run")
    assert result.complete and result["solvers"]["ash"]["solve"]["value"] == 0
    assert (len(server.asked), result["outcomes"]["ash"]["refused"], again["calls"]["made"]) == (3 * paid, 6, 0)
    assert asyncio.run(verify_run(tmp_path / "run")).ok


@finishes
def test_a_refused_practice_episode_ends(tmp_path, finish, paid):
    with refusing(finish) as server:
        table = {"games": [str(practice.write_game(tmp_path / "game"))], "pathways": ["history"], "seeds": 1}
        config = {"models": {"ash": server.model("ash")}, "practice": table | {"episodes": 1, "checkpoint_every": 1}}
        assert sparring.run("practice", config, out=tmp_path / "run").complete
    assert max(len(asked.texts("user")) for asked in server.asked) == paid
    assert asyncio.run(verify_run(tmp_path / "run")).ok


@finishes
def test_a_refused_questioner_is_not_asked_round_after_round(tmp_path, finish, paid):
    with refusing(finish) as server:
        result = quiz.probe(server, tmp_path / "run", rounds=6)
    assert result.complete and len(server.asked) == 2 * paid
    assert any("without being sent" in warning for warning in result["warnings"])


async def test_only_the_refused_conversation_is_given_up():
    def after(messages, text):
        return [*messages, Message("assistant", ""), Message("user", text)]

    with Api(streamed("", finish="refusal"), streamed("8"), streamed("8")) as server:
        async with playing("chat/m", server) as attempt:
            conversations = [QUESTION, after(QUESTION, "a"), after(after(QUESTION, "a"), "b"), QUESTION[1:]]
            attempts = [await attempt(messages) for messages in [*conversations, after(QUESTION[1:], "a")]]
    assert [each.reply.outcome for each in attempts] == [Outcome.REFUSED] * 3 + [Outcome.ANSWERED] * 2
    assert [each.cost for each in attempts[1:3]] == [0, 0] and len(server.asked) == 3


@pytest.mark.parametrize(
    ("blocks", "category", "is_billed"),
    [
        *(([], category, False) for category in (None, "cyber", "cryptanalysis", "general_harms")),
        *(([], category, True) for category in ("bio", "frontier_llm", "reasoning_extraction", "not_named_yet")),
        ([claude.said("Sure")], "cyber", True),
        ([claude.thought("")], "cyber", True),
    ],
)
async def test_a_refusal_before_any_output_is_free_in_most_categories(blocks, category, is_billed):
    response = claude.streamed(*blocks, stop="refusal", stop_details={"type": "refusal", "category": category})
    attempt = await attempt_of(claude.MODEL, response, price=Price(1, 1, cache_written=1))
    assert (attempt.reply.outcome, attempt.reply.usage.input) == (Outcome.REFUSED, 100)
    assert attempt.cost == pytest.approx(150 / 1e6 * is_billed)
