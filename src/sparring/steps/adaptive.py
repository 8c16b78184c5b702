"""Adaptive play: round by round, each player gets a level that follows from the results so far."""

from collections.abc import Awaitable, Callable, Sequence

import msgspec

from sparring.engine.run import Run
from sparring.stats.staircase import Play, next_level

Plays = Sequence[Play]


class Rung(msgspec.Struct):
    """The level of one play. It is frozen, so that more players, rounds or levels keep the paths so far."""

    level: int


async def climb(
    run: Run,
    players: Sequence[str],
    rounds: int,
    top: int,
    play: Callable[[str, int, Plays], Awaitable[bool | None]],
    settle: Callable[[int, Plays], Awaitable[int]] | None = None,
    shared: bool = True,
) -> None:
    """A player whose result is missing waits for a later execution, and the others go on.

    Args:
        play: Gets a player, a level and that player's plays so far. Returns whether it won, or None if that is unknown.
        settle: Gets a wanted level and the plays so far, and returns the level to use in its place.
        shared: Whether players that cannot yet be told apart share a level. That parts them sooner, but pulls their
            estimates off by a little, which a mean over many such climbs would not average out.
    """
    paths: dict[str, list[Play]] = {player: [] for player in players}

    async def step(player: str) -> Play | None:
        path = paths[player]

        async def choose() -> Rung:
            rivals = [other for other in paths.values() if shared and other is not path]
            wanted = next_level(path, top, rivals)
            return Rung(await settle(wanted, path) if settle else wanted)

        rung = await run.scope("rungs", player, len(path)).once(Rung, choose, verify=False)
        won = await play(player, rung.level, path)
        return None if won is None else Play(rung.level, won)

    for number in range(rounds):
        climbing = [player for player in players if len(paths[player]) == number]
        results = await run.gather(*(run.unless_missing(step(player)) for player in climbing))
        for player, result in zip(climbing, results, strict=True):
            if result:
                paths[player].append(result)
