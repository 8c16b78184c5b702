"""Turns conversations into a local model's token ids, and its ids into text."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import jinja2

from sparring.models.local_tools import written_calls
from sparring.models.openai_style import Json, arguments_object, message_dict, tool_dict
from sparring.models.types import Message, Tool, ToolCall

_NO_TOOLS = (
    "it takes no tools, or does not write their calls as JSON between <tool_call> tags. "
    "Serve the model with vLLM or llama-server, and use the chat provider"
)
_REPLY = "STAND-IN-FOR-THE-REPLY"


class ChatTemplate:
    """A transformers tokenizer, with the options of its chat template.

    Attributes:
        stops: The tokens that end a reply.
        window: The most tokens in a prompt and its reply.
    """

    def __init__(self, tokenizer: Any, options: Mapping[str, Any], stops: Iterable[int | None], window: int) -> None:
        self._tokenizer, self._template_options, self.window = tokenizer, dict(options), window
        self.stops = frozenset(stop for stop in stops if stop is not None)

    def encode(self, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> list[int]:
        if tools and not self._writes_readable_calls:
            raise ValueError(_NO_TOOLS)
        turns = [message_dict(message, arguments_object) for message in messages]
        try:
            text = self._rendered(turns, tools)
        except jinja2.TemplateError:
            if [turn["role"] for turn in turns[:2]] != ["system", "user"]:
                raise
            # Some templates have no system role.
            opening = {"role": "user", "content": f"{turns[0]['content']}\n\n{turns[1]['content']}"}
            text = self._rendered([opening, *turns[2:]], tools)
        return self._ids(text)

    def continued(self, tokens: Sequence[int], added: Sequence[Message]) -> list[int]:
        """The prompt that adds messages to ids which end with a reply. Unlike `encode`, it rewrites nothing before."""
        exchange = [Message("user", "Go."), Message("assistant", _REPLY), *added]
        text = self._rendered([message_dict(message, arguments_object) for message in exchange])
        rest = self._ids(text.partition(_REPLY)[2])
        if tokens[-1] in self.stops:  # the model ended its turn, so the template need not
            rest = rest[next((at + 1 for at, token in enumerate(rest) if token in self.stops), 0) :]
        return [*tokens, *rest]

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer(text, add_special_tokens=False, truncation=False, verbose=False)["input_ids"])

    def _rendered(self, turns: list[Json], tools: Sequence[Tool] = ()) -> str:
        options = self._template_options | ({"tools": list(map(tool_dict, tools))} if tools else {})
        return str(self._tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True, **options))

    @functools.cached_property
    def _writes_readable_calls(self) -> bool:
        """Whether the template shows a trial tool, and writes a call of it in the form that Sparring reads."""
        tool, call = (
            Tool("trial", "A trial tool.", {"type": "object", "properties": {}}),
            ToolCall("", "trial", '{"n": 1}'),
        )
        exchange = [Message("user", "Go."), Message("assistant", "", tool_calls=(call,)), Message("tool", "Done.")]
        text = self._rendered([message_dict(message, arguments_object) for message in exchange], [tool])
        return tool.description in text and call in written_calls(text)

    def decode(self, tokens: list[int]) -> str:
        # Special tokens stay, since some models mark their reasoning with them.
        return str(self._tokenizer.decode(tokens, skip_special_tokens=False, clean_up_tokenization_spaces=False))
