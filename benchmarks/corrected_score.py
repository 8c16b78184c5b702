"""How often a corrected score from a few labels covers the score from all of them.

python -m benchmarks.corrected_score VERDICTS.csv [LABELS] [DRAWS], where every item of the table has gold.
"""

import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from sparring.analyses.correction import corrections
from sparring.analyses.verdicts import VerdictColumns, read_verdicts
from sparring.stats.rates import share_of


def coverage(path, labels=30, draws=1000):
    """By figure and judge: the share of draws that cover, and the mean width with the verdicts and without them."""
    verdicts, rng, found = read_verdicts([Path(path)], VerdictColumns()), np.random.default_rng(0), defaultdict(list)
    gold, first = verdicts.gold, next(iter(verdicts.spelled))
    for _ in range(draws):
        kept = rng.permutation(len(gold)) < labels
        corrected = corrections(replace(verdicts, gold=np.where(kept, gold, np.nan)))
        for at, (name, each) in enumerate(corrected.items()):
            values = verdicts.values[..., at]
            right, given = (values == gold[:, None, None]).sum(axis=(1, 2)), (~np.isnan(values)).sum(axis=(1, 2))
            for figure, estimate, truth, sample in (
                (
                    "accuracy",
                    each.accuracy,
                    right.sum() / given.sum(),
                    right[kept & (given > 0)] / given[kept & (given > 0)],
                ),
                ("share", each.shares[verdicts.spelled[first]], np.mean(gold == first), gold[kept] == first),
            ):
                alone = share_of(sample)
                widths = estimate.high - estimate.low, alone.high - alone.low
                found[figure, name].append((estimate.low <= truth <= estimate.high, *widths))
    return {key: np.mean(rows, axis=0) for key, rows in sorted(found.items())}


if __name__ == "__main__":
    for (figure, judge), (covered, width, alone) in coverage(sys.argv[1], *map(int, sys.argv[2:])).items():
        print(f"{figure:9}{judge:9} covers {covered:.1%}, width {width:.3f}; from the labels alone {alone:.3f}")
