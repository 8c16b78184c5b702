"""What the baseline programs know: a few ways to turn a function of a sequence into a harder one."""

from typing import NamedTuple


class Twist(NamedTuple):
    """A sentence for the statement, and expressions in `s` and `inner`: three that do what it says, and a slip."""

    sentence: str
    reference: str
    brute: str
    oracle: str
    slip: str


TWISTS = {
    "counting": Twist(
        "The answer is now the sum of the previous answer over all non-empty prefixes of the sequence.",
        "sum(inner(s[:end]) for end in range(1, len(s) + 1))",
        "sum(inner(s[i:j]) for i in range(len(s)) for j in range(i + 1, len(s) + 1) if i == 0)",
        "sum(inner(s[: len(s) - cut]) for cut in range(len(s)))",
        "sum(inner(s[:end]) for end in range(1, len(s)))",
    ),
    "structure": Twist(
        "The answer is now the sum of the previous answer over the n rotations of the sequence, where n is its length.",
        "sum(inner(s[start:] + s[:start]) for start in range(len(s)))",
        "sum(inner((s + s)[i:j]) for i in range(len(s)) for j in range(2 * len(s)) if j - i == len(s))",
        "sum(inner(s[-back:] + s[:-back]) for back in range(1, len(s) + 1))",
        "sum(inner(s[start:] + s[:start]) for start in range(len(s) + 1))",
    ),
    "objective": Twist(
        "The answer is now the largest product of one more than the previous answer for each of two non-empty "
        "parts into which one cut splits the sequence, or 0 if no cut can be made.",
        "max(((inner(s[:cut]) + 1) * (inner(s[cut:]) + 1) for cut in range(1, len(s))), default=0)",
        "sorted([(inner(s[:i]) + 1) * (inner(s[i:]) + 1) for i in range(len(s)) if s[:i]] or [0])[-1]",
        "max((inner(s[:-k]) + 1) * (inner(s[-k:]) + 1) for k in range(1, len(s))) if len(s) > 1 else 0",
        "max(((inner(s[:cut]) + 1) * (inner(s[cut:]) + 1) for cut in range(1, len(s) - 1)), default=0)",
    ),
    "budget": Twist(
        "The answer is now the smallest value of the previous answer after deleting at most one element of the "
        "sequence, which may not be left empty.",
        "min(inner(s[:at] + s[at + 1 :] or s) for at in range(len(s) + 1))",
        "sorted(inner(t) for t in [s, *(s[:i] + s[i + 1 :] for i in range(len(s)))] if t)[0]",
        "min([inner(s)] + [inner(s[: k - 1] + s[k:]) for k in range(1, len(s) + 1) if len(s) > 1])",
        "min(inner(s[:at] + s[at + 1 :] or s) for at in range(1, len(s) + 1))",
    ),
}
SLIP = "inner(s[:-1] or s)"  # on a problem with no twist
_MAIN = 'if __name__ == "__main__":'


def twisted(source: str, function: str | None, expression: str) -> str:
    """The source with its function, or a script's `solve`, wrapped in an expression.

    The result is rounded, since the last digit of a sum of floats depends on the sandbox's version of Python.
    """
    name, expression = function or "solve", f"round({expression}, 6)" if "float" in source else expression
    head, main, tail = source.partition(_MAIN)
    return f"{head.rstrip()}\n\n\n{name} = (lambda inner: lambda s: {expression})({name})\n\n\n{main}{tail}".rstrip()


def generator(function: str | None, letters: bool) -> str:
    """An input generator for a function or script that takes one sequence."""
    drawn = '"".join(rng.choices("aabc", k=size))' if letters else "[rng.randint(0, 9) for _ in range(size)]"
    given = "(s,)" if function else 'f"{size}\\n" + " ".join(map(str, s)) + "\\n"'
    return (
        "def generate(rng, tier):\n"
        '    size = rng.randint(*{"small": (1, 7), "medium": (8, 10), "large": (12, 14)}[tier])\n'
        f"    s = {drawn}\n"
        f"    return {given}\n"
    )
