"""A scripted cast for evolve runs. The seed sums a list, and its child sums the k largest elements."""

import json
from collections import Counter

import sparring

SEED = {
    "task_id": "total",
    "text": "Write a function to add up a list of integers.",
    "code": "def total(values):\n    return sum(values)\n",
    "test_list": ["assert total([1, 2]) == 3", "assert total([]) == 0", "assert total([5, -9]) == -4"],
}
REFERENCE = """\
def total(values, k):
    ranked_secretly = sorted(values, reverse=True)
    chosen_secretly = ranked_secretly[:k]
    return sum(chosen_secretly) + 0
"""
BRUTE = "from itertools import combinations\ndef total(values, k):\n    return max(map(sum, combinations(values, k)))\n"
ORACLE = "import heapq\ndef total(values, k):\n    return sum(heapq.nlargest(k, values))\n"
DISTINCT = "def total(values, k):\n    return sum(sorted(set(values))[-k:])\n"
SMALLEST = "def total(values, k):\n    return sum(sorted(values)[:k])\n"
GENERATOR = """\
def generate(rng, tier):
    size = rng.randint(*{"small": (2, 6), "medium": (20, 30), "large": (200, 300)}[tier])
    return [rng.randint(1, 6) for _ in range(size)], rng.randint(1, size)
"""
STATEMENT = "total(values, k) returns the sum of the k largest elements. Repeats count separately."


def tagged(**parts):
    return "\n".join(f"<{tag}>\n{text}\n</{tag}>" for tag, text in parts.items())


def block(code):
    return f"Here it is.\n```python\n{code}```\n"


class Cast:
    """`replies` replaces a stage's reply with a function, or with a list whose last entry repeats.

    Solvers always pass the seed. `passes(n)` says whether the n-th attempt on a child passes.
    """

    def __init__(self, passes=lambda n: n % 2 == 0, **replies):
        self.passes, self.counts = passes, Counter()
        self.replies = {
            "mutate": [tagged(kind="Objective", idea="Only the k largest.", solution=REFERENCE)],
            "generator": [tagged(generator=GENERATOR)],
            "statement": [tagged(statement=STATEMENT)],
            "repair": ["I see nothing to mend."],
            "brute": [block(BRUTE)],
            "oracle": [block(ORACLE)],
            "solve": self._solve,
        } | replies

    def __call__(self, asked):
        stage = asked.stage.removeprefix("evolve.")
        self.counts[stage] += 1
        replies = self.replies[stage]
        return replies(asked) if callable(replies) else replies[min(self.counts[stage], len(replies)) - 1]

    def _solve(self, asked):
        if "add up a list" in asked.texts("user")[0]:
            return block(SEED["code"])
        self.counts["child"] += 1
        return block(ORACLE if self.passes(self.counts["child"] - 1) else SMALLEST)


def write_rows(path, *rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def evolve(server, folder, models=("ash",), out="run", **settings):
    """One generation with one candidate, on the seed unless `problems` is given."""
    problems = settings.pop("problems", None) or write_rows(folder / "seed.jsonl", SEED)
    config = {
        "models": {name: server.model(name) for name in models},
        "evolve": {"problems": problems, "generations": 1, "candidates": 1} | settings,
    }
    return sparring.run("evolve", config, out=folder / out)


def only_candidate(result):
    (candidate,) = result["problems"]["total"]["candidates"]
    return candidate
