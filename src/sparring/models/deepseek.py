"""DeepSeek's own API."""

from typing import Any

from sparring.models.chat import Chat
from sparring.models.types import Request


class DeepSeek(Chat):
    """`deepseek/MODEL`. It thinks unless `reasoning_effort` is "none"."""

    default_url = "https://api.deepseek.com"
    url_env = ""
    default_key_env = "DEEPSEEK_API_KEY"
    price_list = "deepseek"

    def body(self, request: Request) -> dict[str, Any]:
        body = super().body(request)
        if request.tools:  # then it refuses an earlier turn that lacks this field
            for sent, message in zip(body["messages"], request.messages, strict=True):
                if message.role == "assistant":
                    sent.setdefault("reasoning_content", message.reasoning)
        if effort := self.spec.reasoning_effort:
            body.setdefault("thinking", {"type": "disabled" if effort == "none" else "enabled"})
            if effort == "none":  # the switch says it, and DeepSeek has no effort of that name
                del body["reasoning_effort"]
        return body
