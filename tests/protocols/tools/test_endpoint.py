"""An agent with its own loop, which reaches its tools through the official MCP client."""

import aiohttp
import pytest

import sparring
from sparring.export.formats import export_run
from tests.support.domains import lend, library, outcomes, play
from tests.support.server import ChatServer, failure

mcp = pytest.importorskip("mcp")
http = pytest.importorskip("mcp.client.streamable_http")
pytestmark = pytest.mark.usefixtures("no_page")


async def call_tools(asked, *calls):
    [offer] = asked.body["tools"]
    async with (
        http.create_mcp_http_client(headers=offer["headers"]) as client,
        mcp.Client(http.streamable_http_client(offer["server_url"], http_client=client)) as session,
    ):
        assert "lend" in [tool.name for tool in (await session.list_tools()).tools]
        results = [await session.call_tool(*call) for call in calls]
    return [(result.content[0].text, result.is_error) for result in results]


def endpoint(server):
    return {"mine": {"model": "endpoint/mine", "base_url": server.url}}


def test_it_passes_and_each_episode_has_its_own_state_and_token(tmp_path):
    seen, tokens, refusals = [], set(), []

    async def agent(asked):
        [offer] = asked.body["tools"]
        tokens.add(offer["authorization"])
        async with aiohttp.ClientSession() as stranger, stranger.post(offer["server_url"], json={}) as response:
            refusals.append(response.status)
        seen.append(await call_tools(asked, lend("B-30"), lend("B-10")))
        return "Done. Keep it for 21 days."

    with ChatServer(agent) as server:
        result = play(library(tmp_path, ["one"]), endpoint(server), trials=2)
    assert result["models"]["mine"]["pass_k"]["2"]["value"] == 1
    assert seen == [[("Error: That book is out.", True), ("Lent.", False)]] * 2
    assert (len(tokens), refusals) == (2, [401, 401])
    assert sparring.run("tools", out=tmp_path / "run")["calls"]["made"] == 0
    assert sparring.verify(tmp_path / "run").problems == []


def test_the_writes_of_a_failed_request_are_undone(tmp_path):
    async def agent(asked):
        first = len(server.asked) == 1
        await call_tools(asked, lend("B-20" if first else "B-10"))
        return failure(503, headers={"Retry-After": "0"}) if first else "Done. Keep it for 21 days."

    with ChatServer(agent) as server:
        play(domain := library(tmp_path, ["one"]), endpoint(server))
    assert outcomes(domain) == {"mine": (1, "passed")} and len(server.asked) == 2


@pytest.mark.parametrize("form", ["sft", "rl"])
def test_an_export_says_why_its_episodes_are_left_out(tmp_path, form):
    async def agent(asked):
        await call_tools(asked, lend("B-10"))
        return "Done. Keep it for 21 days."

    with ChatServer(agent) as server:
        play(domain := library(tmp_path, ["one"]), endpoint(server))
    assert outcomes(domain) == {"mine": (1, "passed")}
    with pytest.raises(sparring.InputError, match="plays of mine cannot be exported: an endpoint's own prompts"):
        export_run(tmp_path / "run", form, tmp_path / "rows.jsonl")


def test_its_calls_count_as_steps(tmp_path):
    async def agent(asked):
        return (await call_tools(asked, *[("list_books", {})] * 3))[-1][0]

    with ChatServer(agent) as server:
        play(domain := library(tmp_path, ["one"]), endpoint(server), max_steps=2)
    assert outcomes(domain) == {"mine": (0, "out of steps")}
