"""`sparring play`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from sparring.cli.output import say, show
from sparring.errors import InputError, suggestion

if TYPE_CHECKING:
    from sparring.play.environment import Environment


def play(
    environment: str,
    /,
    *,
    seed: int = 0,
    level: int | None = None,
    hint: bool = False,
    policy: bool = False,
    strict: bool = False,
) -> int:
    """Play an environment or a game in the terminal, one command a line. END stops a game.

    Parameters
    ----------
    environment
        An environment's folder, the name of a bundled one, or the name of a practice game.
    seed
        The instance to play.
    level
        The level, from 1, of an environment that takes one.
    hint
        Show the hint first.
    policy
        Watch the environment's own policy play, or the game's reference player.
    strict
        Play a game by the strict rules of evaluation, and not the lenient ones of exploration.
    """
    import asyncio

    from sparring.content.games import game
    from sparring.play.environment import at_level
    from sparring.play.instance import Instance, Policy
    from sparring.sandbox import Sandbox, SandboxError

    is_game = _is_game(environment)
    played = game(environment, strict=strict) if is_game else _read(environment)
    (played,) = at_level([played], level, "--level")
    if strict and not is_game:
        raise InputError(f"{environment} is an environment, and only the practice games have --strict rules.")
    if policy and played.policy is None:
        raise InputError(f"{environment} has no policy.py.")
    if hint:
        show(f"Hint: {played.hint}\n")
    box, score = Sandbox(), 0.0
    # The loop runs only between prompts, so that Ctrl-C at a prompt just works.
    with (
        asyncio.Runner() as loop,
        Instance(box, played) as instance,
        Policy(box, played.policy or "") as player,
    ):
        try:
            show(observation := loop.run(instance.reset(seed)))
            for turn in range(1, played.max_turns + 1):
                prompt = f"[{turn}/{played.max_turns}] > "
                command = loop.run(player.act(observation)) if policy else _typed(prompt)
                if is_game and command.upper() == "END":
                    break
                if policy or not sys.stdin.isatty():
                    show(prompt + command)
                step = loop.run(instance.step(command))
                show(observation := step.observation)
                score += step.reward
                if step.over:
                    break
            if not is_game:
                show(f"{'Won' if step.won else 'Lost'} on turn {turn}, with reward {step.reward:g}.")
        except EOFError:
            say("You left before the game ended.")
        except SandboxError as error:
            say(f"{played.name} failed: {error}")
            return 1
        finally:
            box.close()
    if is_game:
        show(f"Score: {round(score, 4) + 0:g}")  # adding 0 turns -0.0 into 0.0
    return 0


def _is_game(name: str) -> bool:
    """A folder of the same name comes first, if it holds an environment."""
    from sparring.content.games import GAMES
    from sparring.play.environment import environment_folders

    try:
        return name in GAMES and not environment_folders(Path(name))
    except InputError:
        return True


def _read(name: str) -> "Environment":
    from sparring.content.games import GAMES
    from sparring.content.packs import BUNDLED, find_environment
    from sparring.play.environment import environment_folders, read_environment

    known = [*GAMES, *(folder.name for folder in environment_folders(BUNDLED))]
    if name not in known and not Path(name).exists():
        raise InputError(f"{name}: neither a folder nor a bundled environment or game. {suggestion(name, known)}")
    return read_environment(find_environment(name))


def _typed(prompt: str) -> str:
    return input(prompt if sys.stdin.isatty() else "").strip()
