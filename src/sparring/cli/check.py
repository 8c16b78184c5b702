"""`sparring check`."""

import time
from pathlib import Path

from sparring.cli.output import JsonFlag, say, show, show_json
from sparring.cli.protocol import ExecutorFlag
from sparring.errors import InputError

_QUIET_SECONDS = 3  # a check that ends sooner shows no progress


def check(
    *paths: Path, seed: int = 0, level: int | None = None, executor: ExecutorFlag = "local", json: JsonFlag = False
) -> int:
    """Check that environments, worlds, pipelines and domains are sound, by running them.

    Parameters
    ----------
    paths
        The folders to check, or folders that hold them. Also `bundled` for the bundled environments, or the name of
        a bundled world or domain.
    seed
        Change it to check with other seeds and commands.
    level
        Check environments at this level alone, in full. It may be above their `levels`.
    """
    import asyncio

    import msgspec

    from sparring.runner.checking import NEVER_CHECKED, check_paths

    if not paths:
        raise InputError("Name the folder of an environment, a world, a pipeline or a domain: sparring check PATH...")
    started = time.monotonic()

    def progress(line: str) -> None:
        if time.monotonic() - started > _QUIET_SECONDS:
            say(line)

    checked = asyncio.run(check_paths(paths, seed, executor, level, progress))
    if json:
        rows = [
            {"name": s.name, "kind": s.kind, "ok": v.ok, **msgspec.to_builtins(v)}
            | {"not_checked": [*v.not_checked, *NEVER_CHECKED[s.kind]]}
            for s, v in checked
        ]
        show_json({"checked": rows})
    else:
        for (name, *_), verdict in checked:
            shares = {
                "the policy": verdict.policy_wins,
                "blind play": verdict.blind_wins,
                "naive.py": verdict.naive_wins,
            }
            wins = [f"{player} wins {share:.0%}" for player, share in shares.items() if share is not None]
            if levels := verdict.levels:
                wins.append(f"levels {levels[0]} to {levels[-1]}" if levels[1:] else f"level {levels[0]}")
            show(f"{'ok  ' if verdict.ok else 'FAIL'} {name}" + (f" ({', '.join(wins)})" if wins else ""))
            for line in [*(f"{found.check}: {found.detail}" for found in verdict.problems), *verdict.notes]:
                show(f"     {line}")
            for skipped in verdict.not_checked:
                show(f"     Not checked: {skipped}.")
        for kind in dict.fromkeys(subject.kind for subject, _ in checked):
            show(f"Not checked in any {kind}:")
            for gap in NEVER_CHECKED[kind]:
                show(f"  - {gap}")
    return 0 if all(verdict.ok for _, verdict in checked) else 1
