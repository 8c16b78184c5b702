"""`opencode run`, version 1."""

import json
import re
from collections.abc import Mapping
from typing import ClassVar

from sparring.models.agent.client import AWS, AZURE, GOOGLE_CLOUD, Client, Login, Options, Run, Session, Turn, flag
from sparring.models.agent.events import Event, last, read_object
from sparring.models.agent.home import Home
from sparring.models.reply_reader import total
from sparring.models.types import Outcome, Usage

_LOGIN = Login(("OPENCODE_CONFIG", "OPENCODE_CONFIG_CONTENT"), (".local/share/opencode/auth.json",))
# The providers whose login is not just PROVIDER_API_KEY.
_PROVIDERS = {
    "amazon-bedrock": AWS,
    "azure": AZURE,
    "google": Login(("GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY")),
    "google-vertex": GOOGLE_CLOUD,
    "google-vertex-anthropic": GOOGLE_CLOUD,
    "huggingface": Login(("HF_TOKEN",)),
}
_DEFAULT_PROVIDER = re.compile(r'"model"\s*:\s*"([\w.-]+)/')
# A headless run refuses whatever needs approval, and that ends the turn with no answer.
_PERMISSIONS = {
    **dict.fromkeys(("bash", "read", "edit", "external_directory", "doom_loop"), "allow"),
    **dict.fromkeys(("webfetch", "websearch", "codesearch"), "deny"),
}
_ENDINGS = {"stop": Outcome.ANSWERED, "length": Outcome.TRUNCATED, "content-filter": Outcome.REFUSED}


class OpenCode(Client):
    state = (".cache/opencode", ".config/opencode", ".local/share/opencode", ".local/state/opencode")
    settings = tuple(f".config/opencode/{name}" for name in ("config.json", "opencode.json", "opencode.jsonc"))
    variables: ClassVar[Mapping[str, str]] = {
        "OPENCODE_PERMISSION": json.dumps(_PERMISSIONS),
        "OPENCODE_DISABLE_AUTOUPDATE": "true",
    }

    def logins(self, model: str, settings: str) -> list[Login]:
        provider = model.partition("/")[0] or next(iter(_DEFAULT_PROVIDER.findall(settings)), "opencode")
        prefix = re.sub(r"\W", "_", provider)
        return [_LOGIN, Login((f"{prefix}_API_KEY", f"{prefix}_BASE_URL")), _PROVIDERS.get(provider, Login(()))]

    def arguments(self, options: Options, session: str) -> list[str]:
        chosen = [*flag("--model", options.model), *flag("--variant", options.effort), *flag("--session", session)]
        return ["run", "--format=json", "--thinking", *chosen, *options.extra]

    def read(self, events: list[Event], before: Session) -> Turn:
        # There is no final event: the turn is over if its last step says so.
        end = last(events, "step_start", "step_finish", "error")
        turn = Turn(Session(end.text("sessionID")), finish=end["part"].text("reason"))
        steps = [event["part"] for event in events if event.type == "step_finish"]
        turn.usage = total(_usage(step["tokens"]) for step in steps if step["tokens"])
        # It states 0 for a model whose price it does not know.
        turn.cost = sum(step.amount("cost") or 0 for step in steps) or None
        turn.reasoning = "\n\n".join(event["part"].text("text") for event in events if event.type == "reasoning")
        if turn.finish in _ENDINGS:
            turn.outcome, turn.text = _ENDINGS[turn.finish], _last_words(events)
        else:
            error = end["error"]
            turn.error = f"{error.text('name')} {error['data'].text('message')}".strip()
            turn.status = error["data"].count("statusCode")
        return turn

    async def default_model(self, session: str, home: Home, run: Run) -> str:
        messages = [message["info"] for message in read_object(await run(["export", session])).each("messages")]
        names = [f"{said.text('providerID')}/{said.text('modelID')}" for said in messages if said.text("modelID")]
        return names[-1] if names else ""


def _last_words(events: list[Event]) -> str:
    """The text of the last step that finished with any."""
    words = ""
    parts: list[str] = []
    for event in events:
        if event.type == "step_start":
            parts = []
        elif event.type == "text":
            parts.append(event["part"].text("text"))
        elif event.type == "step_finish" and any(parts):
            words = "\n\n".join(parts)
    return words


def _usage(tokens: Event) -> Usage:
    """None of its counts includes another."""
    cached, written, reasoning = (
        tokens["cache"].count("read"),
        tokens["cache"].count("write"),
        tokens.count("reasoning"),
    )
    prompt, output = tokens.count("input") + cached + written, tokens.count("output") + reasoning
    return Usage(prompt, output, cached, written, reasoning)
