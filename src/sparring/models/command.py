"""Any program as a model: the request as JSON on its input, the reply on its output."""

import json

from sparring.errors import InputError
from sparring.models.faults import Fault
from sparring.models.openai_style import message_dict, read_reply, tool_dict
from sparring.models.process import found_command, run_program
from sparring.models.provider import Model, RunInfo
from sparring.models.secrets import Secrets
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Reply, Request
from sparring.models.variables import (
    BASIC,
    chosen_variables,
    listed_values,
    named_variables,
    secret_values,
    without_secrets,
)


class Command(Model):
    """`command/NAME`. It runs once a call, in the config's folder. A status other than 0 is retried.

    The program is the user's own, so it inherits every variable, unless `pass_env` names those that it needs.
    """

    settings = frozenset({"command", "pass_env"})
    takes_images = takes_tools = True
    default_concurrency = 4
    needs_preflight = False  # finding the program is the whole of it

    def __init__(self, spec: ModelSpec, run_info: RunInfo) -> None:
        super().__init__(spec, run_info)
        if not spec.command:
            raise InputError('command: name the program and its arguments, as command = ["prog", "arg"].')
        self._arguments = found_command(spec.command, run_info.base)
        named = named_variables(spec, run_info)
        self._variables = None if spec.pass_env is None else chosen_variables(BASIC, named)
        self._secret_values = secret_values(named) | spec.secrets()

    async def complete(self, request: Request) -> Reply:
        call = {"stage": request.stage, "messages": list(map(message_dict, request.messages))}
        given = json.dumps(call | {"tools": list(map(tool_dict, request.tools))} if request.tools else call) + "\n"
        status, output, errors = await run_program(self._arguments, given.encode(), self.run_info.base, self._variables)
        secrets = Secrets(self._secret_values | listed_values(output + errors))
        if status:
            said = secrets.from_error(errors.strip())[-1200:]
            raise Fault("transient", f"the command exited with status {status}: {said}")
        message = (request.tools and _as_message(output)) or Message("assistant", output.removesuffix("\n"))
        return without_secrets(Reply(message, finish="exit 0"), secrets)


def _as_message(output: str) -> Message | None:
    """The output as an OpenAI-style message, if it is a JSON object with `tool_calls` or the role `assistant`."""
    try:
        fields = json.loads(output)
    except (ValueError, RecursionError):
        return None
    if not (isinstance(fields, dict) and ("tool_calls" in fields or fields.get("role") == "assistant")):
        return None
    try:
        return read_reply(fields)
    except TypeError as error:
        raise Fault("rejected", f"the command's output is not a valid message: {error}") from None
