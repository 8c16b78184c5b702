"""A sampling setting that a service would accept and ignore fails the preflight."""

import pytest

from sparring.models.types import Outcome
from tests.support.sdks import QUESTION, Api, playing
from tests.support.server import streamed

CASES = [
    ("deepseek/deepseek-v4-pro", {"temperature": 0}, "Hm.", "temperature without reasoning_effort"),
    ("deepseek/deepseek-v4-pro", {"options": {"presence_penalty": 1}}, "Hm.", "options.presence_penalty"),
    ("deepseek/deepseek-v4-pro", {"temperature": 0}, "", None),
    ("deepseek/deepseek-v4-pro", {"top_p": 0.9}, "Hm.", None),
    ("openrouter/anthropic/claude-opus-5.5", {"temperature": 0, "top_p": 0.9}, "", "temperature and top_p"),
    ("openrouter/anthropic/claude-sonnet-4.6", {"temperature": 0}, "", None),
    ("openrouter/google/gemini-3.8-flash", {"temperature": 0}, "", "temperature"),
    ("chat/qwen3-8b", {"temperature": 0}, "Hm.", None),
]


@pytest.mark.parametrize(("model", "settings", "thought", "named"), CASES)
async def test_the_preflight_fails_and_a_run_that_has_passed_it_is_warned(model, settings, thought, named):
    with Api(script=lambda asked: streamed("8", model=asked.model, reasoning_content=thought)) as server:
        async with playing(model, server, **settings) as attempt:
            first, later = await attempt(QUESTION, "preflight"), await attempt()
    assert later.reply.outcome == Outcome.ANSWERED
    if named:
        assert first.fault == "rejected" and named in first.reply.detail and named in later.reply.warning
    else:
        assert first.fault is None and "ignores" not in later.reply.warning
