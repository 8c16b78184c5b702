"""The Bradley-Terry likelihood of one connected group, in log-odds. `wins[i, j]` is what i won from j."""

import numpy as np

from sparring.stats.intervals import Floats

_STEPS = 500
_LONGEST_STEP = 2.0
_WIDEST_GAP = 700.0  # exp overflows soon after


def chances(strengths: Floats) -> Floats:
    """The chance that each model beats each other."""
    behind = np.minimum(strengths - strengths[:, None], _WIDEST_GAP)
    return np.asarray(1 / (1 + np.exp(behind)))


def laplacian(weights: Floats) -> Floats:
    """The variance of the score, given each pair's variance of wins."""
    matrix: Floats = np.diag(weights.sum(axis=1)) - weights
    return matrix


def inverse(information: Floats) -> Floats:
    """The covariance of strengths that are centred on 0."""
    count = len(information)
    return np.asarray(np.linalg.inv(information + 1 / count + 1e-12 * np.eye(count)) - 1 / count, dtype=float)


def gap_variances(covariance: Floats) -> Floats:
    own = covariance.diagonal()
    return np.maximum(own[:, None] + own - 2 * covariance, 0.0)


def leverages(weights: Floats) -> Floats:
    """Each pair's share in fixing the strengths. They add up to one less than the number of models."""
    return weights * gap_variances(inverse(laplacian(weights)))


def fit(wins: Floats, prior: bool) -> tuple[Floats, Floats]:
    """Centred strengths, and the wins with the prior's added.

    The prior is Jeffreys' (Firth's correction): each pair gets as much of a tie as its leverage.
    """
    strengths, padded, games = np.zeros(len(wins)), wins, wins + wins.T
    for _ in range(_STEPS):
        p = chances(strengths)
        if prior:
            padded = wins + leverages(games * p * p.T) / 2
        score, covariance = _slope(padded, p)
        step = covariance @ score
        strengths = _advanced(padded, strengths, step)
        if np.abs(step).max() < 1e-10:
            break
    return strengths - strengths.mean(), padded


def profile_reach(wins: Floats, best: Floats, contrast: Floats, deviance: float, most: float) -> float:
    """How far `contrast @ strengths` can rise, up to `most`, before the best fit is worse by `deviance`."""
    target = _loss(wins, best) + deviance / 2
    along = _slope(wins, chances(best))[1] @ contrast
    strengths, reach = best, 0.0
    move = min(most, float(np.sqrt(deviance * (along @ contrast))))
    for _ in range(_STEPS):
        strengths, reach = strengths + along * (move / (along @ contrast)), reach + move
        strengths, steepness = _held(wins, strengths, contrast)
        # The profile is convex, so Newton's steps close in on its crossing from beyond.
        move = min(most - reach, (target - _loss(wins, strengths)) / max(steepness, 1e-12))
        if abs(move) < 1e-3:
            break
    return reach + move


def rules_out_zero(wins: Floats, best: Floats, contrast: Floats, deviance: float) -> bool:
    """Whether the best fit with `contrast @ strengths` at 0 is worse by more than `deviance`."""
    target = _loss(wins, best) + deviance / 2
    along = _slope(wins, chances(best))[1] @ contrast
    start = best - along * (contrast @ best) / (along @ contrast)
    return _loss(wins, start) > target and _loss(wins, _held(wins, start, contrast)[0]) > target


def _held(wins: Floats, strengths: Floats, contrast: Floats) -> tuple[Floats, float]:
    """The best strengths with the contrast held where it is, and how fast the loss rises with it there."""
    for _ in range(_STEPS):
        score, covariance = _slope(wins, chances(strengths))
        along = covariance @ contrast
        steepness = -float(along @ score) / float(along @ contrast)
        step = covariance @ score + steepness * along
        strengths = _advanced(wins, strengths, step)
        if step @ score < 1e-4:
            break
    return strengths, steepness


def _loss(wins: Floats, strengths: Floats) -> float:
    return float(np.vdot(wins, np.logaddexp(0.0, strengths - strengths[:, None])))


def _slope(wins: Floats, p: Floats) -> tuple[Floats, Floats]:
    """The score, and the inverse of the information."""
    surprise = wins * p.T
    return surprise.sum(axis=1) - surprise.sum(axis=0), inverse(laplacian((wins + wins.T) * p * p.T))


def _advanced(wins: Floats, strengths: Floats, step: Floats) -> Floats:
    """Newton's step, shortened until it helps. A short one always does."""
    length = float(np.abs(step).max())
    scale = _LONGEST_STEP / max(length, _LONGEST_STEP)
    while scale * length > 0.25 and _loss(wins, strengths + scale * step) > _loss(wins, strengths):
        scale /= 2
    return strengths + scale * step
