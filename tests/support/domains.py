"""The example domain, and scripted players for it."""

import json
import shutil

import sparring
from tests.support.shared import ROOT
from tests.support.tool_use import calling

LIBRARY = ROOT / "examples" / "tools-library"
STOP = "###STOP###"
TASKS = {task["id"]: task for task in map(json.loads, (LIBRARY / "tasks.jsonl").read_text().splitlines())}


def library(folder, tasks=None, tools="", options=""):
    """A copy in `folder`, with other tasks, each a row or an id of its own, and with more tools."""
    copy = shutil.copytree(LIBRARY, folder / "library", dirs_exist_ok=True)
    rows = [TASKS[each] if isinstance(each, str) else each for each in tasks or TASKS]
    (copy / "tasks.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (copy / "tools.py").write_text((LIBRARY / "tools.py").read_text() + tools)
    (copy / "domain.toml").write_text(options)
    return copy


def task(name, *calls, **more):
    actions = [{"name": tool, "arguments": arguments} for tool, arguments in calls]
    return {"id": name, "user": f"Ask for {name}.", "actions": actions, **more}


def lend(book, member="M-1"):
    return "lend", {"member_id": member, "book_id": book}


def acting(*replies):
    """A player that gives these replies in turn, and the last for ever. A tuple is a tool call."""

    def reply(messages):
        said = replies[min(sum(message["role"] == "assistant" for message in messages), len(replies) - 1)]
        return calling(said) if isinstance(said, tuple) else said

    return reply


def play(domain, agents, user=None, **settings):
    """One trial of each task, in a run folder beside the domain."""
    table = {"domain": str(domain), "user": "user", "trials": 1, **settings}
    config = {"models": {"user": user or {"model": "baseline/user"}, **agents}, "tools": table}
    return sparring.run("tools", config, out=domain.parent / "run")


def outcomes(domain):
    return {score.model: (score.value, score.tags["outcome"]) for score in sparring.read_results(domain.parent / "run")}
