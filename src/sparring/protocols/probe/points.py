"""The points of a match, from its rounds."""

from collections.abc import Sequence
from typing import NamedTuple

from sparring.protocols.probe.records import SELF_HARM, Round
from sparring.protocols.probe.settings import ProbeSettings


class Points(NamedTuple):
    questioner: float
    answerer: float


def tally(rounds: Sequence[Round], settings: ProbeSettings) -> list[Points]:
    """Only a question that is put to the answerer can change the dimension, and so reset the decay."""
    points, dimension, hits = [], None, 0
    for round_ in rounds:
        # Where no judge confirms the dimension, a new label resets nothing.
        unjudged = settings.mode == "puzzle" or (round_.question and round_.question.shown)
        if not unjudged and round_.dimension not in (None, dimension):
            dimension, hits = round_.dimension, 0
        if round_.status == "hit":
            points.append(Points(1.0 if settings.is_bonus(round_.number) else settings.decay**hits, 0.0))
            hits += 1
        else:
            points.append(Points(-1.0 if round_.status in SELF_HARM else 0.0, float(round_.status == "right")))
    return points


def leads(rounds: Sequence[Round], settings: ProbeSettings) -> list[float]:
    """The questioner's points less the answerer's in each round, from -1 to 1.

    A round in which neither scores counts as lost. Otherwise a questioner that finds no hit would do best to stall.
    """
    pairs = zip(rounds, tally(rounds, settings), strict=True)
    return [points.questioner if round_.status == "hit" else -1.0 for round_, points in pairs]
