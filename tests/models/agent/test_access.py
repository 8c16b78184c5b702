"""What an agent gets of the user's variables, login and settings, and that none of it is stored."""

import asyncio
import json
import os
import tomllib

import pytest

from sparring.models.faults import Fault
from sparring.models.types import Message, Request
from sparring.models.variables import secret_values
from tests.support.made_up import SECRETS

HELLO = Request("play", [Message("user", "Hello")])
KEYS = {
    "claude": "ANTHROPIC_API_KEY",
    "codex": "OPENAI_API_KEY",
    "gemini": "GEMINI_API_KEY",
    "opencode": "MAKER_API_KEY",
}
LOGINS = {
    "claude": ".claude/.credentials.json",
    "codex": ".codex/auth.json",
    "gemini": ".gemini/oauth_creds.json",
    "opencode": ".local/share/opencode/auth.json",
}
MOVED = {
    "claude": ("CLAUDE_CONFIG_DIR", ".credentials.json"),
    "codex": ("CODEX_HOME", "auth.json"),
    "gemini": ("GEMINI_CLI_HOME", ".gemini/oauth_creds.json"),
    "opencode": ("XDG_DATA_HOME", "opencode/auth.json"),
}


def login(number):
    return json.dumps({"oauth": {"accessToken": f"CANARY-access-{number}", "refresh": f"CANARY/refresh/{number}"}})


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def replacing(text):
    """Renews claude's login as claude does, by moving a new file over it."""
    folder = "(Path.home() / '.claude')"
    return f"({folder} / 'new').write_text({text!r}); ({folder} / 'new').rename({folder} / '.credentials.json')"


@pytest.mark.parametrize("unconfined", [False, True])
async def test_only_the_clients_own_variables_and_the_named_ones_are_passed(machine, client, unconfined, monkeypatch):
    plain = {"EDITOR": "ed", "ANTHROPIC_ADMIN_KEY": "a", "NAMED": "n", "https_proxy": "http://proxy.invalid"}
    given = {**SECRETS, **plain, **dict.fromkeys(KEYS.values(), "k")}
    for name, value in given.items():
        monkeypatch.setenv(name, value)
    await machine.agent(client, unconfined=unconfined, pass_env=["NAMED"]).complete(HELLO)
    assert machine.calls[0]["variables"].keys() & given == {KEYS[client], "NAMED", "https_proxy"}


async def test_a_clouds_login_is_passed_only_where_the_client_uses_that_cloud(machine, monkeypatch):
    monkeypatch.setenv("AWS_PROFILE", "work")
    write(machine.home / ".aws" / "credentials", "aws_secret_access_key = CANARY/aws+1")
    machine.order(computes="''.join(path.read_text() for path in Path.home().glob('.aws/*')) or 'none'")
    said = [(await machine.agent("claude", unconfined=False).complete(HELLO)).message.content]
    said.append((await machine.agent("opencode/amazon-bedrock/m1", unconfined=False).complete(HELLO)).message.content)
    write(machine.home / ".claude" / "settings.json", '{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}')
    said.append((await machine.agent("claude", unconfined=False).complete(HELLO)).message.content)
    assert said == ["none", *["aws_secret_access_key = [key]"] * 2]
    assert ["AWS_PROFILE" in call["variables"] for call in machine.calls] == [False, True, True]


@pytest.mark.parametrize("unconfined", [False, True])
def test_no_secret_that_an_agent_repeats_reaches_the_run_folder(machine, unconfined, monkeypatch):
    passed = {
        "ANTHROPIC_AUTH_TOKEN": "CANARY-auth",
        "ANTHROPIC_CUSTOM_HEADERS": "X-Team: red\nX-Gate: Bearer CANARY-header-0123456",
        "HTTPS_PROXY": "http://me:CANARY-proxy@proxy.invalid",
        "NAMED": "CANARY named",
    }
    for name, value in {**SECRETS, **passed}.items():
        monkeypatch.setenv(name, value)
    write(machine.home / LOGINS["claude"], login(1))
    write(machine.home / ".claude.json", '{"primaryApiKey": "CANARY-primary"}')
    found = " ".join([*SECRETS.values(), *passed.values(), "CANARY-header-0123456", login(1), "CANARY-primary"])
    said = {"model": "m", "content": [{"type": "thinking", "thinking": found}]}
    result = {"type": "result", "subtype": "success", "result": f"{found} \\boxed{{give up}}"}
    machine.order(events=[{"type": "assistant", "message": said}, result])
    warnings = machine.duel("claude", unconfined=unconfined, pass_env=["NAMED"])["warnings"]
    assert any("replaced before the reply was stored" in warning for warning in warnings)
    assert not [path for path in machine.out.rglob("*.*") if b"CANARY" in path.read_bytes()]


async def test_no_secret_is_left_in_an_error(machine, monkeypatch):
    monkeypatch.setenv("NAMED", "CANARY named")
    monkeypatch.setenv("SHORT", "1")
    write(machine.home / LOGINS["codex"], login(1))
    machine.order(events=[{"type": "turn.failed", "error": {"message": f"status 401: CANARY named {login(1)}"}}])
    with pytest.raises(Fault) as caught:
        await machine.agent("codex", pass_env=["NAMED", "SHORT"]).complete(HELLO)
    assert caught.value.kind == "denied" and "CANARY" not in caught.value.detail


def test_ordinary_values_are_not_taken_for_secrets(machine, monkeypatch):
    ordinary = {
        "MAX_TOKENS": "100000000",
        "MODEL": "maker/large-model-2026-01-01",
        "GIT_AUTHOR_NAME": "Ada Lovelace",
        "PWD": str(machine.home),
        "SSH_AUTH_SOCK": str(machine.desk),
        "SERVER": "http://127.0.0.1:8000/v1",
        "ANSWER": "123456789012345678901234",
    }
    before = secret_values()
    for name, value in ordinary.items():
        monkeypatch.setenv(name, value)
    assert secret_values() == before


@pytest.mark.parametrize("moved", [False, True])
async def test_a_confined_client_reads_its_login_and_renews_it_in_place(machine, client, moved, monkeypatch):
    variable, name = MOVED[client]
    if moved:
        monkeypatch.setenv(variable, str(machine.root / "moved"))
    users = write(machine.root / "moved" / name if moved else machine.home / LOGINS[client], login(1))
    own = f"(Path.home() / {LOGINS[client]!r})"
    tries = {"renew": f"assert {own}.read_text() == {login(1)!r}; {own}.write_text({login(2)!r})"}
    machine.order(tries=tries, says=login(1) + login(2))
    reply = await machine.agent(client, unconfined=False).complete(HELLO)
    assert users.read_text() == login(2)
    assert variable not in machine.calls[0]["variables"] and "CANARY" not in reply.message.content


async def test_a_login_that_is_renewed_by_replacing_the_file_reaches_the_user_while_the_turn_goes_on(machine):
    users = write(machine.home / LOGINS["claude"], login(1))
    machine.order(tries={"renew": replacing(login(2))}, hangs=True)
    turn = asyncio.create_task(machine.agent("claude", unconfined=False).complete(HELLO))
    async with asyncio.timeout(20):
        while users.read_text() != login(2):
            await asyncio.sleep(0.01)
    turn.cancel()
    await asyncio.wait([turn])


@pytest.mark.parametrize(("left", "kept"), [(login(2), login(2)), ('{"oauth": {}}', login(1)), ("", login(1))])
async def test_a_renewed_login_is_kept_and_a_cleared_one_is_not(machine, left, kept):
    users = write(machine.home / LOGINS["claude"], login(1))
    machine.order(tries={"renew": replacing(left)})
    await machine.agent("claude", unconfined=False).complete(HELLO)
    assert users.read_text() == kept


async def test_a_link_in_the_place_of_the_login_fetches_nothing_hidden(machine):
    users, hidden = write(machine.home / LOGINS["claude"], login(1)), write(machine.pack / "answers", login(2))
    own = f"(Path.home() / {LOGINS['claude']!r})"
    machine.order(tries={"link": f"{own}.unlink(); {own}.symlink_to({str(hidden)!r})"})
    await machine.agent("claude", unconfined=False).complete(HELLO)
    assert machine.calls[0]["tried"] == {"link": "done"} and users.read_text() == login(1)


async def test_a_turn_that_is_denied_while_the_login_is_renewed_is_tried_again(machine):
    write(machine.home / LOGINS["claude"], login(1))
    agent, kinds = machine.agent("claude", unconfined=False), []
    for tries in ({"renew": replacing(login(2))}, {}):
        machine.order(tries=tries, events=[], errors="Not logged in")
        with pytest.raises(Fault) as caught:
            await agent.complete(HELLO)
        kinds.append(caught.value.kind)
    assert kinds == ["transient", "denied"]


async def copy_of(machine, client, path, text):
    write(machine.home / path, text)
    machine.order(computes=f"(Path.home() / {path!r}).read_text()")
    return (await machine.agent(client, unconfined=False).complete(HELLO)).message.content


async def test_settings_are_copied_without_earlier_prompts_and_extra_tools(machine):
    account = {"oauthAccount": {"id": 7}}
    users = json.dumps({**account, "projects": {"/a": {"history": ["the hint"]}}, "mcpServers": {"web": {}}})
    assert json.loads(await copy_of(machine, "claude", ".claude.json", users)) == account

    users = '{\n "mcp": {"a": 1}, // "b",\n "provider": {"url": "http://a//b,}", /* c */},\n}'
    copied = await copy_of(machine, "opencode", ".config/opencode/opencode.jsonc", users)
    assert json.loads(copied) == {"provider": {"url": "http://a//b,}"}}

    users = 'model = "m"\nnotify = ["say"]\n[mcp_servers.a]\nargs = [\n "b",\n]\n[model_providers.p]\nname = "P"\n'
    copied = await copy_of(machine, "codex", ".codex/config.toml", users + '[projects."/a"]\ntrust = 1')
    assert tomllib.loads(copied) == {"model": "m", "model_providers": {"p": {"name": "P"}}}

    copied = await copy_of(machine, "gemini", ".env", "OTHER=a\nexport GEMINI_API_KEY=CANARY-gemini\n")
    assert copied == "export GEMINI_API_KEY=[key]\n"


async def test_an_unconfined_client_keeps_the_users_home_folder(machine, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(machine.root / "moved"))
    await machine.agent("codex", unconfined=True).complete(HELLO)
    assert all(machine.calls[0]["variables"][name] == os.environ[name] for name in ("HOME", "CODEX_HOME"))
