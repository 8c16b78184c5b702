r"""Fits a published environment to our contract: one class to play, and whether its `step` wants `\boxed{...}`."""

import ast
import re
import warnings

from msgspec.structs import replace

from sparring.play.environment import Environment
from sparring.play.instance import Instance, Step
from sparring.sandbox import Sandbox, SandboxError
from sparring.text import words

_NONSENSE, _SEED, _MOST_GUESSES = "qzxv", 0, 80
_EXAMPLE = re.compile(
    r"""\\boxed\{([^{}\n]{1,60})\}|`([^`\n]{1,60})`|\B['"]([^'"\n]{1,60})["']"""
    r"""|(?:such as|[Ee]xample|e\.g\.)[:,]? (\w[\w -]{0,60})"""
)
_VERB = re.compile(r"\b([A-Za-z]\w+) (?:[<\[]|[A-Z]\b)")


def with_one_class(source: str, class_name: str | None) -> str:
    """The source as it is, unless Sparring would play another class than the one named. It is parsed, never run."""
    try:
        with warnings.catch_warnings(action="ignore"):  # such as of a stray backslash
            classes = [node for node in ast.parse(source).body if isinstance(node, ast.ClassDef)]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return source  # the sandbox will say what is wrong
    bases = {base.id for node in classes for base in node.bases if isinstance(base, ast.Name)}
    named = [node.name for node in classes if node.name.endswith("Env")]
    if not class_name or (class_name in named and {*named} - bases == {class_name}):
        return source
    lines = [
        "# Added on import, since Sparring plays this file's one class whose name ends in Env.",
        *(f'{name}.__module__ = "published"' for name in named),
        f'ImportedEnv = type("ImportedEnv", ({class_name},), {{"__module__": __name__}})',
    ]
    return "\n".join([source.rstrip(), "", "", *lines, ""])


async def wants_box(box: Sandbox, environment: Environment) -> bool:
    """Tries likely commands bare and boxed, and sees in which form more of them are told apart from nonsense.

    Raises:
        SandboxError: The environment does not run.
    """
    with Instance(box, environment) as instance:
        guesses = _guesses(await instance.reset(_SEED), environment)
    bare, boxed = [await _understood(box, replace(environment, boxed=form), guesses) for form in (False, True)]
    return boxed > bare if boxed != bare else speaks_of_boxes(environment.source)


def speaks_of_boxes(source: str) -> bool:
    """The guess where running the code does not tell."""
    return "boxed" in re.sub(r"(?m)(^|\s)# .*", "", source)


def _guesses(opening: str, environment: Environment) -> list[str]:
    """The examples in the rules and the hint, then their verbs with arguments from the state, then their words."""
    text = f"{opening}\n{environment.hint}"
    examples = [next(filter(None, groups)) for groups in _EXAMPLE.findall(text)][: _MOST_GUESSES // 4]
    pairs = [" ".join(pair) for pair in re.findall(r"(?<!\d)(\d+), ?(\d+)", opening)]
    arguments = ["", "1", "A", "1 2", *pairs[-2:], *re.findall(r"\b[A-Z]\d*\b", opening)[-2:]]
    commands = [f"{verb} {argument}".strip() for verb in _VERB.findall(text) for argument in arguments]
    # A command of one word is one that the code also holds on its own.
    literals = set(re.findall(r"""["'](\w+)["']""", environment.source))
    single = [word for word in words(text) if word in literals]
    return list(dict.fromkeys([*examples, *commands, *single]))[:_MOST_GUESSES]


async def _understood(box: Sandbox, environment: Environment, guesses: list[str]) -> int:
    with Instance(box, environment) as instance:
        usual = await _first_step(instance, _NONSENSE)
        steps = [await _first_step(instance, guess) for guess in guesses]
    return sum(_gist(step, guess) != _gist(usual, guess) for guess, step in zip(guesses, steps, strict=True))


async def _first_step(instance: Instance, command: str) -> Step | None:
    await instance.reset(_SEED)
    try:
        return await instance.step(command)
    except SandboxError as error:
        if error.kind != "exception":
            raise
        return None


def _gist(step: Step | None, guess: str) -> object:
    """A step, less any echo of the command."""
    return step and (set(words(step.observation)) - {_NONSENSE, *words(guess)}, *step[1:])
