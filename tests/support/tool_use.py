"""A scripted model that uses a tool, and images to show it."""

import io
import json

import PIL.Image


def picture(size=(8, 6), kind="PNG", colour="red"):
    file = io.BytesIO()
    PIL.Image.new("RGB", size, colour).save(file, kind)
    return file.getvalue()


def add(a: int, b: int = 0) -> int:
    """Add two numbers.

    Args:
        a: The first one.
    """
    return a + b


def calling(*calls):
    """An assistant's message. Each call is a tool's name and its arguments, as a dict or as raw text."""
    listed = [
        {"id": f"id{n}", "function": {"name": name, "arguments": text if isinstance(text, str) else json.dumps(text)}}
        for n, (name, text) in enumerate(calls)
    ]
    return {"role": "assistant", "content": None, "tool_calls": listed}


def adder(messages):
    """Has 2 and 3 added, and then repeats the result."""
    if messages[-1]["role"] == "tool":
        return f"It is {messages[-1]['content']}"
    return calling(("add", {"a": 2, "b": 3}))


class Script:
    """Gives its replies in turn, the last one for ever, and keeps what it was sent."""

    def __init__(self, *replies):
        self.replies, self.asked, self.tools = replies, [], None

    def __call__(self, messages, tools=None):
        self.asked.append(messages)
        self.tools = tools
        return self.replies[min(len(self.asked), len(self.replies)) - 1]
