import random


def generate(seed, count):
    rng = random.Random(seed)
    return [clusters(rng) for _ in range(count)]


def clusters(rng):
    """Spans round a few pages that lie far apart, so that the best answer is known."""
    centres = rng.sample(range(100, 5000, 100), rng.randint(2, 4))
    spans = [[centre - rng.randint(0, 40), centre + rng.randint(0, 40)] for centre in centres * 3]
    text = ", ".join(f"{first}-{last}" for first, last in spans)
    return {"input": [text], "expected": {"spans": spans, "fewest": len(centres)}}
