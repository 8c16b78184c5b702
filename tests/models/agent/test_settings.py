"""From a model's table to a command line."""

import json
import tomllib

import pytest

from sparring import InputError
from sparring.models.agent import Agent
from sparring.models.provider import RunInfo
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Request

HELLO = Request("play", [Message("user", "Hello")])


async def test_model_effort_and_extra_arguments_reach_the_client(machine, client):
    effort = None if client == "gemini" else "high"
    await machine.agent(client, reasoning_effort=effort, options={"args": ["--more", "x"]}).complete(HELLO)
    ending = {
        "claude": "--model=m1 --effort=high --more x",
        "codex": '--model=m1 --config=model_reasoning_effort="high" --more x -',
        "gemini": "--model=m1 --more x",
        "opencode": "--model=maker/m1 --variant=high --more x",
    }
    assert " ".join(machine.calls[0]["arguments"]).endswith(ending[client])


@pytest.mark.parametrize("unconfined", [False, True])
async def test_the_clients_default_model_is_named(machine, client, unconfined):
    machine.agents.append(agent := Agent(ModelSpec(f"agent/{client}", unconfined=unconfined), RunInfo()))
    reply = await agent.complete(HELLO)
    assert not any(argument.startswith("--model") for argument in machine.calls[0]["arguments"])
    named = {"codex": "usual", "opencode": "maker/usual"}.get(client, "served-1")
    assert reply.served == f"{named} ({client} 1.2.3)"
    assert ("unconfined" in reply.warning, "default model" in reply.warning) == (unconfined, False)


async def test_a_default_model_that_stays_unknown_is_warned_of(machine):
    machine.order(events=[{"type": "thread.started", "thread_id": "unlogged"}, {"type": "turn.completed"}])
    reply = await Agent(ModelSpec("agent/codex", unconfined=True), RunInfo()).complete(HELLO)
    assert reply.served == "codex 1.2.3" and "default model" in reply.warning


async def test_every_client_gets_a_shell_and_edits_but_no_web_tool(machine, client):
    machine.order(computes="Path('.gemini/settings.json').read_text() if NAME == 'gemini' else 'OK'")
    reply = await machine.agent(client, unconfined=False).complete(HELLO)
    arguments, variables = machine.calls[0]["arguments"], machine.calls[0]["variables"]
    flags = dict(word.partition("=")[::2] for word in arguments)
    if client == "claude":
        assert {"Bash", "Edit", "Write"} <= set(flags["--allowedTools"].split(","))
        assert set(flags["--disallowedTools"].split(",")) == {"WebSearch", "WebFetch"}
    elif client == "codex":
        assert {'--config=sandbox_mode="danger-full-access"', '--config=web_search="disabled"'} <= set(arguments)
    elif client == "gemini":
        assert flags["--approval-mode"] == "yolo"
        assert set(json.loads(reply.message.content)["tools"]["exclude"]) == {"google_web_search", "web_fetch"}
    else:
        granted = json.loads(variables["OPENCODE_PERMISSION"])
        assert [granted[tool] for tool in ("bash", "edit", "webfetch", "websearch")] == ["allow"] * 2 + ["deny"] * 2
        assert "--thinking" in arguments


async def test_an_unconfined_codex_keeps_its_own_sandbox(machine):
    await machine.agent("codex", unconfined=True).complete(HELLO)
    wanted = {'--config=sandbox_mode="workspace-write"', "--config=sandbox_workspace_write.network_access=true"}
    assert wanted <= set(machine.calls[0]["arguments"])


@pytest.mark.parametrize("own", [["--yolo"], ["--approval-mode", "plan"]])
async def test_gemini_is_not_given_two_approval_flags(machine, own):
    await machine.agent("gemini", options={"args": own}).complete(HELLO)
    assert machine.calls[0]["arguments"] == ["--output-format=stream-json", "--model=m1", *own]


async def test_gemini_gets_a_prompt_with_an_at_sign_through_a_command_that_only_appends_it(machine):
    text = "#.@..\n\n@cache\ndef f(): return a@b, '\\@', '{{args}}'"
    machine.order(computes="Path(f'.gemini/commands{prompt.split()[0]}.toml').read_text()")
    reply = await machine.agent("gemini").complete(Request("play", [Message("user", text)]))
    assert machine.calls[0]["prompt"].partition("\n")[2] == f"<user>\n{text}\n</user>\n"
    # With any of gemini's placeholders, it would process the input.
    assert "{" not in tomllib.loads(reply.message.content)["prompt"]


async def test_a_command_is_found_from_the_configs_folder(machine):
    (machine.bin / "codex").rename(machine.desk / "codex")
    with pytest.raises(InputError, match="'codex' is not a program"):
        machine.agent("codex")
    assert (await machine.agent("codex", command=["desk/codex"]).complete(HELLO)).message.content == "OK"


@pytest.mark.parametrize(
    ("model", "settings", "complaint"),
    [
        ("claud/m1", {}, "Did you mean 'claude'"),
        ("opencode/m1", {}, "PROVIDER/MODEL"),
        ("gemini", {"reasoning_effort": "high"}, "gemini has no flag"),
        ("claude", {"max_tokens": 100}, "no such setting"),
        ("claude", {"options": {"args": "--bare"}}, "only more arguments"),
        ("claude", {"options": {"bare": True}}, "only more arguments"),
        ("claude", {"options": {"args": ["\0"]}}, "NUL"),
        ("claude", {"pass_env": ["ABSENT"]}, "ABSENT is not set"),
        ("claude", {"pass_env": ["KEY=sk-made-up"]}, "never their values.$"),
    ],
)
def test_mistakes_are_named(machine, model, settings, complaint):
    with pytest.raises(InputError, match=complaint):
        machine.agent(model, **settings)
