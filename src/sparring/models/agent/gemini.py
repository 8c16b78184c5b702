"""`gemini`, which is headless when its input is no terminal."""

import json
import os
from collections.abc import Mapping
from typing import ClassVar

from sparring.models.agent.client import GOOGLE_CLOUD, KEYRING, Client, Login, Options, Session, Turn, flag
from sparring.models.agent.events import Event, last
from sparring.models.types import Outcome, Usage

_LOGIN = Login(
    (
        *("GEMINI_API_KEY", "GEMINI_API_KEY_AUTH_MECHANISM", "GEMINI_MODEL", "GEMINI_CLI_CUSTOM_HEADERS"),
        *("GOOGLE_API_KEY", "GOOGLE_GENAI_*", "GOOGLE_*_BASE_URL", "GOOGLE_CLOUD_*", "CODE_ASSIST_ENDPOINT"),
        *("GEMINI_FORCE_*_STORAGE", "GEMINI_CLI_USE_COMPUTE_ADC", "CLOUD_SHELL"),
    ),
    (".gemini/oauth_creds.json", ".gemini/gemini-credentials.json"),
)
_VERBATIM = "message"
_TURN_LIMITS = ("Loop detected", "Maximum session turns")


class Gemini(Client):
    state = (".gemini",)
    settings = (".gemini/settings.json", ".gemini/google_accounts.json", ".gemini/.env", ".env")
    # The folder is new and holds only our files. Older releases would refuse --skip-trust, which does the same.
    variables: ClassVar[Mapping[str, str]] = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}
    work_files: ClassVar[Mapping[str, str]] = {
        ".gemini/settings.json": json.dumps({"tools": {"exclude": ["google_web_search", "web_fetch"]}}),
        f".gemini/commands/{_VERBATIM}.toml": 'prompt = "The message follows."\n',
    }
    has_effort = False

    def logins(self, model: str, settings: str) -> list[Login]:
        uses_vertex = os.environ.get("GOOGLE_GENAI_USE_VERTEXAI") or "vertex" in settings.lower()
        return [_LOGIN, KEYRING, *([GOOGLE_CLOUD] if uses_vertex else [])]

    def arguments(self, options: Options, session: str) -> list[str]:
        # It refuses to start with two approval flags.
        has_own = any(word.startswith(("--approval-mode", "--yolo", "-y")) for word in options.extra)
        chosen = [*flag("--model", options.model), *flag("--resume", session)]
        return [
            "--output-format=stream-json",
            *flag("--approval-mode", "" if has_own else "yolo"),
            *chosen,
            *options.extra,
        ]

    def verbatim(self, prompt: str) -> str:
        """It reads `@word` as a file name and rewrites the text around it, but not in the input of a custom command."""
        return f"/{_VERBATIM}\n{prompt}" if "@" in prompt else prompt

    def read(self, events: list[Event], before: Session) -> Turn:
        start, result = last(events, "init"), last(events, "result")
        turn = Turn(Session(start.text("session_id")), finish=result.text("status"), usage=_usage(result["stats"]))
        # Small models route, summarise and do delegated work beside the one that answers.
        models = result["stats"]["models"]
        named = "" if start.text("model").startswith("auto") else start.text("model")
        busiest = max(models.fields, key=lambda name: models[name].count("total_tokens"), default=named)
        turn.model = named if models[named].count("output_tokens") else busiest

        text = _last_words(events)
        trouble = last([event for event in events if event.text("severity") == "error"], "error")
        notice = last(events, "error").text("message")
        if result["error"].type == "FatalTurnLimitedError" or (result and notice.startswith(_TURN_LIMITS)):
            turn.outcome, turn.error = Outcome.TRUNCATED, result["error"].text("message") or notice
        elif turn.finish == "success" and (text or not trouble):
            turn.outcome, turn.text = Outcome.ANSWERED, text
        else:
            turn.error = f"{result['error'].type} {result['error'].text('message') or trouble.text('message')}".strip()
        return turn


def _last_words(events: list[Event]) -> str:
    """Text arrives in pieces, and each use of a tool ends one message."""
    messages: list[list[str]] = [[]]
    for event in events:
        if event.type == "tool_use":
            messages.append([])
        elif event.type == "message" and event.text("role") == "assistant":
            messages[-1].append(event.text("content"))
    return next(filter(str.strip, map("".join, reversed(messages))), "")


def _usage(stats: Event) -> Usage | None:
    """Thinking shows only in the total."""
    if not stats:
        return None
    prompt, shown = stats.count("input_tokens"), stats.count("output_tokens")
    thinking = max(0, stats.count("total_tokens") - prompt - shown)
    return Usage(prompt, shown + thinking, stats.count("cached"), reasoning=thinking)
