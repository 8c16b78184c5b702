"""k-medoids: the k points that stand best for all the others."""

from collections.abc import Sequence

import numpy as np

from sparring.stats.intervals import Floats

_MOST_ROUNDS = 100


def k_medoids(distances: Floats, k: int, fixed: Sequence[int] = ()) -> list[list[int]]:
    """k clusters of distinct points, each as its medoid and then its other members, nearest first.

    The medoids are picked greedily, and then each moves to the centre of its cluster until none moves. The `fixed`
    points are medoids of an earlier choice: they stay, and their clusters are not returned.
    """
    medoids = list(fixed)
    nearest = distances[medoids].min(axis=0, initial=np.inf)
    for _ in range(min(k, len(distances) - len(fixed))):
        medoids.append(int(np.minimum(distances, nearest).sum(axis=1).argmin()))
        nearest = np.minimum(nearest, distances[medoids[-1]])
    if len(medoids) == len(fixed):
        return []
    for _ in range(_MOST_ROUNDS):
        owners = distances[medoids].argmin(axis=0)
        clusters = [np.flatnonzero(owners == number) for number in range(len(fixed), len(medoids))]
        centres = [int(each[distances[np.ix_(each, each)].sum(axis=1).argmin()]) for each in clusters]
        if centres == medoids[len(fixed) :]:
            break
        medoids[len(fixed) :] = centres
    return [
        each[distances[centre, each].argsort(kind="stable")].tolist()
        for centre, each in zip(centres, clusters, strict=True)
    ]
