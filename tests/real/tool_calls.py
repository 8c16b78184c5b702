"""A tool call by the real model. It was never trained to call tools, but it follows two examples."""

from pathlib import Path

import sparring
from sparring.models.types import Message, ToolCall
from tests.real.episodes import USED_A_TURN

TOOLS_TEMPLATE = Path(__file__).with_name("tools.jinja")


def weather(city: str) -> str:
    """The weather in a city."""
    return {"Rome": "sunny"}[city]


def example(city, forecast):
    return [
        Message("user", f"What is the weather in {city}?"),
        Message("assistant", "", tool_calls=(ToolCall(city, "weather", f'{{"city": "{city}"}}'),)),
        Message("tool", forecast, tool_call_id=city),
        Message("assistant", f"It is {forecast}."),
    ]


def ask(model, folder, images=()):
    """The result of a run with one question, and the messages that followed the question."""
    said = []

    @sparring.protocol
    async def forecast(run):
        examples = [*example("Paris", "rainy"), *example("Oslo", "snowy")]
        chat = run.scope("smol").chat("smol", tools=[weather], history=examples)
        reply = await chat.work("What is the weather in Rome?", images=images, steps=1)
        said[:] = chat.messages[len(examples) + 1 :]
        await chat.score("right", "sunny" in reply.text, item="Rome")

    table = {"max_tokens": 48, "temperature": 0} | model
    return sparring.run(forecast, {"models": {"smol": table}}, out=folder / "run"), said


def check_tool_call(model, folder):
    """The model calls the tool, and its answer holds what only the tool could have told it."""
    result, (calling, forecast, answer) = ask(model, folder)
    assert result.complete, result["warnings"]
    assert [(call.name, call.arguments) for call in calling.tool_calls] == [("weather", {"city": "Rome"})]
    assert (forecast.content, forecast.tool_call_id) == ("sunny", calling.tool_calls[0].id)
    assert "sunny" in answer.content


def check_rejected(model, folder, cause, images=()):
    """The call is an error that names its cause, and nothing is scored."""
    result, said = ask(model, folder, images)
    outcomes = result["outcomes"]["smol"]
    assert (result.complete, outcomes["error"], sum(outcomes[kind] for kind in USED_A_TURN), said) == (False, 1, 0, [])
    assert cause in " ".join(result["warnings"])
