"""What OpenRouter adds to a chat completion: the host, the cost and signed reasoning."""

import json
import math
from typing import Any

from sparring.models.chat_reply import ChatReader
from sparring.models.finishes import outcome_of
from sparring.models.types import Message, Outcome, Reply
from sparring.text import well_formed

Detail = dict[str, Any]

_TEXT_FIELDS = {"reasoning.text": "text", "reasoning.summary": "summary"}


class OpenRouterReader(ChatReader):
    """The host goes into `native` too, so that a resumed conversation finds it again."""

    def __init__(self) -> None:
        super().__init__()
        self.host = self.hosts_finish = ""
        self.blocks: list[list[Detail]] = []  # each block of reasoning, in the pieces in which it came

    def read_envelope(self, chunk: dict[str, Any]) -> None:
        super().read_envelope(chunk)
        self.host = well_formed(str(chunk.get("provider") or self.host or _selected_host(chunk)))
        for choice in (chunk.get("choices") or [])[:1]:
            self.hosts_finish = str(choice.get("native_finish_reason") or self.hosts_finish)
        if isinstance(chunk.get("usage"), dict) and (cost := _cost(chunk["usage"])) is not None:
            self.cost = cost

    def read_message(self, message: dict[str, Any]) -> None:
        super().read_message(message)
        for piece in message.get("reasoning_details") or ():
            if not isinstance(piece, dict):
                raise TypeError("reasoning_details")
            if self.in_pieces and self.blocks and _continues(self.blocks[-1], piece):
                self.blocks[-1].append(piece)
            else:
                self.blocks.append([piece])

    def message(self) -> Message:
        if self.blocks:
            self.unseen_output = True
            # A lone surrogate would survive in escaped form, and could not be sent back.
            details = json.dumps([_joined(block) for block in self.blocks], ensure_ascii=False)
            self.native["reasoning_details"] = json.loads(well_formed(details))
        if self.host:
            self.native["host"] = self.host
            self.served = f"{self.served} via {self.host}".strip()
        return super().message()

    def reply(self) -> Reply:
        """OpenRouter has five finish reasons, and gives `stop`, `length` or `error` for its hosts' others."""
        outcome = outcome_of(self.hosts_finish, has_calls=bool(self.streamed_calls))
        if outcome not in (None, Outcome.ANSWERED) or self.hosts_finish == "CONTINUATION":
            self.finish = self.hosts_finish
        return super().reply()


def _selected_host(chunk: dict[str, Any]) -> str:
    endpoints = ((chunk.get("openrouter_metadata") or {}).get("endpoints") or {}).get("available") or ()
    return next((str(endpoint["provider"]) for endpoint in endpoints if endpoint.get("selected")), "")


def _cost(usage: dict[str, Any]) -> float | None:
    """With the user's own key at the host, `cost` is only OpenRouter's fee."""
    parts: list[Any] = [usage.get("cost")]
    if usage.get("is_byok"):
        parts.append((usage.get("cost_details") or {}).get("upstream_inference_cost"))
    return math.fsum(parts) if all(type(part) in (int, float) and 0 <= part < 1e9 for part in parts) else None


def _continues(block: list[Detail], piece: Detail) -> bool:
    """A signature ends its block. The index alone would not do: some hosts give every block the same."""
    first = block[0]
    alike = all(piece.get(key) in (None, first.get(key)) for key in ("type", "index"))
    same_id = not (piece.get("id") and first.get("id")) or piece["id"] == first["id"]
    return alike and same_id and first.get("type") in _TEXT_FIELDS and not block[-1].get("signature")


def _joined(block: list[Detail]) -> Detail:
    whole = dict(block[0])
    if len(block) > 1:
        whole |= {key: value for piece in block for key, value in piece.items() if value}
        field = _TEXT_FIELDS[whole["type"]]
        whole[field] = "".join(str(piece.get(field) or "") for piece in block)
    return whole
