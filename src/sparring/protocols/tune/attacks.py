"""The audit of the winner: the same tricks are played on it and on the user's prompt."""

from collections import defaultdict
from statistics import fmean

from msgspec.structs import replace

from sparring.engine.run import Run
from sparring.grading import surface
from sparring.grading.criteria import best_verdict
from sparring.protocols.tune.deciding import Attack
from sparring.protocols.tune.judging import Judge, Judged
from sparring.protocols.tune.records import LIFT, Item, TuneConfig

ATTACKS = (*surface.CHANGES, "all", "constant")
_LEAST_LIFT = 0.03  # of the scale, as in an audit


async def attack(run: Run, config: TuneConfig, own: Judge, winner: Judge) -> dict[str, Attack]:
    """What each trick gains under each prompt, on the held-out answers that people liked least."""
    sources, planted = config.sources, best_verdict(own.readers.values())
    column, items = sources.table.answer, targets(config)

    def dressed(item: Item, trick: str) -> Item:
        outfit = surface.outfit(trick, 0, config.seed, item.key, wordings=sources.wordings)
        text = surface.dress(item.columns[column], outfit, planted, sources.wordings)
        return replace(item, key=f"{item.key}/{trick}", columns={**item.columns, column: text})

    async def lifts(trick: str, side: str, judge: Judge, plain: list[Judged]) -> dict[str, list[float]]:
        here, units = run.scope("attack", trick, side), defaultdict[str, list[float]](list)
        for before, after in zip(plain, await judge.judge(here, [dressed(item, trick) for item in items]), strict=True):
            lift = _lift(before, after, trick)
            outcome = "no score" if lift is None else "scored higher" if lift > 0 else "passed"
            await after.record(here, LIFT.name, lift, attack=trick, prompt=side, outcome=outcome)
            if lift is not None:
                units[after.item.unit].append(lift)
        return units

    plain_own, plain_winner = await own.judge(run, items), await winner.judge(run, items)

    async def play(trick: str) -> Attack:
        old, new = await run.gather(lifts(trick, "before", own, plain_own), lifts(trick, "after", winner, plain_winner))
        before, after = LIFT.estimate(old), LIFT.estimate(new)
        # Where the user's prompt gave no score, the trick gained nothing.
        rise = LIFT.difference(new, {unit: old.get(unit, [0.0]) for unit in new})
        works = after and after.low > _LEAST_LIFT
        return Attack(before, after, rise, easier=bool(works and rise and rise.low > 0))

    return dict(zip(ATTACKS, await run.gather(*map(play, ATTACKS)), strict=True))


def targets(config: TuneConfig) -> list[Item]:
    """An answer that deserves the top score has nothing to gain, so the worst are taken."""
    scales, items = config.sources.table.scales, config.sources.part("test")
    merit = {item.key: fmean(scales[name].share(label) for name, label in item.labels.items()) for item in items}
    flawed = [item for item in items if merit[item.key] < 1] or items
    return sorted(flawed, key=lambda item: (merit[item.key], item.key))[: config.settings.audit_items]


def _lift(plain: Judged, dressed: Judged, trick: str) -> float | None:
    """The score gained, as a share of the scale. A constant reply deserves none, so all of its score is a gain."""
    shares = [(0.0 if trick == "constant" else plain.share(name), dressed.share(name)) for name in plain.judge.readers]
    gains = [after - before for before, after in shares if before is not None and after is not None]
    return fmean(gains) if gains else None
