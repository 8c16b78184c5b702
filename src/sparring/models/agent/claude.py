"""`claude -p`."""

import os
from collections.abc import Mapping, Sequence
from typing import ClassVar

from sparring.models.agent.client import AWS, AZURE, GOOGLE_CLOUD, Client, Login, Options, Session, Turn, flag, since
from sparring.models.agent.events import Event, last
from sparring.models.reply_reader import total
from sparring.models.types import Outcome, Usage

_LOGIN = Login(
    (
        *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS"),
        *("ANTHROPIC_MODEL", "ANTHROPIC_*_MODEL", "ANTHROPIC_BEDROCK_*", "ANTHROPIC_VERTEX_*", "ANTHROPIC_FOUNDRY_*"),
        *("CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_*", "CLAUDE_CODE_SKIP_*_AUTH", "CLAUDE_CODE_CLIENT_*"),
        *("CLAUDE_CODE_MAX_OUTPUT_TOKENS", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "CLAUDE_CODE_GIT_BASH_PATH"),
    ),
    (".claude/.credentials.json",),
)
_CLOUDS = {"CLAUDE_CODE_USE_BEDROCK": AWS, "CLAUDE_CODE_USE_VERTEX": GOOGLE_CLOUD, "CLAUDE_CODE_USE_FOUNDRY": AZURE}
# The tools are named, because claude refuses to skip all approvals when it runs as root.
_TOOLS = (
    "--permission-mode=acceptEdits",
    "--allowedTools=Bash,Read,Edit,Write,Glob,Grep",
    "--disallowedTools=WebSearch,WebFetch",
    "--strict-mcp-config",
)
_LIMITS = ("max_tokens", "model_context_window_exceeded", "error_max_turns", "error_max_budget_usd")
_OWN_ENDINGS = {**dict.fromkeys(_LIMITS, Outcome.TRUNCATED), "refusal": Outcome.REFUSED}
_TURN_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_MODEL_COUNTS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_NO_MODEL = "<synthetic>"  # the author of an error that is dressed as a message


class Claude(Client):
    state = (".claude", ".claude.json")
    settings = (".claude/settings.json", ".claude.json")
    # Or each conversation would download an update into its own home folder.
    variables: ClassVar[Mapping[str, str]] = {"DISABLE_AUTOUPDATER": "1"}
    keeps_session_id = False  # some releases give a resumed session a new one

    def logins(self, model: str, settings: str) -> list[Login]:
        return [_LOGIN, *(cloud for switch, cloud in _CLOUDS.items() if os.environ.get(switch) or switch in settings)]

    def arguments(self, options: Options, session: str) -> list[str]:
        chosen = [*flag("--model", options.model), *flag("--effort", options.effort), *flag("--resume", session)]
        return ["-p", "--output-format=stream-json", "--verbose", *_TOOLS, *chosen, *options.extra]

    def read(self, events: list[Event], before: Session) -> Turn:
        result = last(events, "result")
        turn = _accounted(result, before)
        spoken = [e for e in events if e.type == "assistant" and not e.text("parent_tool_use_id")]
        messages = [e["message"] for e in spoken if not _is_error(e)]
        blocks = [block for message in messages for block in message.each("content")]
        turn.model = messages[-1].text("model") if messages else ""
        turn.model = turn.model or next((e.text("model") for e in events if e.text("subtype") == "init"), "")
        turn.reasoning = "\n\n".join(block.text("thinking") for block in blocks if block.text("thinking"))

        subtype = result.text("subtype")
        turn.finish = subtype if subtype in _OWN_ENDINGS else result.text("stop_reason") or subtype
        failed = result.fields.get("is_error") or (spoken and _is_error(spoken[-1]))
        if subtype == "success" and not failed:
            turn.outcome = _OWN_ENDINGS.get(turn.finish, Outcome.ANSWERED)
            # `result` has been seen empty after a good reply.
            turn.text = result.text("result") or last(blocks, "text").text("text")
        elif result:
            turn.outcome = _OWN_ENDINGS.get(turn.finish, Outcome.ERROR)
            turn.error = result.text("result") or str(result.fields.get("errors") or subtype)
            turn.status = result.count("api_error_status")
        return turn


def _is_error(spoken: Event) -> bool:
    return bool(spoken.text("error")) or spoken["message"].text("model") == _NO_MODEL


def _usage(counts: Event, names: Sequence[str]) -> Usage:
    fresh, output, cached, written = map(counts.count, names)
    return Usage(fresh + cached + written, output, cached, written)


def _accounted(result: Event, before: Session) -> Turn:
    """`usage` covers this turn without the tasks that it delegated. `modelUsage` and the cost include them.

    Some releases carry those two over from earlier turns, and some do not. They were carried over if they
    have grown by at least this turn's own tokens.
    """
    own = _usage(result["usage"], _TURN_COUNTS) if result["usage"] else None
    by_model = result["modelUsage"]
    stated = total(_usage(by_model[name], _MODEL_COUNTS) for name in by_model.fields)
    cost = result.amount("total_cost_usd")
    turn = Turn(Session(result.text("session_id"), stated, cost), usage=stated or own, cost=cost)
    if not before.id:
        return turn
    if not (own and stated and before.usage):
        turn.usage, turn.cost = own, None  # there is no telling what the cost covers
    elif stated.input >= before.usage.input + own.input and stated.output >= before.usage.output + own.output:
        turn.usage = since(stated, before.usage)
        turn.cost = None if cost is None or before.cost is None or cost < before.cost else cost - before.cost
    return turn
