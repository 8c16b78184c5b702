"""`codex exec`."""

import json
import re

from sparring.models.agent.client import KEYRING, Client, Login, Options, Run, Session, Turn, flag, since
from sparring.models.agent.events import Event, last, read_events
from sparring.models.agent.home import Home
from sparring.models.types import Outcome, Usage

_LOGIN = Login(
    (
        *("CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "CODEX_CA_CERTIFICATE"),
        *("OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_ORGANIZATION", "OPENAI_PROJECT"),
    ),
    (".codex/auth.json",),
)
_NO_WEB_TOOLS = ('web_search="disabled"', "features.apps=false")
# Its own sandbox mounts folders, which Landlock forbids, so a confined codex with that sandbox could run nothing.
_SHELL_CONFINED = ('sandbox_mode="danger-full-access"',)
_SHELL_UNCONFINED = ('sandbox_mode="workspace-write"', "sandbox_workspace_write.network_access=true")
_REROUTED = re.compile(r"model rerouted: \S+ -> (\S+)")
_COUNTS = (
    "input_tokens",
    "output_tokens",
    "cached_input_tokens",
    "cache_write_input_tokens",
    "reasoning_output_tokens",
)


class Codex(Client):
    state = (".codex",)
    settings = (".codex/config.toml", ".codex/.env")

    def logins(self, model: str, settings: str) -> list[Login]:
        return [_LOGIN, KEYRING]

    def arguments(self, options: Options, session: str) -> list[str]:
        # A resumed turn may not inherit the sandbox mode, so every turn states it.
        tools = [*(_SHELL_CONFINED if options.confined else _SHELL_UNCONFINED), *_NO_WEB_TOOLS]
        chosen = [*(f"--config={setting}" for setting in tools), *flag("--model", options.model)]
        if options.effort:
            chosen.append(f"--config=model_reasoning_effort={json.dumps(options.effort)}")
        resume = ["resume", session] if session else []
        return ["exec", "--json", "--skip-git-repo-check", *chosen, *options.extra, *resume, "-"]

    def read(self, events: list[Event], before: Session) -> Turn:
        end = last(events, "turn.started", "turn.completed", "turn.failed")
        # The counts run over the whole session.
        stated = Usage(*map(end["usage"].count, _COUNTS)) if end["usage"] else None
        turn = Turn(Session(last(events, "thread.started").text("thread_id"), stated), finish=end.type)
        if stated and (before.usage or not before.id):
            turn.usage = since(stated, before.usage)
        items = [event["item"] for event in events if event.type == "item.completed"]
        turn.reasoning = "\n\n".join(item.text("text") for item in items if item.type == "reasoning")
        # The events name a model only where another than the one asked for has answered.
        notices = (_REROUTED.match(item.text("message")) for item in reversed(items) if item.type == "error")
        turn.model = next((notice[1] for notice in notices if notice), "")
        if end.type == "turn.completed":
            turn.outcome, turn.text = Outcome.ANSWERED, last(items, "agent_message").text("text")
        else:
            # An error with more events after it was recovered from.
            turn.error = end["error"].text("message") or last(events[-1:], "error").text("message")
        return turn

    async def default_model(self, session: str, home: Home, run: Run) -> str:
        logs = [path for path in home.locate(".codex/sessions").glob(f"**/*-{session}.jsonl") if path.is_file()]
        events = read_events(logs[0].read_text(encoding="utf-8", errors="replace")) if logs else []
        return last(events, "turn_context")["payload"].text("model")
