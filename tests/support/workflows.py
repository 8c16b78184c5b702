"""A scripted model that writes the example library as a workflow, and plays every other part too."""

import json
import re

from tests.support.domains import LIBRARY, STOP, lend, task
from tests.support.server import delta, events
from tests.support.tool_use import calling

PARTS = {
    "policy": (LIBRARY / "policy.md").read_text(),
    "db": f"```json\n{(LIBRARY / 'db.json').read_text()}```",
    "tools": (LIBRARY / "tools.py").read_text(),
    "trial": json.dumps(
        task(
            "trial",
            ("get_member", {"member_id": "M-1"}),
            ("list_books", {}),
            lend("B-10"),
            ("pay_fine", {"member_id": "M-2", "amount": 1}),
        )["actions"]
    ),
}


def design(**parts):
    return "\n".join(f"<{tag}>\n{text}\n</{tag}>" for tag, text in (PARTS | parts).items())


def payment(amount, member="M-2"):
    return json.dumps(task(f"paying {amount}", ("pay_fine", {"member_id": member, "amount": amount})))


def player(designs=None, written=payment):
    """`designs` are its drafts of the domain in turn, and `written` gives the task of a number."""

    def reply(messages):
        first, asked = messages[0]["content"], [each["content"] for each in messages if each["role"] == "user"]
        if first.startswith("Design a test bed"):
            return designs[min(len(asked), len(designs)) - 1] if designs else design()
        if number := re.search(r"Write task number (\d+)", asked[0]):
            return written(int(number[1]))
        if asked[0].startswith("Review this task"):
            return "VERDICT: VALID"
        if scenario := re.search(r"<scenario>\n(.*)", first):
            return STOP if len(asked) > 1 else scenario[1]
        if messages[-1]["role"] == "tool":
            return "Paid."
        return calling(("pay_fine", {"member_id": "M-2", "amount": int(re.search(r"\d+", asked[0])[0])}))

    return reply


def served(asked):
    """The same player, as a ChatServer's script."""
    said = player()(asked.messages)
    if isinstance(said, str):
        return said
    return events(delta("tool_calls", tool_calls=[said["tool_calls"][0] | {"index": 0, "type": "function"}]))
