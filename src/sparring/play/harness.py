"""Drives an environment or a policy inside the sandbox. The host sends this file as source."""

import json
import linecache
import marshal
import math
import random
import sys
import types
from collections.abc import Callable
from typing import Any

MAX_OBSERVATION = 200_000
_TOY = """
class ToyEnv:
    def reset(self, seed): return "Go.", {}
    def step(self, action): return "Go.", 0.0, False, False, {}
"""


class ContractError(Exception):
    """The environment returned something that the contract does not allow."""


class _State:
    build: Callable[[], Any]
    player: Any = None
    boxed = False
    before_call: Callable[[], None] = staticmethod(lambda: None)


def _compiled(name: str, source: str) -> types.CodeType:
    return compile(source, f"<{name}.py>", "exec", dont_inherit=True)


def _iterates_a_constant_set(code: types.CodeType) -> bool:
    import dis

    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    uses = (steps[n + 1].opname for n, step in enumerate(steps) if isinstance(step.argval, frozenset))
    inner = (constant for constant in code.co_consts if isinstance(constant, types.CodeType))
    return any(use != "CONTAINS_OP" for use in uses) or any(map(_iterates_a_constant_set, inner))


def bytecode(name: str, source: str) -> bytes:
    """Empty where it might behave otherwise than the source: marshal changes the order within a constant set."""
    code = _compiled(name, source)
    return b"" if _iterates_a_constant_set(code) else marshal.dumps(code)


def _module(name: str, source: str, code: bytes = b"") -> types.ModuleType:
    filename = f"<{name}.py>"
    linecache.cache[filename] = (len(source), None, source.split("\n"), filename)
    module = sys.modules[name] = types.ModuleType(name)
    exec(marshal.loads(code) if code else _compiled(name, source), module.__dict__)
    return module


def load_env(source: str, code: bytes, arguments: dict[str, int], boxed: bool, prelude: str | None) -> None:
    if prelude:
        _State.before_call = _module("prelude", prelude).advance
    classes = {c for c in vars(_module("env", source, code)).values() if isinstance(c, type) and c.__module__ == "env"}
    named = [c for c in classes if c.__name__.endswith("Env")]
    leaves = [c for c in named if not any(c in other.__mro__[1:] for other in named)]
    if len(leaves) != 1:
        raise ContractError(f"env.py must define one class whose name ends in Env, but has {len(leaves)}")
    _State.build, _State.boxed = lambda: _built(leaves[0], arguments), boxed


def _built(cls: type, arguments: dict[str, int]) -> Any:
    try:
        return cls(**arguments)
    except TypeError as error:
        if not str(error).endswith(("argument 'level'", "argument: 'level'")):
            raise
    if "level" in arguments:
        raise ContractError("env.toml has `levels`, but the constructor takes no `level`. Add that, or remove the key")
    raise ContractError("the constructor needs a `level`, but env.toml has no `levels`. Add `levels = N` there")


def _parts(returned: Any, method: str, names: tuple[str, ...]) -> Any:
    if not isinstance(returned, (tuple, list)) or len(returned) != len(names):
        raise ContractError(f"{method} must return ({', '.join(names)}), but returned {returned!r:.200}")
    if not isinstance(returned[0], str):
        raise ContractError(f"{method} returned an observation of type {type(returned[0]).__name__}, not str")
    if len(returned[0]) > MAX_OBSERVATION:
        raise ContractError(f"{method} returned an observation of over {MAX_OBSERVATION} characters")
    if not isinstance(returned[-1], dict):
        raise ContractError(f"{method} returned an info of type {type(returned[-1]).__name__}, not dict")
    return returned


def reset(seed: int, reuse: bool = False) -> str:
    _State.before_call()
    if not reuse or _State.player is None:
        _State.player = _State.build()
    observation: str = _parts(_State.player.reset(seed), "reset", ("observation", "info"))[0]
    if not observation.strip():
        raise ContractError("reset returned an empty observation")
    return observation


def step(command: str) -> list[Any]:
    _State.before_call()
    returned = _State.player.step(f"\\boxed{{{command}}}" if _State.boxed else command)
    names = ("observation", "reward", "terminated", "truncated", "info")
    observation, reward, terminated, truncated, _ = _parts(returned, "step", names)
    if not isinstance(reward, (int, float)) or not math.isfinite(reward):
        raise ContractError(f"step returned the reward {reward!r:.80}, which is not a finite number")
    if not isinstance(terminated, bool) or not isinstance(truncated, bool):
        raise ContractError(f"step's terminated and truncated must be bools, not {returned[2:4]!r:.120}")
    return [observation, float(reward), terminated, truncated]


def rehearse(*_: object) -> list[Any]:
    """Play a turn and leave no trace, to warm an interpreter that guests will be copied from."""
    load_env(_TOY, marshal.dumps(_compiled("env", _TOY)), {}, False, None)
    reset(0)
    last = step("go")
    del sys.modules["env"], linecache.cache["<env.py>"], _State.build
    _State.player = None
    return last


def play_scripts(scripts: list[tuple[int, list[str]]], reuse: bool) -> str:
    """Many episodes in one round trip, as JSON: the opening and the steps of each."""
    episodes = []
    for seed, commands in scripts:
        opening, steps = reset(seed, reuse), []
        for command in commands:
            steps.append(step(command))
            if steps[-1][2] or steps[-1][3]:
                break
        episodes.append([opening, steps])
    return json.dumps(episodes)


def hidden_state() -> str:
    player = _State.player
    names = getattr(player, "__dict__", None) or getattr(player, "__slots__", ())
    return "\n".join(f"{name} = {getattr(player, name, None)!r:.3000}" for name in names)


def load_policy(source: str, code: bytes) -> None:
    random.seed(0)  # a policy that draws from the global generator still gets one verdict
    policy = getattr(_module("policy", source, code), "Policy", None)
    if policy is None:
        raise ContractError("it must define the class Policy")
    _State.player = policy()


def act(observation: str) -> str:
    command = _State.player.act(observation)
    if not isinstance(command, str):
        raise ContractError(f"Policy.act returned {command!r:.80}, not a str")
    return command
