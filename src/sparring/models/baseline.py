"""Built-in programs as players. Each protocol brings its own, and hands them over with the request."""

from typing import Self

from sparring.models.faults import Fault
from sparring.models.provider import Model
from sparring.models.types import Message, Reply, Request, ToolCall


class CallOf(str):
    """A `program=` that calls a tool. Its text is the arguments, as JSON."""

    tool: str

    def __new__(cls, tool: str, arguments: str) -> Self:
        call = super().__new__(cls, arguments)
        call.tool = tool
        return call


class Baseline(Model):
    """`baseline/NAME`. Its replies are journalled like any model's, and results label it as a program."""

    settings = frozenset()
    default_concurrency = 4
    takes_images = takes_tools = True  # its protocol has worked out the reply already
    needs_preflight = False
    free = True

    async def complete(self, request: Request) -> Reply:
        if request.program is None:
            raise Fault("denied", f"a baseline program cannot answer the stage {request.stage}")
        text = str(request.program)  # a subclass of str cannot be stored
        if isinstance(request.program, CallOf):
            call = ToolCall(f"call_{len(request.messages)}", request.program.tool, text)
            return Reply(Message("assistant", "", tool_calls=(call,)), finish="tool_calls")
        return Reply(Message("assistant", text), finish="stop", unseen_output=True)  # it may say nothing
