"""Replays what a capable model answered to the real prompts, through the `command` provider."""

import json

import sparring
from sparring.text import fingerprint
from tests.support.server import ChatServer, failure
from tests.support.shared import ROOT


def replay(name, protocol, table, out, models=("ash", "birch"), scripted=lambda asked: None):
    """Every recorded exchange must be asked for, word for word, and no other."""
    rows = map(json.loads, (ROOT / "tests/fixtures/exchanges" / f"{name}.jsonl").read_text().splitlines())
    replies = [((row["model"], row["stage"], row["request"]), row["reply"]) for row in rows]
    unknown = []

    def script(asked):
        key = asked.model, asked.stage, fingerprint([[m["role"], m["content"]] for m in asked.messages])
        found = next((pair for pair in replies if pair[0] == key), None)
        if found:
            replies.remove(found)
        elif not scripted(asked):
            unknown.append(asked.stage)
        return found[1] if found else scripted(asked) or failure(400, "not recorded")

    with ChatServer(script) as server:
        result = sparring.run(protocol, {"models": {m: server.model(m) for m in models}, protocol: table}, out=out)
    assert (unknown, replies) == ([], []), "A prompt has changed. Try it on a capable model, and record it again."
    return result
