"""Each client, through the whole engine."""

from pathlib import Path

import pytest

from sparring import InputError
from sparring.engine.players import Player
from sparring.models.secrets import Secrets
from sparring.models.types import Message, Request
from tests.support import echo


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2][:1] != b"Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_a_confined_duel_resumes_sessions_and_counts_usage_once(machine, client):
    result = machine.duel(client)

    assert result.complete
    assert result["solvers"]["solver"]["solve"]["value"] == 1
    assert not [warning for warning in result["warnings"] if "agent" in warning]
    # A preflight of one turn and two plays of three. A play reads 0 + 1000 + 2000 from the cache, for 6 cents.
    cost = result["cost"]
    assert (cost["calls"], cost["input_tokens"], cost["cached_tokens"], cost["output_tokens"]) == (7, 6840, 6000, 70)
    assert cost["cache_written_tokens"] == (0 if client == "gemini" else 140)
    assert cost["reasoning_tokens"] == (0 if client == "claude" else 21)
    assert cost["total"] == (pytest.approx(0.13) if client in ("claude", "opencode") else None)
    asked = "maker/m1" if client == "opencode" else "m1"
    served = f"served-1 ({client} 1.2.3)" if client in ("claude", "gemini") else f"{asked} ({client} 1.2.3)"
    assert result["players"]["solver"]["served"] == [served]

    calls = machine.calls
    assert len({call["folder"] for call in calls}) == 3
    assert sum(echo.HINT in call["prompt"] for call in calls) == 1
    for opening in [call for call in calls[1:] if not call["resumed"]]:
        later = [call for call in calls if call["resumed"] == opening["session"]]
        assert opening["found"] == []
        assert opening["prompt"].startswith("<instructions>\n")
        assert [(call["folder"], call["found"]) for call in later] == [(opening["folder"], ["notes"])] * 2
        assert all(call["prompt"].count("number is") == 1 and "boxed" not in call["prompt"] for call in later)
    assert not any("number is" in word or echo.HINT in word for call in calls for word in call["arguments"])
    assert machine.workspaces == []


async def test_a_hang_meets_the_deadline_and_leaves_no_process(machine, client):
    agent = machine.agent(client, timeout=0.8)
    request = Request("play", [Message("user", "Hello")], continues=True)
    machine.order(hangs=True)
    attempt = await Player(agent.spec, agent, budgeted=False, secrets=Secrets()).attempt(request, 1, str)

    assert (attempt.reply.outcome, attempt.fault, attempt.cost) == ("error", "timeout", None)
    assert attempt.seconds < 10
    pids = [pid for call in machine.calls for pid in call["pids"]]
    assert pids
    assert not any(map(is_running, pids))
    assert machine.workspaces == []


def test_an_error_dressed_as_success_is_missing_and_a_rerun_mends_it(machine):
    machine.order(events=[{"type": "result", "subtype": "success", "is_error": True, "result": "limit hit"}])
    counts = machine.duel("claude", retries=0, unconfined=True)["outcomes"]["solver"]
    assert (counts["error"], counts["answered"], counts["unparsed"]) == (2, 0, 0)

    machine.order()
    result = machine.duel("claude", unconfined=True)
    assert result["solvers"]["solver"]["solve"]["value"] == 1
    assert any("6 calls came from an unconfined agent" in warning for warning in result["warnings"])


def test_a_missing_login_stops_the_run_at_its_first_call(machine):
    machine.order(events=[], errors="Not logged in", status=1)
    with pytest.raises(InputError, match="Not logged in"):
        machine.duel("codex")
    assert len(machine.calls) == 1


def test_a_budget_is_refused(machine):
    with pytest.raises(InputError, match="cannot be capped"):
        machine.duel("claude", budget=5)
    assert machine.calls == []
