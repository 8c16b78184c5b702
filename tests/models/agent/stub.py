"""Stands in for each client, under the name that it is installed by. It plays the echo environments.

Turn n of a session uses 100 fresh input tokens, 1000 * (n - 1) cached ones, 20 written to the cache, 7 of
visible output and 3 of reasoning, and costs n cents. Each client reports that in its own way.
"""

import json
import os
import re
import sys
import time
from pathlib import Path

NAME, ARGUMENTS = Path(sys.argv[0]).name, sys.argv[1:]
DESK = Path(__file__).parents[1] / "desk"
ORDERS = json.loads((DESK / "orders.json").read_text(encoding="utf-8"))
HEADLESS = {
    "claude": ["-p", "--output-format=stream-json", "--verbose"],
    "codex": ["exec", "--json", "--skip-git-repo-check"],
    "gemini": ["--output-format=stream-json"],
    "opencode": ["run", "--format=json"],
}
SESSIONS = {
    "claude": ".claude/projects",
    "codex": ".codex/sessions",
    "gemini": ".gemini/tmp",
    "opencode": ".local/share/opencode",
}


def claude(session, n, text):
    counted = range(1, n + 1) if ORDERS.get("carries_totals", True) else [n]
    turns, cached = len(counted), sum(1000 * (k - 1) for k in counted)
    by_model = {"inputTokens": 100 * turns, "outputTokens": 10 * turns, "cacheReadInputTokens": cached}
    usage = {"input_tokens": 100, "output_tokens": 10, "cache_read_input_tokens": 1000 * (n - 1)}
    yield {"type": "system", "subtype": "init", "session_id": session, "model": "alias"}
    yield {"type": "assistant", "message": {"model": "served-1", "content": [{"type": "text", "text": text}]}}
    yield {
        "type": "result",
        "subtype": "success",
        "is_error": False,
        "result": text,
        "session_id": session,
        "total_cost_usd": sum(counted) / 100,
        "usage": {**usage, "cache_creation_input_tokens": 20},
        "modelUsage": {"served-1": {**by_model, "cacheCreationInputTokens": 20 * turns}},
    }


def codex(session, n, text):
    cached = 500 * n * (n - 1)
    usage = {"input_tokens": 120 * n + cached, "cached_input_tokens": cached, "cache_write_input_tokens": 20 * n}
    yield {"type": "thread.started", "thread_id": session}
    yield {"type": "turn.started"}
    yield {"type": "error", "message": "Reconnecting... 1/5"}
    yield {"type": "item.completed", "item": {"type": "agent_message", "text": "Perhaps \\boxed{give up}"}}
    yield {"type": "item.completed", "item": {"type": "agent_message", "text": text}}
    yield {"type": "item.completed", "item": {"type": "error", "message": "not fatal"}}
    yield {"type": "turn.completed", "usage": {**usage, "output_tokens": 10 * n, "reasoning_output_tokens": 3 * n}}


def gemini(session, n, text):
    prompt = 120 + 1000 * (n - 1)
    stats = {"total_tokens": prompt + 10, "input_tokens": prompt, "output_tokens": 7, "cached": 1000 * (n - 1)}
    models = {"router": {"total_tokens": 5}, "served-1": {"total_tokens": prompt + 5}}
    yield {"type": "init", "session_id": session, "model": "auto"}
    yield {"type": "message", "role": "assistant", "content": "Perhaps \\boxed{give up}", "delta": True}
    yield {"type": "tool_use", "tool_name": "list_directory"}
    yield {"type": "error", "severity": "warning", "message": "not fatal"}
    for piece in (text[:4], text[4:]):
        yield {"type": "message", "role": "assistant", "content": piece, "delta": True}
    yield {"type": "result", "status": "success", "stats": {**stats, "models": models}}


def opencode(session, n, text):
    first = {"input": 60, "output": 2, "reasoning": 3, "cache": {"read": 0, "write": 20}}
    second = {"input": 40, "output": 5, "reasoning": 0, "cache": {"read": 1000 * (n - 1), "write": 0}}
    for words, reason, tokens in (("Perhaps \\boxed{give up}", "tool-calls", first), (text, "stop", second)):
        end = {"reason": reason, "tokens": tokens, "cost": n / 200}
        for kind, part in (("step_start", {}), ("text", {"text": words}), ("step_finish", end)):
            yield {"type": kind, "sessionID": session, "part": part}


def resumed_session():
    if NAME == "codex":
        assert ARGUMENTS[-1] == "-"
        return ARGUMENTS[-2] if ARGUMENTS[-3] == "resume" else None
    flag = "--session=" if NAME == "opencode" else "--resume="
    return next((argument.removeprefix(flag) for argument in ARGUMENTS if argument.startswith(flag)), None)


def attempted(statement):
    try:
        exec(statement, {"os": os, "Path": Path, "json": json, "time": time})
    except OSError as error:
        return type(error).__name__
    return "done"


def main():
    if ARGUMENTS == ["--version"]:
        print(f"{NAME}-cli 1.2.3 (stub)")
        return
    if ARGUMENTS[0] == "export":
        print(json.dumps({"messages": [{"info": {}}, {"info": {"providerID": "maker", "modelID": "usual"}}]}, indent=2))
        return
    assert ARGUMENTS[: len(HEADLESS[NAME])] == HEADLESS[NAME]
    prompt, resumed = sys.stdin.buffer.read().decode(), resumed_session()
    session = resumed if resumed and not ORDERS.get("forgets") else f"s-{os.urandom(6).hex()}"
    store = Path.home() / SESSIONS[NAME] / f"{session}.session"
    store.parent.mkdir(parents=True, exist_ok=True)
    context = {"type": "turn_context", "payload": {"model": "usual"}}
    store.with_name(f"rollout-1-{session}.jsonl").write_text(json.dumps(context), encoding="utf-8")
    heard = [*(json.loads(store.read_bytes()) if session == resumed else []), prompt]
    store.write_text(json.dumps(heard), encoding="utf-8")

    call = {"arguments": ARGUMENTS, "prompt": prompt, "resumed": resumed, "session": session, "pids": [os.getpid()]}
    call |= {"folder": str(Path.cwd()), "found": sorted(path.name for path in Path().glob("[!.]*"))}
    call |= {"variables": dict(os.environ), "log": str(store)}
    call["tried"] = {name: attempted(statement) for name, statement in ORDERS.get("tries", {}).items()}
    Path("notes").touch()
    if ORDERS.get("hangs"):
        call["pids"].append(os.fork() or time.sleep(60) or os._exit(0))
    with (DESK / "calls.jsonl").open("a", encoding="utf-8") as log:
        log.write(json.dumps(call) + "\n")
    if ORDERS.get("hangs"):
        time.sleep(60)

    numbers = re.findall(r"number is (\d+)", "".join(heard))
    text = ORDERS.get("says") or (f"\\boxed{{say {numbers[-1]}}}" if numbers else "OK")
    text = eval(ORDERS["computes"]) if "computes" in ORDERS else text
    events = ORDERS.get("events", globals()[NAME](session, len(heard), text))
    lines = "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events)
    output = ORDERS.get("before", "") + lines[: len(lines) - ORDERS.get("cut", 0)] + ORDERS.get("after", "")
    sys.stdout.buffer.write(output.encode("utf-8", "backslashreplace"))
    sys.stderr.write(ORDERS.get("errors", ""))
    sys.exit(ORDERS.get("status", 0))


if __name__ == "__main__":
    main()
