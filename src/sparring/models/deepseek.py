"""DeepSeek's own API."""

from typing import Any

from msgspec.structs import replace

from sparring.models.chat import Chat
from sparring.models.types import Reply, Request

_IGNORED_WHILE_THINKING = ("temperature", "presence_penalty", "frequency_penalty")


class DeepSeek(Chat):
    """`deepseek/MODEL`. It thinks unless `reasoning_effort` is "none"."""

    default_url = "https://api.deepseek.com"
    url_env = ""
    default_key_env = "DEEPSEEK_API_KEY"
    price_list = "deepseek"

    def body(self, request: Request) -> dict[str, Any]:
        body = super().body(request)
        if effort := self.spec.reasoning_effort:
            body.setdefault("thinking", {"type": "disabled" if effort == "none" else "enabled"})
            if effort == "none":  # the switch says it, and DeepSeek has no effort of that name
                del body["reasoning_effort"]
        return body

    async def complete(self, request: Request) -> Reply:
        reply = await super().complete(request)
        # Whether a model thinks by default varies, so the reply decides.
        thought = reply.message.reasoning or (reply.usage and reply.usage.reasoning)
        chosen = {"temperature": self.spec.temperature, **self.spec.options}
        ignored = " and ".join(name for name in _IGNORED_WHILE_THINKING if chosen.get(name) is not None)
        if not (thought and ignored):
            return reply
        advice = 'Unset that, or set reasoning_effort = "none"'
        return replace(reply, warning=f"set {ignored}, which DeepSeek ignores while it thinks. {advice}")
