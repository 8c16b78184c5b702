"""How long a corpus look-up takes, against a naive scan: python -m benchmarks.corpus [MEGABYTES]

The text is synthetic: words follow Zipf's law, documents have log-normal lengths, and each has topic words that recur.
Every pair is drawn from one window of the text. Times are CPU times, with the index in the page cache.
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from sparring.grading.corpus.building import build_index
from sparring.grading.corpus.index import WINDOW, open_index
from tests.grading.corpus.naive import naive_count

VOCABULARY, PAIRS, SCANS = 500_000, 300, 2


def collection(megabytes, rng):
    """Documents as arrays of word ranks, and the words."""
    syllables = [c + v for c in "bcdfghjklmnprstvwxyz" for v in "aeiou"]
    words = np.array(
        ["".join(syllables[int(r[i : i + 2])] for i in range(0, len(r), 2)) + "n" * (len(r) % 2) for r in ranks()],
        dtype=object,
    )
    sizes = np.array([len(word) + 1 for word in words])
    zipf = np.cumsum(1 / np.arange(1, VOCABULARY + 1))
    documents, size = [], 0
    while size < megabytes * 1e6:
        length = int(rng.lognormal(6.2, 1.0)) + 20
        document = zipf.searchsorted(rng.random(length) * zipf[-1]).astype(np.int32)
        topical = rng.random(length) < 0.1
        document[topical] = rng.choice(rng.integers(200, 50_000, 10), topical.sum())
        documents.append(document)
        size += sizes[document].sum()
    return documents, words


def ranks():
    return map(str, range(VOCABULARY))


def draw_pair(documents, words, rng, lengths, allowed):
    """Two different names that stand within a window. `allowed` bounds the rank of each one's rarest word."""
    while True:
        passage = documents[rng.integers(len(documents))][:WINDOW]
        starts = rng.integers(len(passage) - 3, size=2)
        names = [passage[start : start + rng.choice(lengths)] for start in starts]
        apart = not set(names[0]) & set(names[1])
        if apart and all(low <= name.max() < high for name, (low, high) in zip(names, allowed, strict=True)):
            return [" ".join(words[name]) for name in names]


def timed(function, *arguments):
    started = time.process_time()
    return function(*arguments), time.process_time() - started


def main(megabytes):
    rng = np.random.default_rng(0)
    documents, words = collection(megabytes, rng)
    anything, rare, common, commonest = (0, VOCABULARY), (1000, VOCABULARY), (0, 1000), (0, 10)
    kinds = {
        "names of 1 to 3 words": ((1, 2, 3), (anything, anything)),
        "words, as often as they occur": ((1,), (anything, anything)),
        "a rare word and a top-10 word": ((1,), (rare, commonest)),
        "two top-1,000 words": ((1,), (common, common)),
        "two top-10 words": ((1,), (commonest, commonest)),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "index")
        built, seconds = timed(build_index, ([" ".join(words[document])] for document in documents), path)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        print(f"{megabytes:g} MB, {built.documents:,} documents, {built.tokens:,} tokens")
        print(f"indexed in {seconds:.1f} s, to {path.stat().st_size / 1e6:.0f} MB; peak memory {peak:.0f} MB in all")
        tokenised = [words[document].tolist() for document in documents]
        with open_index(path) as index:
            for kind, recipe in kinds.items():
                pairs = [draw_pair(documents, words, rng, *recipe) for _ in range(PAIRS)]
                counts, times = zip(*(timed(index.count, *pair) for pair in pairs), strict=True)
                scanned = [timed(naive_count, tokenised, *map(str.split, pair), WINDOW) for pair in pairs[:SCANS]]
                assert min(counts) > 0 and [count for count, _ in scanned] == list(counts[:SCANS])
                median, slow = np.percentile(times, [50, 95])
                scan = np.median([seconds for _, seconds in scanned])
                print(
                    f"{kind}: median {1e3 * median:.2f} ms, 95th percentile {1e3 * slow:.1f} ms, median count "
                    f"{np.median(counts):,.0f}; a scan of tokens in memory takes {scan / median:,.0f} times the median"
                )


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 100)
